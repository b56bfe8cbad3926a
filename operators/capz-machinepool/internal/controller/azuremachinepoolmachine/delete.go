package azuremachinepoolmachine

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
)

// ReconcileDelete finishes a deletion that no pool will. Otherwise it goes on reporting on the VM.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *machineScope) error {
	infraMachine := scope.Object
	uninstalling, err := r.deps.Related.AnyCRDDeleting(ctx, r.deps.Kinds.Machine)
	if err != nil {
		scope.SkipStatus()
		return err
	}
	if uninstalling {
		scope.SkipStatus()
		return keepNode(ctx, r.deps, infraMachine)
	}
	if capi.IsMoved(infraMachine) {
		return nil
	}
	poolGone, err := r.poolGone(ctx, infraMachine)
	if err != nil || poolGone {
		scope.SkipStatus()
		return err
	}
	scope.KeepFinalizer()
	return r.Reconcile(ctx, scope)
}

// poolGone asks the API server about a pool that the cache lacks, because it may only be another shard's.
func (r *Reconciler) poolGone(ctx context.Context, infraMachine *infrav1.AzureMachinePoolMachine) (bool, error) {
	pool, err := r.readPool(ctx, infraMachine)
	if err != nil || pool != nil {
		return false, err
	}
	pool, err = reconcile.Find[infrav1.AzureMachinePool](ctx, r.deps.APIReader, r.poolKey(infraMachine))
	return pool == nil, err
}

// Release finishes the deletion of an object whose CRD is being deleted, for an operator that runs no controller.
// It keeps the VM and its Node.
func Release(ctx context.Context, deps shared.Deps, infraMachine *infrav1.AzureMachinePoolMachine) error {
	err := keepNode(ctx, deps, infraMachine)
	if err != nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, deps.Client, infraMachine, infrav1.MachineFinalizer)
}

// keepNode orphans a deleted Machine. Cluster API would delete its Node as soon as the infra machine has gone.
func keepNode(ctx context.Context, deps shared.Deps, infraMachine *infrav1.AzureMachinePoolMachine) error {
	machine, err := reconcile.Find[clusterv1.Machine](ctx, deps.APIReader, client.ObjectKeyFromObject(infraMachine))
	if machine == nil || !capi.IsDeleting(machine) || machine.Spec.InfrastructureRef.GroupKind() != deps.Kinds.Machine {
		return err
	}
	return poolmachine.Orphan(ctx, deps.Client, deps.APIReader, machine)
}
