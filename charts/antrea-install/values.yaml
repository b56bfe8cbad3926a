# Generated from values.source.yaml by make generate.
# The interval between reconciles while nothing changes.
syncPeriod: 2m
apiServer:
  # Set this where there is no kube-proxy, because the API server's Service then has no route until Antrea runs.
  host: ""
  # The port of apiServer.host.
  port: 6443
# On OpenShift, the SCC to grant, such as hostnetwork-v2. A namespace with the label openshift.io/run-level=0 needs none.
securityContextConstraints: ""
resourceQuota:
  # Create a ResourceQuota for a priorityClassName that starts with system-. Without one, GKE refuses the pod outside kube-system.
  enabled: true
# The namespace of the AntreaInstall, and of its release's ConfigMap. Empty: the Helm release's.
watchNamespace: ""
image:
  # The image, without its tag.
  repository: localhost/microoperators/antrea-install
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# As in a pod.
imagePullSecrets: []
crds:
  # Install the CRDs. They are upgraded with the chart, and kept when it is uninstalled.
  enabled: true
serviceAccount:
  # Create the ServiceAccount. If false, serviceAccount.name must name an existing one.
  create: true
  # Empty: the release's full name.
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
priorityClassName: system-cluster-critical
# As in a pod.
nodeSelector:
  kubernetes.io/os: linux
# The taints are listed by key, so that the pod still leaves a cordoned node.
tolerations:
- key: node.kubernetes.io/not-ready
  operator: Exists
- key: node.kubernetes.io/network-unavailable
  operator: Exists
- key: node.cloudprovider.kubernetes.io/uninitialized
  operator: Exists
- effect: NoSchedule
  key: node-role.kubernetes.io/control-plane
  operator: Exists
- effect: NoSchedule
  key: node-role.kubernetes.io/master
  operator: Exists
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
  # The port of /healthz and /readyz. It is opened on the node, where Antrea uses 10349 to 10351.
  probes: 10361
  # The port of /metrics. It is opened on the node.
  metrics: 10360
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
  # Few network plugins apply a policy to a pod on the host's network. The value is here because every chart takes it.
  enabled: false
  # The peers that may scrape, as in a NetworkPolicy's from. Empty: all.
  scrapers: []
  # TCP ports that the operator may connect to. The defaults are for HTTPS and the API server.
  egressPorts:
  - 443
  - 6443
