package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stage orders kinds. Apply one stage before the next, and prune in reverse. Within a stage, order does not matter.
// Callers may rely on the order of the numbers, but not on their values.
type Stage int

const (
	// definitions are CRDs and Namespaces.
	definitions Stage = iota
	// identities are accounts, roles, classes and quotas.
	identities
	// configuration is what pods need to start. A binding needs its role, and a token its account.
	configuration
	// workloads are the rest of Kubernetes' own kinds.
	workloads
	// custom kinds may need a workload's webhook.
	custom
	// interceptors are admission webhooks and policies, and APIServices.
	// They would block requests while their workloads are missing.
	interceptors
)

var clusterRole = schema.ParseGroupKind("ClusterRole.rbac.authorization.k8s.io")

// StageOf returns the stage of a kind.
func StageOf(kind schema.GroupKind) Stage {
	switch kind.String() {
	case CRD.String(), "Namespace":
		return definitions
	case "ServiceAccount", "ResourceQuota", "LimitRange", clusterRole.String(), "Role.rbac.authorization.k8s.io",
		"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io",
		"IngressClass.networking.k8s.io":
		return identities
	case "ConfigMap", "Secret", "Service", "PersistentVolume", "PersistentVolumeClaim", "NetworkPolicy.networking.k8s.io",
		"ClusterRoleBinding.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io":
		return configuration
	}
	switch {
	case kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		return interceptors
	case !strings.Contains(kind.Group, "."), strings.HasSuffix(kind.Group, ".k8s.io"):
		return workloads
	default:
		return custom
	}
}
