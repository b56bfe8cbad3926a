package azuremanagedmachinepool

import (
	"context"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// checkOwners returns nil if a MachinePool names the pool, and its Cluster has a control plane that can work on it.
func (r *Reconciler) checkOwners(ctx context.Context, pool *managedPool) error {
	owners, err := r.deps.Related.Owners(ctx, pool)
	if err != nil {
		return err
	}
	if err := capi.CheckOwners(pool, r.deps.Kinds.ManagedPool, owners.MachinePool, owners.Cluster); err != nil {
		return err
	}
	if owners.ControlPlane == nil {
		return reconcile.Wait(0, "WaitingForControlPlane", "the Cluster %s needs an AzureManagedControlPlane of this "+
			"provider's, with the same watch-filter label as this pool", owners.Cluster.Name)
	}
	return nil
}
