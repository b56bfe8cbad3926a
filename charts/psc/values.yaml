# The group of ServiceAttachment. On GKE, where Google owns networking.gke.io, use psc.microoperators.io.
apiGroup: networking.gke.io

# Where the cluster is. What is empty comes from a gce.conf (--config-file-path in extraArgs), or from OpenShift.
project: ""
region: ""
# Only for a zonal cluster that has a name.
zone: ""
# The Shared VPC host. Empty: the network's project, or the cluster's.
networkProject: ""
network: ""
# The subnet of PrivateEndpoints that name none.
subnetwork: ""

cluster:
  # Unique in the project and location. A cluster that is rebuilt under the same name adopts its attachments.
  name: ""
  # ZONAL or REGIONAL. Empty: ZONAL if a zone is known.
  type: ""

# The namespaces that may publish any internal load balancer of the project, with spec.forwardingRule.
forwardingRuleNamespaces: []
# How often to list the cloud's resources, and to retry a write that was refused.
syncPeriod: 1m

# Work in this namespace only, with a Role for it in place of most cluster-wide rights.
watchNamespace: ""
# Work only on objects whose label microoperators.io/watch-filter has this value. Install one release per value.
watchFilter: ""

image:
  repository: localhost/microoperators/psc
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The CRDs are upgraded with the chart, and kept when it is uninstalled.
crds:
  enabled: true
  # Write the networking.gke.io CRD whatever is there. Never on GKE, nor while ingress-gce's PSC controller runs.
  takeOver: false

serviceAccount:
  create: true
  # Empty: the release's full name.
  name: ""
  # To act as a Google service account on GKE: iam.gke.io/gcp-service-account.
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
# Admits only scrapes, and lets out only DNS, HTTPS, the API server's 6443 and the metadata server's 80 and 988.
networkPolicy:
  enabled: false
