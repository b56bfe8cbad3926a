# The same identity as in identity.yaml, with a password in place of a federated credential.
apiVersion: azure.microoperators.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure-password
spec:
  type: ServicePrincipal
  tenantID: 00000000-0000-0000-0000-000000000002
  clientID: 00000000-0000-0000-0000-000000000003
  clientSecret:
    name: azure-password
  allowedNamespaces:
    list: [shop]
---
apiVersion: v1
kind: Secret
metadata:
  name: azure-password
  labels:
    # clusterctl move takes the Secret along only with this label.
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  clientSecret: simulated-secret
