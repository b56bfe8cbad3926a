displayName: Antrea installer
description: |
  Upgrades, configures and reports on the Antrea CNI, as the `AntreaInstall` named `antrea-install` in the operator's own namespace says.

  OLM needs a pod network, so it cannot give a new cluster its first one. Use this bundle to take over an Antrea that runs already.
  The operator's pod uses its node's network, so its namespace must allow the `privileged` Pod Security level.
categories: Networking
keywords: [antrea, cni]
features: [cni, proxy-aware]
examples: [install.yaml]
ownNamespace: true
