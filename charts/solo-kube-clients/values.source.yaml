- {key: applySet, default: "", is: name, about: "The set's name, which is that of its parent, a ConfigMap. Empty: the release's full name."}
- key: source.configMaps
  default: []
  schema: {items: {type: string, pattern: "^[a-z0-9][-a-z0-9.]*$"}}
  about: ConfigMaps of manifests, all of which must exist. The three sources add up; with none, it reads the ConfigMaps that have the label microoperators.io/applyset=THE_SET.
- {key: source.selector, default: "", about: "A label selector for ConfigMaps of manifests."}
- {key: source.path, default: "", about: "A folder that extraVolumes and extraVolumeMounts supply. Its subfolders are read too."}
- {key: source.ignoreSubfolders, default: false, about: "Do not read the subfolders of source.path, and prune even if they hold manifests."}
- {key: takeOver, default: false, about: "Accept objects that Helm, Flux or Argo CD manage."}
- key: kinds
  default: [configmaps, services, deployments.apps]
  schema: &kinds {items: {type: string, pattern: "^[a-z][-a-z0-9.]*$"}}
  about: The namespaced kinds that the set may hold, as RESOURCE or RESOURCE.GROUP. The operator may write these and no others.
- {key: namespaces, default: [], is: names, about: "The namespaces in which the operator may write those kinds, beside the set's own. Each must exist."}
- {key: clusterWide, default: false, about: "Let the operator write those kinds in every namespace."}
- {key: clusterKinds, default: [], schema: *kinds, about: "The kinds without a namespace that the set may hold, such as namespaces or customresourcedefinitions.apiextensions.k8s.io."}
- {key: extraRules, default: [], is: objects, about: "More RBAC rules, cluster-wide unless watchNamespace is set. To apply roles and bindings, it needs their permissions, or escalate and bind."}
- {key: prune.enabled, default: true, about: "Delete what has left the input. Without this the operator has no permission to delete, and so cannot replace an object either."}
- {key: prune.namespaces, default: false, about: "Prune Namespaces too. To search them for objects to keep, the operator may then list every kind, Secrets included, in each of namespaces, or everywhere with clusterWide. Any other Namespace is kept."}
- {key: prune.crds, default: false, about: "Prune CRDs too. To search them for objects to keep, the operator may then list claims, and each custom kind in kinds, in every namespace. A CRD whose kind it may not list is kept."}
- {key: prune.volumes, default: false, about: "Prune PersistentVolumeClaims and PersistentVolumes too, and so their data."}
- {key: prune.beforeReady, default: false, about: "Prune at once, without waiting until the objects that changed are ready."}
- key: prune.max
  default: ""
  schema: {anyOf: [{type: string, pattern: "^([0-9]+%?)?$"}, {type: integer, minimum: 0}]}
  about: "The most that one sync may prune: a number, or a share such as 20%. Empty: half of the set, but at least 5."
- {key: prune.allowEmpty, default: false, about: "Let an input with no objects empty the set."}
- {key: syncPeriod, default: 10m, is: duration, about: "How often to sync when nothing has been seen to change."}
- {key: watchNamespace, about: "The namespace of the set, its ConfigMaps, and objects that name none; the operator then has permissions in no other. Empty: the release's."}
- {key: crds.enabled, about: "This chart has no CRD. The value is here because every chart takes it."}
