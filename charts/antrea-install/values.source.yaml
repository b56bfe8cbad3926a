- {key: syncPeriod, default: 2m, is: duration, about: "The interval between reconciles while nothing changes."}
- key: apiServer.host
  default: ""
  schema: {pattern: "^[-A-Za-z0-9.:]*$"}
  about: Set this where there is no kube-proxy, because the API server's Service then has no route until Antrea runs.
- {key: apiServer.port, default: 6443, is: port, about: "The port of apiServer.host."}
- {key: securityContextConstraints, default: "", about: "On OpenShift, the SCC to grant, such as hostnetwork-v2. A namespace with the label openshift.io/run-level=0 needs none."}
- {key: watchNamespace, about: "The namespace of the AntreaInstall, and of its release's ConfigMap. Empty: the Helm release's."}
- {key: ports.probes, default: 10361, about: "The port of /healthz and /readyz. It is opened on the node, where Antrea uses 10349 to 10351."}
- {key: ports.metrics, default: 10360, about: "The port of /metrics. It is opened on the node."}
- {key: priorityClassName, default: system-cluster-critical}
- {key: resourceQuota.enabled, default: true, about: "Create a ResourceQuota for a priorityClassName that starts with system-. Without one, GKE refuses the pod outside kube-system."}
- key: tolerations
  default:
    - {key: node.kubernetes.io/not-ready, operator: Exists}
    - {key: node.kubernetes.io/network-unavailable, operator: Exists}
    - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
  about: The taints are listed by key, so that the pod still leaves a cordoned node.
- {key: networkPolicy.enabled, about: "Few network plugins apply a policy to a pod on the host's network. The value is here because every chart takes it."}
