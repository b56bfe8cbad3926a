displayName: Azure machine pools and AKS for Cluster API
description: |
  A Cluster API provider for Azure scale sets (`AzureMachinePool`) and AKS (`AzureManagedControlPlane`), in a group of its own, so that it can run beside CAPZ.

  Install Cluster API v1.11 or later first. Each object signs in to Azure as the `AzureClusterIdentity` that it names.
categories: Cloud Provider
keywords: [azure, aks, cluster api]
features: [disconnected, proxy-aware]
examples: [identity.yaml, network.yaml, pool.yaml, aks.yaml]
