# The values that every chart has. make generate writes each chart's values.yaml, values.schema.json and README.md
# from this file and the chart's own values.source.yaml. A key that is in both takes the chart's default or "about".
# A value has the type of its default, narrowed by "is" or "schema".
- {key: watchNamespace, default: "", is: name, about: "Work in this namespace only, with a Role for it in place of most cluster-wide permissions."}

- {key: image.repository, default: localhost/microoperators/NAME, schema: {minLength: 1}, about: "The image, without its tag."}
- {key: image.tag, default: "", about: "Empty: the chart's appVersion."}
- {key: image.digest, default: "", schema: {pattern: "^(sha256:[0-9a-f]{64})?$"}, about: "sha256:...; wins over the tag."}
- {key: image.pullPolicy, default: IfNotPresent, schema: {enum: [Always, IfNotPresent, Never]}, about: "Always, IfNotPresent or Never."}
- {key: imagePullSecrets, default: [], is: objects, about: "As in a pod."}

- {key: crds.enabled, default: true, about: "Install the CRDs. They are upgraded with the chart, and kept when it is uninstalled."}

- {key: serviceAccount.create, default: true, about: "Create the ServiceAccount. If false, serviceAccount.name must name an existing one."}
- {key: serviceAccount.name, default: "", about: "Empty: the release's full name."}
- {key: serviceAccount.annotations, default: {}, is: stringMap, about: "Annotations for the ServiceAccount."}

- {key: replicas, default: 1, schema: {minimum: 0}, about: "The number of replicas. One is the leader, and the others stand by."}
- key: resources
  default: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 512Mi}}
  about: As in a container.
- {key: priorityClassName, default: "", about: "As in a pod."}
- {key: nodeSelector, default: {kubernetes.io/os: linux}, is: stringMap, about: "As in a pod."}
- {key: tolerations, default: [], is: objects, about: "As in a pod."}
- {key: affinity, default: {}, about: "As in a pod."}
- {key: topologySpreadConstraints, default: [], is: objects, about: "As in a pod."}
- {key: podLabels, default: {}, is: stringMap, about: "More labels for the pod."}
- {key: podAnnotations, default: {}, is: stringMap, about: "Annotations for the pod."}
- key: podSecurityContext
  default: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  about: No user or group is fixed, so OpenShift can assign its own. The image's user is not root.
- key: securityContext
  default: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
  about: As in a container.
- {key: ports.probes, default: 8081, is: port, about: "The port of /healthz and /readyz."}
- {key: ports.metrics, default: 8443, is: port, about: "The port of /metrics."}

- {key: extraArgs, default: [], is: strings, about: "More flags, which win over the chart's."}
- {key: extraEnv, default: [], is: objects, about: "More environment variables."}
- {key: extraVolumes, default: [], is: objects, about: "More volumes."}
- {key: extraVolumeMounts, default: [], is: objects, about: "Where to mount extraVolumes."}

- {key: metrics.enabled, default: true, about: "Serve /metrics, behind a headless Service."}
- {key: metrics.secure, default: true, about: "Serve metrics over HTTPS, and only to callers that RBAC allows to get /metrics. The operator needs a ClusterRole to check that."}
- {key: metrics.certificateSecret, default: "", about: "A Secret with tls.crt, tls.key and ca.crt, for the Service's name. Empty: self-signed, which the ServiceMonitor does not verify."}
- key: metrics.scrapers
  default: []
  schema: {items: {type: object, additionalProperties: false, required: [name, namespace], properties: {name: {type: string}, namespace: {type: string}}}}
  about: Service accounts to allow to get /metrics, each with a name and a namespace. kube-prometheus's account is allowed already.
- {key: metrics.serviceAnnotations, default: {}, is: stringMap, about: "Annotations for the metrics Service."}
- {key: metrics.serviceMonitor.enabled, default: false, about: "Create a ServiceMonitor. It needs the Prometheus operator's CRDs."}
- {key: metrics.serviceMonitor.labels, default: {}, is: stringMap, about: "The labels by which your Prometheus finds the ServiceMonitor."}
- {key: metrics.serviceMonitor.endpoint, default: {}, about: "Fields of the ServiceMonitor's endpoint to add or replace, such as interval, tlsConfig or authorization."}
- {key: metrics.alerts.enabled, default: false, about: "Create a PrometheusRule. It selects the ServiceMonitor's job, which is NAMESPACE/FULL_NAME."}
- {key: metrics.alerts.labels, default: {}, is: stringMap, about: "The labels by which your Prometheus finds the PrometheusRule."}
- {key: metrics.alerts.notReadyFor, default: 30m, schema: {pattern: "^[0-9]+[smh]$"}, about: "How long an object may be unready before that is an alert."}
- {key: metrics.dashboard.enabled, default: false, about: "Put the Grafana dashboard in a ConfigMap. It shows every operator, so one release is enough."}
- {key: metrics.dashboard.labels, default: {grafana_dashboard: "1"}, is: stringMap, about: "The labels by which your Grafana finds the dashboard's ConfigMap."}

- {key: podDisruptionBudget.enabled, default: false, about: "Let a drain take only one replica at a time."}

- {key: networkPolicy.enabled, default: false, about: "Allow only probes and scrapes in, and only DNS and egressPorts out."}
- {key: networkPolicy.scrapers, default: [], is: objects, about: "The peers that may scrape, as in a NetworkPolicy's from. Empty: all."}
- {key: networkPolicy.egressPorts, default: [443, 6443], is: ports, about: "TCP ports that the operator may connect to. The defaults are for HTTPS and the API server."}
