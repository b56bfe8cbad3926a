displayName: Desired-state sync
description: |
  Keeps ConfigMaps, Services and Deployments as the manifests in a ConfigMap say, undoes drift, and prunes what has left the input.

  It reads the ConfigMaps in its own namespace that have the label `microoperators.io/applyset=solo-kube-clients`, and reports in the ConfigMap
  `solo-kube-clients-status`. Whoever may write ConfigMaps there can use its permissions, so give it a namespace of its own.
categories: Integration & Delivery
keywords: [apply, prune, sync]
features: [disconnected]
ownNamespace: true
