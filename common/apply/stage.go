package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stage orders kinds. Apply one stage before the next, and prune in reverse. Within a stage, order does not matter.
type Stage int

// The stages.
const (
	// Definitions are CRDs and Namespaces.
	Definitions Stage = iota
	// Identities are accounts, roles, classes and quotas.
	Identities
	// Configuration is what pods need to start. A binding needs its role, and a token its account.
	Configuration
	// Workloads are the rest of Kubernetes' own kinds.
	Workloads
	// Custom kinds may need a workload's webhook.
	Custom
	// Interceptors would block requests while their workloads are missing.
	Interceptors
)

var clusterRole = schema.ParseGroupKind("ClusterRole.rbac.authorization.k8s.io")

// StageOf returns the stage of a kind.
func StageOf(kind schema.GroupKind) Stage {
	switch kind.String() {
	case CRD.String(), "Namespace":
		return Definitions
	case "ServiceAccount", "ResourceQuota", "LimitRange", clusterRole.String(), "Role.rbac.authorization.k8s.io",
		"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io", "IngressClass.networking.k8s.io":
		return Identities
	case "ConfigMap", "Secret", "Service", "PersistentVolume", "PersistentVolumeClaim", "NetworkPolicy.networking.k8s.io",
		"ClusterRoleBinding.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io":
		return Configuration
	}
	switch {
	case kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		return Interceptors
	case !strings.Contains(kind.Group, "."), strings.HasSuffix(kind.Group, ".k8s.io"):
		return Workloads
	default:
		return Custom
	}
}
