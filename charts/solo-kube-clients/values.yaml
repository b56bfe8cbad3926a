# Generated from values.source.yaml by make generate.
# The set's name, which is that of its parent, a ConfigMap. Empty: the release's full name.
applySet: ""
source:
  # ConfigMaps of manifests, all of which must exist. The three sources add up; with none, it reads the ConfigMaps that have the label microoperators.io/applyset=THE_SET.
  configMaps: []
  # A label selector for ConfigMaps of manifests.
  selector: ""
  # A folder that extraVolumes and extraVolumeMounts supply. Its subfolders are read too.
  path: ""
  # Do not read the subfolders of source.path, and prune even if they hold manifests.
  ignoreSubfolders: false
# Accept objects that Helm, Flux or Argo CD manage.
takeOver: false
# The namespaced kinds that the set may hold, as RESOURCE or RESOURCE.GROUP. The operator may write these and no others.
kinds:
- configmaps
- services
- deployments.apps
# The namespaces in which the operator may write those kinds, beside the set's own. Each must exist.
namespaces: []
# Let the operator write those kinds in every namespace.
clusterWide: false
# The kinds without a namespace that the set may hold, such as namespaces or customresourcedefinitions.apiextensions.k8s.io.
clusterKinds: []
# More RBAC rules, cluster-wide unless watchNamespace is set. To apply roles and bindings, it needs their permissions, or escalate and bind.
extraRules: []
prune:
  # Delete what has left the input. Without this the operator has no permission to delete, and so cannot replace an object either.
  enabled: true
  # Prune Namespaces too. To search them for objects to keep, the operator may then list every kind, Secrets included, in each of namespaces, or everywhere with clusterWide. Any other Namespace is kept.
  namespaces: false
  # Prune CRDs too. To search them for objects to keep, the operator may then list claims, and each custom kind in kinds, in every namespace. A CRD whose kind it may not list is kept.
  crds: false
  # Prune PersistentVolumeClaims and PersistentVolumes too, and so their data.
  volumes: false
  # Prune at once, without waiting until the objects that changed are ready.
  beforeReady: false
  # The most that one sync may prune: a number, or a share such as 20%. Empty: half of the set, but at least 5.
  max: ""
  # Let an input with no objects empty the set.
  allowEmpty: false
# How often to sync when nothing has been seen to change.
syncPeriod: 10m
# The namespace of the set, its ConfigMaps, and objects that name none; the operator then has permissions in no other. Empty: the release's.
watchNamespace: ""
image:
  # The image, without its tag.
  repository: localhost/microoperators/solo-kube-clients
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# As in a pod.
imagePullSecrets: []
crds:
  # This chart has no CRD. The value is here because every chart takes it.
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
  # TCP ports that the operator may connect to. The defaults are for HTTPS and the API server.
  egressPorts:
  - 443
  - 6443
