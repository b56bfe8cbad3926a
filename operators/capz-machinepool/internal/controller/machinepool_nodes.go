package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=machinepools/status,verbs=update

// nodesReconciler takes Nodes off a MachinePool where Cluster API must not, or cannot, delete them.
type nodesReconciler struct{ base }

func setupMachinePoolNodes(mgr manager.Manager, b base) error {
	return b.newController(mgr, "machinepoolnodes", mapper.Watch(mgr.GetCache(), mapper.Self[*clusterv1.MachinePool]())).
		Complete(ctrl.AsReconciler(b.Client, nodesReconciler{b}))
}

func (r nodesReconciler) Reconcile(ctx context.Context, machinePool *clusterv1.MachinePool) (ctrl.Result, error) {
	var err error
	switch {
	case machinePool.Annotations[clusterv1.PausedAnnotation] == capi.PausedToDetachNodes:
		err = r.finishDetaching(ctx, machinePool)
	case capi.IsDeleting(machinePool) && len(machinePool.Status.NodeRefs) > 0:
		err = r.unblockDeletion(ctx, machinePool)
	}
	return r.result(ctx, time.Time{}, client.IgnoreNotFound(err))
}

func (r nodesReconciler) finishDetaching(ctx context.Context, machinePool *clusterv1.MachinePool) error {
	if !meta.IsStatusConditionTrue(machinePool.Status.Conditions, clusterv1.PausedCondition) {
		return nil
	}
	err := reconcile.WriteStatus(ctx, r.Client, machinePool, func() { machinePool.Status.NodeRefs = nil })
	if err != nil {
		return err
	}
	return reconcile.Patch(ctx, r.Client, machinePool, func() {
		machinePool.Spec.ProviderIDList = nil
		delete(machinePool.Annotations, clusterv1.PausedAnnotation)
	})
}

// unblockDeletion ends the deletion of a MachinePool whose pool has gone. While it has nodeRefs, Cluster API first
// wants to reach the workload cluster, which it never will if AKS or the kubeconfig Secret was deleted before.
func (r nodesReconciler) unblockDeletion(ctx context.Context, machinePool *clusterv1.MachinePool) error {
	ref := machinePool.Spec.Template.Spec.InfrastructureRef
	var pool client.Object
	switch ref.GroupKind() {
	case r.Kinds.Pool:
		pool = &infrav1.AzureMachinePool{}
	case r.Kinds.ManagedPool:
		pool = &infrav1.AzureManagedMachinePool{}
	default:
		return nil
	}
	waiting := reconcile.Wait(0, "Deleting", "waiting for the pool to go")
	// A deletion timestamp is rounded down to the second.
	if time.Since(machinePool.DeletionTimestamp.Time) < r.Intervals.Pending()+time.Second {
		return waiting
	}
	err := r.APIReader.Get(ctx, client.ObjectKey{Namespace: machinePool.Namespace, Name: ref.Name}, pool)
	if err == nil {
		return waiting
	}
	if capi.IgnoreMissing(err) != nil {
		return err
	}
	return reconcile.WriteStatus(ctx, r.Client, machinePool, func() { machinePool.Status.NodeRefs = nil })
}
