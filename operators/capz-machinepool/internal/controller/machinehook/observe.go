package machinehook

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// observation holds the operator's objects for one Machine. Either may be nil.
type observation struct {
	infraMachine *infrav1.AzureMachinePoolMachine
	pool         *infrav1.AzureMachinePool
}

// observe finds the pool through the infra machine or, if that has gone, by its name.
func (r *Reconciler) observe(
	ctx context.Context, reader client.Reader, machine *clusterv1.Machine,
) (observation, error) {
	key := client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}
	infraMachine, err := reconcile.Find[infrav1.AzureMachinePoolMachine](ctx, reader, key)
	if capi.IgnoreMissing(err) != nil {
		return observation{}, err
	}
	if infraMachine != nil {
		poolKey := client.ObjectKey{Namespace: machine.Namespace, Name: watch.PoolNameOf(infraMachine, r.deps.Kinds)}
		pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, reader, poolKey)
		return observation{infraMachine: infraMachine, pool: pool}, capi.IgnoreMissing(err)
	}
	var pools infrav1.AzureMachinePoolList
	err = reader.List(ctx, &pools, client.InNamespace(machine.Namespace))
	for i := range pools.Items {
		if poolmachine.IsNameOf(&pools.Items[i], key.Name) {
			return observation{pool: &pools.Items[i]}, nil
		}
	}
	return observation{}, capi.IgnoreMissing(err)
}
