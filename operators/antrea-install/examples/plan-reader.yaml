# What antrea-install plan reads. Bind this role to the people and pipelines that review changes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: antrea-install-plan
rules:
  - apiGroups: [operator.antrea.vmware.com]
    resources: [antreainstalls]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, namespaces, nodes, pods, serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get]
  - apiGroups: [crd.antrea.io]
    resources: [antreaagentinfos, ippools]
    verbs: [list]
  # Only OpenShift has these.
  - apiGroups: [config.openshift.io, operator.openshift.io]
    resources: [clusteroperators, infrastructures, networks]
    verbs: [get]
