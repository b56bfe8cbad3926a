# The group of the kinds. The default is safe beside cluster-api-provider-azure (CAPZ). Use infrastructure.cluster.x-k8s.io only where CAPZ is removed.
apiGroup: azure.microoperators.io

# How often to read a scale set or an AKS cluster that is settled, and one that is not.
syncPeriod: 10m
pollPeriod: 10s

# Work in this namespace only, with a Role for it in place of most cluster-wide rights.
watchNamespace: ""
# Work only on objects whose label cluster.x-k8s.io/watch-filter has this value. Install one release per value.
watchFilter: ""

image:
  repository: localhost/microoperators/capz-machinepool
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The CRDs are upgraded with the chart, and kept when it is uninstalled.
crds:
  enabled: true
  # Write the infrastructure.cluster.x-k8s.io CRDs whatever is there. Never while CAPZ runs.
  takeOver: false

serviceAccount:
  create: true
  # Empty: the release's full name. A federated credential's subject is system:serviceaccount:NAMESPACE:NAME.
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
# Admits only scrapes, and lets out only DNS, HTTPS, the API server's 6443 and the managed identity endpoint's 80.
networkPolicy:
  enabled: false
