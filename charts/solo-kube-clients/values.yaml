# The set's name, which is that of its parent, a ConfigMap. Empty: the release's full name.
applySet: ""

# Where the manifests are; the parts add up. With none, the ConfigMaps that have the label microoperators.io/applyset=THE_SET.
source:
  # Names of ConfigMaps, all of which must exist.
  configMaps: []
  # A label selector for ConfigMaps.
  selector: ""
  # A folder that extraVolumes and extraVolumeMounts supply. Its subfolders are read too.
  path: ""

# The namespaced kinds that the set may hold, as RESOURCE or RESOURCE.GROUP. The operator gets rights to these and no others.
kinds: [configmaps, services, deployments.apps]
# Where it gets them, beside the set's own namespace. Each must exist.
namespaces: []
# Get them in every namespace.
clusterWide: false
# The kinds without a namespace that the set may hold, such as namespaces or customresourcedefinitions.apiextensions.k8s.io.
clusterKinds: []
# More RBAC rules, cluster-wide unless watchNamespace is set. To apply roles and bindings, it needs their rights, or escalate and bind.
extraRules: []

prune:
  # Delete what has left the input. Without this the operator has no right to delete, and so cannot replace an object either.
  enabled: true
  namespaces: false
  crds: false
  # A number, or a share such as 20%. Empty: half of the set, but at least 5.
  max: ""
  # Let an input with no objects empty the set.
  allowEmpty: false

# How often to sync when nothing has been seen to change.
syncPeriod: 10m

# The namespace of the set, its ConfigMaps, and objects that name none; the operator then has rights in no other. Empty: the release's.
watchNamespace: ""

image:
  repository: localhost/microoperators/solo-kube-clients
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# This chart has no CRD. The value is here because every chart takes it.
crds:
  enabled: true

serviceAccount:
  create: true
  # Empty: the release's full name.
  name: ""
  annotations: {}

replicas: 1
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}
# No user or group is fixed, so OpenShift can assign its own. The image's user is not root.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

metrics:
  enabled: true
  # Needs the Prometheus operator's CRDs.
  serviceMonitor:
    enabled: false
    labels: {}
podDisruptionBudget:
  enabled: false
# Admits only scrapes, and lets out only DNS, HTTPS and the API server's 6443.
networkPolicy:
  enabled: false
