package machinepoolnodes

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
)

// detachNodes clears the Nodes first, and then the provider IDs and the pause.
func (r *Reconciler) detachNodes(ctx context.Context, scope *machinePoolScope) error {
	err := clearNodeRefs(ctx, scope)
	if err != nil {
		return err
	}
	machinePool := scope.Object
	err = reconcile.Patch(ctx, r.deps.Client, machinePool, func() {
		machinePool.Spec.ProviderIDList = nil
		delete(machinePool.Annotations, clusterv1.PausedAnnotation)
	})
	return client.IgnoreNotFound(err)
}

func clearNodeRefs(ctx context.Context, scope *machinePoolScope) error {
	return scope.SaveStatus(ctx, func() { scope.Object.Status.NodeRefs = nil })
}
