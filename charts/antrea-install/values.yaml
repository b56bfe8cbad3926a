# The namespace of the AntreaInstall, and of its release's ConfigMap. Empty: the release's.
watchNamespace: ""
# How often to look again when nothing has been seen to change.
syncPeriod: 2m

# Set the host where there is no kube-proxy, because the API server's Service then has no route until Antrea runs.
apiServer:
  host: ""
  port: 6443
# These are ports of the node. Antrea has 10349 to 10351.
ports:
  probes: 10361
  metrics: 10360
# On OpenShift, the SCC to grant, such as hostnetwork-v2. A namespace with the label openshift.io/run-level=0 needs none.
securityContextConstraints: ""

image:
  repository: localhost/microoperators/antrea-install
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
  annotations: {}

replicas: 1
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
# By key, so that the pod still leaves a node that is cordoned.
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists}
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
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
# Few network plugins apply a policy to a pod on the host's network. The value is here because every chart takes it.
networkPolicy:
  enabled: false
