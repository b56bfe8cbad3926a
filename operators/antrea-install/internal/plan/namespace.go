package plan

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
)

// ReasonInvalidNamespace is for a namespace that Antrea cannot run in, or cannot move to.
const ReasonInvalidNamespace = "InvalidNamespace"

// PodSecurityLabel on a namespace gives the Pod Security level that is enforced there.
const PodSecurityLabel = "pod-security.kubernetes.io/enforce"

// namespacePollInterval is how often to look at a namespace that was refused, because namespaces are not watched.
const namespacePollInterval = 10 * time.Second

// CheckNamespaceChange refuses to move an install. Its roles, webhooks and APIServices can serve only one namespace,
// and two agents cannot share a node.
func CheckNamespaceChange(cluster Cluster, namespace string) error {
	if namespace == cluster.Namespace {
		return nil
	}
	return reconcile.NeedsUser(ReasonInvalidNamespace,
		"Antrea is installed in %[1]s, and cannot move to %[2]s; set spec.namespace to %[1]s, or uninstall Antrea first",
		cluster.Namespace, namespace)
}

// CheckNamespace refuses a namespace in which Antrea's pods could not be created. live is nil if there is none.
func CheckNamespace(name string, live *metav1.PartialObjectMetadata) error {
	label := fmt.Sprintf("kubectl label --overwrite namespace %s %s=privileged", name, PodSecurityLabel)
	var problem string
	switch {
	case live == nil:
		problem = fmt.Sprintf("does not exist; create it: kubectl create namespace %s && %s", name, label)
	case live.DeletionTimestamp != nil:
		problem = "is being deleted; create it again once it has gone"
	case live.Labels[PodSecurityLabel] != "" && live.Labels[PodSecurityLabel] != "privileged":
		problem = fmt.Sprintf("enforces the Pod Security level %s, which refuses Antrea's pods; allow them: %s",
			live.Labels[PodSecurityLabel], label)
	default:
		return nil
	}
	err := reconcile.NeedsUser(ReasonInvalidNamespace, "spec.namespace: the namespace %s %s", name, problem)
	return reconcile.RetryAfter(namespacePollInterval, err)
}
