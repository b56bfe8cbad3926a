package machinepoolnodes

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// ReconcileDelete unblocks the deletion of a MachinePool whose pool has gone. While it has nodeRefs, Cluster API first
// wants to reach the workload cluster, which it never will if AKS or the kubeconfig Secret was deleted before.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *machinePoolScope) error {
	machinePool := scope.Object
	if capi.IsDetachingNodes(machinePool) {
		return r.Reconcile(ctx, scope)
	}
	ref := machinePool.Spec.Template.Spec.InfrastructureRef
	pool := r.newPool(ref.GroupKind())
	if pool == nil || len(machinePool.Status.NodeRefs) == 0 {
		return nil
	}

	waitForPool := reconcile.Wait(0, "Deleting", "waiting for the pool to be deleted")
	// Cluster API gets time to delete the Nodes itself. A deletion timestamp is rounded down to the second.
	if time.Since(machinePool.DeletionTimestamp.Time) < r.deps.Intervals.Pending()+time.Second {
		return waitForPool
	}
	err := r.deps.APIReader.Get(ctx, client.ObjectKey{Namespace: machinePool.Namespace, Name: ref.Name}, pool)
	if err == nil {
		return waitForPool
	}
	if capi.IgnoreMissing(err) != nil {
		return err
	}
	return clearNodeRefs(ctx, scope)
}

// newPool returns an empty object of the kind, or nil if the kind is another provider's.
func (r *Reconciler) newPool(kind schema.GroupKind) client.Object {
	switch kind {
	case r.deps.Kinds.Pool:
		return &infrav1.AzureMachinePool{}
	case r.deps.Kinds.ManagedPool:
		return &infrav1.AzureManagedMachinePool{}
	default:
		return nil
	}
}
