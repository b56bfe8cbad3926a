# This cluster's id, unique in the clusterset. Empty: the ClusterProperty cluster.clusterset.k8s.io.
clusterID: ""
# The id that the clusters share. Empty: the ClusterProperty clusterset.k8s.io.
clusterSetID: ""
# The cluster's AWS region. Empty: whatever the AWS SDK finds; IRSA and EKS Pod Identity usually set it.
region: ""
# The region whose Cloud Map the clusterset uses, if that is another.
registryRegion: ""

# Delete the Cloud Map services and namespaces that mcs-cloudmap created, once they are empty.
cleanup: false
# Expect clusters that run the AWS controller, even before one of their exports has been seen.
migration: false
expiry:
  # How long a cluster may be silent before its endpoints expire. "0" is never.
  after: 3m
  # Let expiry remove even an import's last ready endpoints.
  lastEndpoints: false

# Let CoreDNS watch ServiceImports, which it needs to answer for clusterset.local.
coredns:
  rbac: true
  namespace: kube-system
  serviceAccount: coredns

# Work in this namespace only, with a Role for it in place of most cluster-wide rights.
watchNamespace: ""

image:
  repository: localhost/microoperators/mcs-cloudmap
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The CRDs are upgraded with the chart, and kept when it is uninstalled.
crds:
  enabled: true

serviceAccount:
  create: true
  # Empty: the release's full name.
  name: ""
  # For IRSA: eks.amazonaws.com/role-arn.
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
# Admits only scrapes, and lets out only DNS, HTTPS, the API server's 6443 and the AWS credential endpoints' 80.
networkPolicy:
  enabled: false
