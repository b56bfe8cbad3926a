package azuremachinepoolmachine

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// restoreLabels puts back the labels by which the pool and Cluster API find the object. The pool's controller does so
// too, but only while it can read Azure.
func (r *Reconciler) restoreLabels(
	ctx context.Context, infraMachine *infrav1.AzureMachinePoolMachine, pool *infrav1.AzureMachinePool,
) error {
	labelsKnown := capi.ClusterName(pool) != "" && capi.OwnerRef(pool, watch.MachinePoolKind).Name != ""
	if !labelsKnown || capi.OwnerRef(infraMachine, r.deps.Kinds.Pool).UID != pool.UID {
		return nil
	}
	err := reconcile.Patch(ctx, r.deps.Client, infraMachine, func() {
		infraMachine.Labels = labels.Merge(infraMachine.Labels, poolmachine.Labels(pool))
	})
	return client.IgnoreNotFound(err)
}
