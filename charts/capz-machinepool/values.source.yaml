- key: apiGroup
  default: azure.microoperators.io
  schema: {enum: [azure.microoperators.io, infrastructure.cluster.x-k8s.io]}
  about: The group of the kinds. The default is safe beside cluster-api-provider-azure (CAPZ). Use infrastructure.cluster.x-k8s.io only where CAPZ is removed.
- {key: syncPeriod, default: 10m, is: duration, about: "Interval between Azure reads of an idle scale set or AKS cluster."}
- {key: pollPeriod, default: 10s, is: duration, about: "Minimum interval between Azure reads while a scale set or cluster is changing."}
- {key: watchFilter, default: "", is: name, about: "Work only on objects whose label cluster.x-k8s.io/watch-filter has this value. Install one release per value."}
- {key: crds.takeOver, default: false, about: "Write the infrastructure.cluster.x-k8s.io CRDs even if another controller owns them. Never set this while CAPZ runs."}
- {key: serviceAccount.name, about: "Empty: the release's full name. A federated credential's subject is system:serviceaccount:NAMESPACE:THIS."}
- {key: networkPolicy.egressPorts, default: [80, 443, 6443], about: "TCP ports: HTTPS, the API server's, and the managed identity endpoint's 80."}
