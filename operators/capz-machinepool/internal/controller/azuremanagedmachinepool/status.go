package azuremanagedmachinepool

import (
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// markUnused fills in the status of a pool that no control plane works on.
func markUnused(pool *managedPool, conditions *status.Conditions, err error) {
	conditions.MarkNotReady(err)
	if reconcile.Classify(err).Reason == capi.ReasonNotReferenced {
		// Cluster API must not copy these provider IDs if the MachinePool names this pool again.
		pool.Status.Ready = false
	}
}
