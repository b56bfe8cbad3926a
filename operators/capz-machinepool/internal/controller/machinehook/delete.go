package machinehook

import (
	"context"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
)

// ReconcileDelete decides whether Cluster API may drain and delete the Machine's Node.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *machineScope) error {
	machine := scope.Object
	switch {
	case capi.IsMoved(machine), !poolmachine.HasHook(machine, r.deps.Group):
		return nil
	case r.belongsToAnotherProvider(machine):
		return r.removeHook(ctx, machine)
	}

	observed, err := r.observe(ctx, r.deps.APIReader, machine)
	if err != nil {
		return err
	}
	if observed.pool == nil {
		// A pool that deletes its VMs removes the hooks before it goes, so this VM still runs.
		return r.orphanMachine(ctx, machine)
	}
	owners, err := r.deps.Related.Uncached().Owners(ctx, observed.pool)
	if err != nil {
		return err
	}

	if owners.RetainsScaleSet(observed.pool, r.deps.Kinds) {
		if owners.PoolDeleting(observed.pool) {
			return r.orphanMachine(ctx, machine)
		}
		if err := poolmachine.CheckRetainGrace(machine, time.Now()); err != nil {
			return err
		}
	}
	if observed.infraMachine == nil {
		// Without the hook, Cluster API would delete the Node at once.
		return reconcile.Wait(0, "Draining", "waiting for the pool to delete the VM")
	}
	return r.removeHook(ctx, machine)
}
