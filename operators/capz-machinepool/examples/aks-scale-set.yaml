# A scale set of your own, joined to the AKS cluster of aks.yaml. It takes the cluster's subnet and identity, and lives in its node resource group.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: own
spec:
  clusterName: store
  replicas: 2
  template:
    spec:
      clusterName: store
      version: v1.33.2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: own}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: own}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata:
  name: own
spec:
  location: westeurope
  template:
    vmSize: Standard_D2s_v3
    osDisk:
      diskSizeGB: 64
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: own
spec:
  files:
    # The operator writes this Secret, for cloud-provider-azure.
    - path: /etc/kubernetes/azure.json
      permissions: "0600"
      contentFrom:
        secret: {name: own-azure-json, key: worker-node-azure.json}
    - path: /etc/kubernetes/admin.conf
      permissions: "0600"
      contentFrom:
        secret: {name: store-kubeconfig, key: value}
  # AKS has none of the ConfigMaps that kubeadm join reads.
  preKubeadmCommands:
    - kubeadm init phase upload-config all
  joinConfiguration:
    discovery:
      file: {kubeConfigPath: /etc/kubernetes/admin.conf}
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
