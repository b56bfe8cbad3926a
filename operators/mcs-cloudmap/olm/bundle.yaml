displayName: Multi-cluster Services over AWS Cloud Map
description: |
  Export a Service from one cluster with a `ServiceExport`, and reach it from the others at `NAME.NAMESPACE.svc.clusterset.local`.
  The clusters' pods must already reach each other.

  It waits for two `ClusterProperty` objects, which hold the cluster's id and the clusterset's. Give it a region and credentials in the
  Subscription's `config`, as the page *Installing with OLM* shows.
categories: Networking
keywords: [aws, cloud map, multi-cluster]
features: [disconnected, proxy-aware]
examples: [web.yaml, cluster-properties.yaml]
