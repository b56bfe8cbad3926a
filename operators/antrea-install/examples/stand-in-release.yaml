# A STAND-IN, for the demo and the tests. It has the shape of an Antrea release, and is not one: its images do not exist.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: samples.stand-in.invalid
spec:
  group: stand-in.invalid
  scope: Cluster
  names: {kind: Sample, plural: samples}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: antrea-agent, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stand-in}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stand-in}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stand-in}
subjects:
  - {kind: ServiceAccount, name: antrea-agent, namespace: kube-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: antrea-config, namespace: kube-system}
data:
  antrea-agent.conf: |
    featureGates:
    #  AllAlpha: false
    #  AntreaIPAM: false
    #  Egress: true
    trafficEncapMode: encap
    tunnelType: geneve
    tunnelPort: 0
    trafficEncryptionMode: none
    defaultMTU: 0
    noSNAT: false
    enableBridgingMode: false
    packetInRate: 5000
    serviceCIDR: ""
    serviceCIDRv6: ""
    kubeAPIServerOverride: ""
    transportInterfaceCIDRs:
    antreaProxy: {enable: true}
    memberlist: {gossipVerifyOutgoing: true, gossipVerifyIncoming: true}
  antrea-controller.conf: |
    featureGates:
    #  NodeIPAM: true
    enablePrometheusMetrics: true
    kubeAPIServerOverride: ""
    nodeIPAM:
      enableNodeIPAM: false
      clusterCIDRs:
      serviceCIDR: ""
      serviceCIDRv6: ""
      nodeCIDRMaskSizeIPv4: 24
      nodeCIDRMaskSizeIPv6: 64
  antrea-cni.conflist: |
    {"name": "stand-in", "plugins": [{"type": "antrea"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: antrea-controller, namespace: kube-system}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: antrea, component: antrea-controller}
  template:
    metadata:
      labels: {app: antrea, component: antrea-controller}
    spec:
      hostNetwork: true
      serviceAccountName: antrea-agent
      containers:
        - {name: antrea-controller, image: stand-in.invalid/controller-ubuntu:latest}
      volumes:
        - {name: antrea-config, configMap: {name: antrea-config}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: antrea-agent, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: antrea, component: antrea-agent}
  template:
    metadata:
      labels: {app: antrea, component: antrea-agent}
    spec:
      hostNetwork: true
      serviceAccountName: antrea-agent
      tolerations:
        - {operator: Exists}
      containers:
        - {name: antrea-agent, image: stand-in.invalid/agent-ubuntu:latest}
      volumes:
        - {name: antrea-config, configMap: {name: antrea-config}}
        - {name: host-cni-conf, hostPath: {path: /etc/cni/net.d}}
        - {name: host-cni-bin, hostPath: {path: /opt/cni/bin}}
