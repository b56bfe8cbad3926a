# Three nodes for the Cluster shop, on the network of network.yaml. With no image named, they boot the Cluster API project's for the version.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: web
spec:
  clusterName: shop
  replicas: 3
  template:
    spec:
      clusterName: shop
      version: v1.33.2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: web}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: web}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata:
  name: web
spec:
  location: westeurope
  networkRef:
    name: main
  # These are the defaults: add a VM, wait for its node, then drain and delete the oldest outdated one.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0, deletePolicy: Oldest}
  template:
    vmSize: Standard_D2s_v3
    osDisk:
      diskSizeGB: 64
      managedDisk: {storageAccountType: Premium_LRS}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: web
spec:
  files:
    # The operator writes this Secret, for cloud-provider-azure.
    - path: /etc/kubernetes/azure.json
      permissions: "0600"
      contentFrom:
        secret: {name: web-azure-json, key: worker-node-azure.json}
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
