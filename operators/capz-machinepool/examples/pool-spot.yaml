# Spot VMs with ephemeral disks. One that is evicted is replaced.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: batch
spec:
  clusterName: shop
  replicas: 2
  template:
    spec:
      clusterName: shop
      version: v1.33.2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: batch}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: batch}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata:
  name: batch
spec:
  location: westeurope
  networkRef:
    name: main
  template:
    vmSize: Standard_D4s_v3
    spotVMOptions:
      # In US dollars an hour. Without it, the limit is the price of a regular VM.
      maxPrice: "0.05"
      evictionPolicy: Delete
    osDisk:
      diskSizeGB: 30
      cachingType: ReadOnly
      diffDiskSettings: {option: Local}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: batch
spec:
  files:
    # The operator writes this Secret, for cloud-provider-azure.
    - path: /etc/kubernetes/azure.json
      permissions: "0600"
      contentFrom:
        secret: {name: batch-azure-json, key: worker-node-azure.json}
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
