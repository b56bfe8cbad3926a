# A scale-set pool of --worker-machine-count nodes, for a Cluster and a network that exist already. It needs the kubeadm bootstrap provider.
apiVersion: ${CAPZ_MACHINEPOOL_API_GROUP:=azure.microoperators.io}/v1beta1
kind: AzureClusterIdentity
metadata:
  name: ${CLUSTER_IDENTITY_NAME:=${CLUSTER_NAME}}
spec:
  # WorkloadIdentity or UserAssignedMSI.
  type: ${CLUSTER_IDENTITY_TYPE:=WorkloadIdentity}
  tenantID: ${AZURE_TENANT_ID}
  clientID: ${AZURE_CLIENT_ID}
  allowedNamespaces:
    list:
      - ${NAMESPACE}
---
apiVersion: ${CAPZ_MACHINEPOOL_API_GROUP:=azure.microoperators.io}/v1beta1
kind: AzureNetwork
metadata:
  name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
spec:
  subscriptionID: ${AZURE_SUBSCRIPTION_ID}
  resourceGroup: ${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}
  identityRef:
    name: ${CLUSTER_IDENTITY_NAME:=${CLUSTER_NAME}}
  networkSpec:
    vnet:
      name: ${AZURE_VNET_NAME}
    subnets:
      - name: ${AZURE_SUBNET_NAME}
        role: node
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT:=2}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
      infrastructureRef:
        apiGroup: ${CAPZ_MACHINEPOOL_API_GROUP:=azure.microoperators.io}
        kind: AzureMachinePool
        name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
---
apiVersion: ${CAPZ_MACHINEPOOL_API_GROUP:=azure.microoperators.io}/v1beta1
kind: AzureMachinePool
metadata:
  name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
spec:
  location: ${AZURE_LOCATION}
  networkRef:
    name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
  template:
    vmSize: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
    sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
    osDisk:
      diskSizeGB: 64
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}
spec:
  files:
    - path: /etc/kubernetes/azure.json
      permissions: "0600"
      contentFrom:
        secret:
          name: ${MACHINE_POOL_NAME:=${CLUSTER_NAME}-pool}-azure-json
          key: worker-node-azure.json
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - name: cloud-provider
          value: external
