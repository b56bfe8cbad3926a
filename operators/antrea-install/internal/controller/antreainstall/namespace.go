package antreainstall

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// checkNamespace refuses a namespace that Antrea cannot be installed in.
func (r *Reconciler) checkNamespace(ctx context.Context, namespace string, cluster plan.Cluster) error {
	if namespace != cluster.Namespace {
		return reconcile.NeedsUser(render.ReasonInvalidSpec,
			"Antrea runs in %[1]s and cannot move to %[2]s; set spec.namespace to %[1]s", cluster.Namespace, namespace)
	}
	if cluster.State.Target != "" {
		return nil
	}
	return r.checkOtherNamespaces(ctx, namespace)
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
