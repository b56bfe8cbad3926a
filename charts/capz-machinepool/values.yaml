# Generated from values.source.yaml by make generate.
# The group of the kinds. The default is safe beside cluster-api-provider-azure (CAPZ). Use infrastructure.cluster.x-k8s.io only where CAPZ is removed.
apiGroup: azure.microoperators.io
# Interval between Azure reads of an idle scale set or AKS cluster.
syncPeriod: 10m
# Minimum interval between Azure reads while a scale set or cluster is changing.
pollPeriod: 10s
# Work only on objects whose label cluster.x-k8s.io/watch-filter has this value. Install one release per value.
watchFilter: ""
crds:
  # Write the infrastructure.cluster.x-k8s.io CRDs even if another controller owns them. Never set this while CAPZ runs.
  takeOver: false
  # Install the CRDs. They are upgraded with the chart, and kept when it is uninstalled.
  enabled: true
# Work in this namespace only, with a Role for it in place of most cluster-wide permissions.
watchNamespace: ""
image:
  # The image, without its tag.
  repository: localhost/microoperators/capz-machinepool
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# As in a pod.
imagePullSecrets: []
serviceAccount:
  # Create the ServiceAccount. If false, serviceAccount.name must name an existing one.
  create: true
  # Empty: the release's full name. A federated credential's subject is system:serviceaccount:NAMESPACE:THIS.
  name: ""
  # Annotations for the ServiceAccount.
  annotations: {}
# The number of replicas. One is the leader, and the others stand by.
replicas: 1
# As in a container.
resources:
  limits:
    memory: 512Mi
  requests:
    cpu: 50m
    memory: 64Mi
# As in a pod.
priorityClassName: ""
# As in a pod.
nodeSelector:
  kubernetes.io/os: linux
# As in a pod.
tolerations: []
# As in a pod.
affinity: {}
# As in a pod.
topologySpreadConstraints: []
# More labels for the pod.
podLabels: {}
# Annotations for the pod.
podAnnotations: {}
# No user or group is fixed, so OpenShift can assign its own. The image's user is not root.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
# As in a container.
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop:
    - ALL
  readOnlyRootFilesystem: true
ports:
  # The port of /healthz and /readyz.
  probes: 8081
  # The port of /metrics.
  metrics: 8443
# More flags, which win over the chart's.
extraArgs: []
# More environment variables.
extraEnv: []
# More volumes.
extraVolumes: []
# Where to mount extraVolumes.
extraVolumeMounts: []
metrics:
  # Serve /metrics, behind a headless Service.
  enabled: true
  # Serve metrics over HTTPS, and only to callers that RBAC allows to get /metrics. The operator needs a ClusterRole to check that.
  secure: true
  # A Secret with tls.crt, tls.key and ca.crt, for the Service's name. Empty: self-signed, which the ServiceMonitor does not verify.
  certificateSecret: ""
  # Service accounts to allow to get /metrics, each with a name and a namespace. kube-prometheus's account is allowed already.
  scrapers: []
  # Annotations for the metrics Service.
  serviceAnnotations: {}
  serviceMonitor:
    # Create a ServiceMonitor. It needs the Prometheus operator's CRDs.
    enabled: false
    # The labels by which your Prometheus finds the ServiceMonitor.
    labels: {}
    # Fields of the ServiceMonitor's endpoint to add or replace, such as interval, tlsConfig or authorization.
    endpoint: {}
  alerts:
    # Create a PrometheusRule. It selects the ServiceMonitor's job, which is NAMESPACE/FULL_NAME.
    enabled: false
    # The labels by which your Prometheus finds the PrometheusRule.
    labels: {}
    # How long an object may be unready before that is an alert.
    notReadyFor: 30m
  dashboard:
    # Put the Grafana dashboard in a ConfigMap. It shows every operator, so one release is enough.
    enabled: false
    # The labels by which your Grafana finds the dashboard's ConfigMap.
    labels:
      grafana_dashboard: "1"
podDisruptionBudget:
  # Let a drain take only one replica at a time.
  enabled: false
networkPolicy:
  # Allow only probes and scrapes in, and only DNS and egressPorts out.
  enabled: false
  # The peers that may scrape, as in a NetworkPolicy's from. Empty: all.
  scrapers: []
  # TCP ports: HTTPS, the API server's, and the managed identity endpoint's 80.
  egressPorts:
  - 80
  - 443
  - 6443
