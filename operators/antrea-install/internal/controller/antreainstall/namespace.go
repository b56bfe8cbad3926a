package antreainstall

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// checkNamespace refuses a namespace that Antrea cannot be installed in.
func (r *Reconciler) checkNamespace(ctx context.Context, namespace string, cluster plan.Cluster) error {
	if err := plan.CheckNamespaceChange(cluster, namespace); err != nil {
		return err
	}
	if cluster.State.Target == "" {
		if err := r.checkOtherNamespaces(ctx, namespace); err != nil {
			return err
		}
	}
	// kube-system always exists, and a cluster may exempt it from Pod Security whatever its labels say.
	if namespace == release.DefaultNamespace {
		return nil
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	err := r.live.Get(ctx, client.ObjectKey{Name: namespace}, live)
	if apierrors.IsNotFound(err) {
		return plan.CheckNamespace(namespace, nil)
	}
	if err != nil {
		return fmt.Errorf("reading the namespace %s: %w", namespace, err)
	}
	return plan.CheckNamespace(namespace, live)
}

func (r *Reconciler) checkOtherNamespaces(ctx context.Context, namespace string) error {
	daemonSets, err := r.listMetadata(ctx, release.DaemonSet)
	if err != nil {
		return err
	}
	byName := client.MatchingFields{"metadata.name": release.ControllerName}
	controllers, err := r.listMetadata(ctx, release.Deployment, byName)
	if err != nil {
		return err
	}
	return plan.CheckOtherNamespaces(namespace, daemonSets, controllers)
}
