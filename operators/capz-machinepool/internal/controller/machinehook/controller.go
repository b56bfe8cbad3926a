// Package machinehook keeps a pre-drain hook on each Machine of a scale set.
//
// A Machine is deleted to replace its VM, but also along with its MachinePool or namespace, often before the pool is.
// Cluster API would cordon, drain and delete the Node either way. The hook makes it wait until the operator has read
// the related objects:
//
//   - If the pool is being deleted and its VMs are retained, the Machine is orphaned and its Node stays.
//   - If the infra machine has gone, the hook stays. The pool drains the Node, deletes the VM, and removes the hook.
//   - Otherwise the hook is removed, and Cluster API drains the Node.
package machinehook

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
)

type machineScope = controller.Scope[*clusterv1.Machine]

// Reconciler reconciles the hook of a Machine.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	informers := mgr.GetCache()
	_, err := shared.NewLoop(deps, "machinehook", &Reconciler{deps: deps}).Register(mgr,
		mapper.Watch(informers, mapper.Self[*clusterv1.Machine](), mapper.Edited[*clusterv1.Machine]()),
		// A Machine has the name of its infra machine.
		mapper.Watch(informers, mapper.Self[*infrav1.AzureMachinePoolMachine](),
			mapper.Edited[*infrav1.AzureMachinePoolMachine]()),
	)
	return err
}

// Reconcile adds the hook to a Machine of this provider's, and removes it from any other.
func (r *Reconciler) Reconcile(ctx context.Context, scope *machineScope) error {
	machine := scope.Object
	switch {
	case capi.IsMoved(machine):
		return nil
	case r.belongsToAnotherProvider(machine):
		return r.removeHook(ctx, machine)
	case poolmachine.HasHook(machine, r.deps.Group):
		return nil
	}

	observed, err := r.observe(ctx, r.deps.Client, machine)
	if err != nil || observed.infraMachine == nil || observed.pool == nil {
		// The cache has no pool of another shard.
		return err
	}
	cluster, err := r.deps.Related.Cluster(ctx, observed.pool)
	if err != nil {
		return err
	}
	if capi.IsPaused(observed.pool, cluster) {
		return reconcile.Wait(0, status.Paused, "the pool is paused")
	}
	return r.addHook(ctx, machine)
}

// belongsToAnotherProvider is also true of a Machine that has been handed over with its hook.
func (r *Reconciler) belongsToAnotherProvider(machine *clusterv1.Machine) bool {
	return machine.Spec.InfrastructureRef.GroupKind() != r.deps.Kinds.Machine
}
