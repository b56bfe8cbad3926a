# Signs in with the operator's service-account token. Give the client a federated credential for the management cluster's issuer,
# with the subject system:serviceaccount:capz-machinepool-system:capz-machinepool.
apiVersion: azure.microoperators.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure
spec:
  type: WorkloadIdentity
  tenantID: 00000000-0000-0000-0000-000000000002
  clientID: 00000000-0000-0000-0000-000000000003
  # Without this, no namespace may use it. {} allows all.
  allowedNamespaces:
    list: [shop]
