package controller

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedmachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedmachinepools/status,verbs=update

// AzureManagedMachinePoolReconciler does what needs no call to Azure: it reports on a pool that no control plane can work on,
// and lets one go whose agent pool is to stay, or goes with its cluster. The control plane's reconciler does the rest.
type AzureManagedMachinePoolReconciler struct{ base }

func setupAgentPools(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "azuremanagedmachinepool",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureManagedMachinePool](), mapper.Edited[*infrav1.AzureManagedMachinePool]()),
		mapper.Watch(informers, watch.MachinePoolToInfrastructureMapFunc(b.Kinds.ManagedPool), mapper.Edited[*clusterv1.MachinePool]()),
		mapper.Watch(informers, watch.ClusterToPools(b.Client, b.Kinds.ManagedPool), mapper.Edited[*clusterv1.Cluster]()),
		mapper.Watch(informers, watch.AzureManagedClusterToAzureManagedMachinePoolsMapper(b.Client, b.Kinds), mapper.Edited[*infrav1.AzureManagedCluster]()),
		mapper.Watch(informers, watch.AzureManagedControlPlaneToAzureManagedMachinePoolsMapper(b.Client, b.Kinds), mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	).Complete(ctrl.AsReconciler(b.Client, AzureManagedMachinePoolReconciler{b}))
}

// Reconcile makes one pass.
func (r AzureManagedMachinePoolReconciler) Reconcile(ctx context.Context, pool *infrav1.AzureManagedMachinePool) (ctrl.Result, error) {
	verdict := r.run(ctx, pool)
	if verdict == nil {
		// The control plane's pass may come first, or never.
		err := reconcile.WriteStatus(ctx, r.Client, pool, func() { status.For(pool, &pool.Status.Conditions).Remove(status.Paused) })
		var wake time.Time
		if capi.IsDeleting(pool) {
			// No event tells of the namespace's deletion, nor of the Cluster's if no MachinePool names this pool.
			wake = time.Now().Add(r.Intervals.Pending())
		}
		return r.result(ctx, wake, err)
	}
	report := func(*status.Conditions) {
		if reconcile.Classify(verdict).Reason == capi.ReasonNotReferenced {
			// Cluster API must not copy these provider IDs if the MachinePool comes to name this pool again.
			pool.Status.Ready = false
		}
	}
	return r.result(ctx, time.Time{}, verdict, r.conclude(ctx, pool, &pool.Status.Observed, verdict, "", report))
}

// errReleased ends the pass over a pool that has been let go.
var errReleased = reconcile.Wait(0, "Deleting", "the agent pool stays, or goes with its cluster")

func (r AzureManagedMachinePoolReconciler) run(ctx context.Context, pool *infrav1.AzureManagedMachinePool) error {
	owners, err := r.Related.Owners(ctx, pool)
	if err != nil {
		return err
	}
	machinePool, cluster, plane := owners.MachinePool, owners.Cluster, owners.ControlPlane
	switch {
	case capi.IsDeleting(pool) && capi.IsMoved(pool):
		err := reconcile.RemoveFinalizer(ctx, r.Client, pool, infrav1.ManagedMachinePoolFinalizer)
		return cmp.Or(err, errReleased)
	case capi.IsDeleting(pool) && (owners.Uninstalling || !capi.IsPaused(pool, cluster) && !r.deletesAgentPool(pool, owners)):
		err := r.releaseAgentPool(ctx, pool, owners)
		return cmp.Or(err, errReleased)
	case capi.IsPaused(pool, cluster):
		return errPaused
	case capi.IsDeleting(pool):
		return nil
	}
	if err := capi.CheckOwners(pool, r.Kinds.ManagedPool, machinePool, cluster); err != nil {
		return err
	}
	if plane == nil {
		return reconcile.Wait(0, "WaitingForControlPlane", "the Cluster %s needs an AzureManagedControlPlane of this provider's, with the same watch-filter label as this pool", cluster.Name)
	}
	return reconcile.Patch(ctx, r.Client, pool, func() { metav1.SetMetaDataLabel(&pool.ObjectMeta, infrav1.AgentPoolModeLabel, string(pool.Spec.Mode)) })
}

// releaseAgentPool lets the object go with no call to Azure.
func (b base) releaseAgentPool(ctx context.Context, pool *infrav1.AzureManagedMachinePool, owners related.Owners) error {
	if !controllerutil.ContainsFinalizer(pool, infrav1.ManagedMachinePoolFinalizer) {
		return nil
	}
	retained := owners.Uninstalling || pool.Spec.DeletionPolicy == infrav1.Retain
	err := related.RecordRetention(ctx, b.Client, owners.ControlPlane, related.AgentPoolPrefix+aks.PoolName(pool), retained)
	if err != nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, b.Client, pool, infrav1.ManagedMachinePoolFinalizer)
}

// deletesAgentPool reports whether deleting the object takes a call to AKS.
func (b base) deletesAgentPool(pool *infrav1.AzureManagedMachinePool, owners related.Owners) bool {
	switch {
	case owners.ControlPlane == nil || owners.Uninstalling || owners.HandedOver(b.Kinds.ManagedPool):
		return false
	case !controllerutil.ContainsFinalizer(pool, infrav1.ManagedMachinePoolFinalizer):
		return false
	case retainsAgentPool(pool, owners.ControlPlane):
		return false
	default:
		goesWithCluster := owners.ControlPlaneDeleting() && owners.ControlPlane.Spec.DeletionPolicy != infrav1.Retain && !owners.HasRetainedPools
		return !goesWithCluster
	}
}

func retainsAgentPool(pool *infrav1.AzureManagedMachinePool, plane *infrav1.AzureManagedControlPlane) bool {
	return cmp.Or(pool.Spec.DeletionPolicy, plane.Spec.DeletionPolicy) == infrav1.Retain
}
