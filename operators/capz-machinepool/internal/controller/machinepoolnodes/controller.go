// Package machinepoolnodes takes Nodes off a MachinePool where Cluster API must not delete them, or cannot.
//
// It finishes the protocol in package capi that lets a MachinePool be pointed at another pool. It also unblocks the
// deletion of a MachinePool whose workload cluster has gone. It serves scale sets and agent pools alike.
package machinepoolnodes

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
)

// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=machinepools/status,verbs=update

type machinePoolScope = controller.Scope[*clusterv1.MachinePool]

// Reconciler reconciles the list of a MachinePool's Nodes.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	loop := shared.NewLoop(deps, "machinepoolnodes", &Reconciler{deps: deps})
	_, err := loop.Register(mgr, mapper.Watch(mgr.GetCache(), mapper.Self[*clusterv1.MachinePool]()))
	return err
}

// Reconcile detaches the Nodes of a MachinePool that was paused for that, once Cluster API reports the pause.
func (r *Reconciler) Reconcile(ctx context.Context, scope *machinePoolScope) error {
	machinePool := scope.Object
	pauseSeen := meta.IsStatusConditionTrue(machinePool.Status.Conditions, clusterv1.PausedCondition)
	if !capi.IsDetachingNodes(machinePool) || !pauseSeen {
		return nil
	}
	return r.detachNodes(ctx, scope)
}
