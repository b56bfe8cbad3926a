# Windows nodes. Keep the name to 9 characters: the scale set of a longer one is named win- and its last five.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: win
spec:
  clusterName: shop
  replicas: 1
  template:
    spec:
      clusterName: shop
      version: v1.33.2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: win}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: win}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata:
  name: win
spec:
  location: westeurope
  networkRef:
    name: main
  template:
    vmSize: Standard_D4s_v3
    osDisk:
      osType: Windows
      diskSizeGB: 128
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: win
spec:
  files:
    # The operator writes this Secret, for cloud-provider-azure.
    - path: c:/k/azure.json
      permissions: "0600"
      contentFrom:
        secret: {name: win-azure-json, key: worker-node-azure.json}
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      criSocket: npipe:////./pipe/containerd-containerd
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
