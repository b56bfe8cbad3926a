# A pool that cluster-autoscaler sizes through its clusterapi provider, from zero: it reads the AzureMachinePool's status.capacity.
# For an autoscaler that sets the scale set's capacity in Azure, use the annotation cluster.x-k8s.io/replicas-managed-by instead.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: elastic
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
spec:
  clusterName: shop
  # No replicas, so that applying this again does not undo the autoscaler's work.
  template:
    spec:
      clusterName: shop
      version: v1.33.2
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: elastic}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: elastic}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata:
  name: elastic
spec:
  location: westeurope
  networkRef:
    name: main
  template:
    vmSize: Standard_D2s_v3
    osDisk:
      diskSizeGB: 64
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: elastic
spec:
  files:
    # The operator writes this Secret, for cloud-provider-azure.
    - path: /etc/kubernetes/azure.json
      permissions: "0600"
      contentFrom:
        secret: {name: elastic-azure-json, key: worker-node-azure.json}
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
