// Package azuremanagedmachinepool does the work for an agent pool that needs no Azure call.
//
// It reports on a pool that no control plane can work on. It ends the deletion of an object whose agent pool is
// retained, or is deleted with its cluster. Package azuremanagedcontrolplane does the rest, and writes the status of
// those pools. NeedsControlPlane says which pools those are.
package azuremanagedmachinepool

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedmachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedmachinepools/status,verbs=update

type (
	managedPool = infrav1.AzureManagedMachinePool
	poolScope   = controller.Scope[*managedPool]
)

// Reconciler reconciles AzureManagedMachinePools.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	r := &Reconciler{deps: deps}
	loop := shared.NewLoop(deps, "azuremanagedmachinepool", r)
	loop.Finalizer = infrav1.ManagedMachinePoolFinalizer
	loop.Paused = r.isPaused
	loop.Status = shared.Status(func(pool *managedPool) *infrav1.Observed { return &pool.Status.Observed })
	loop.Status.ExportMetrics = true
	loop.Events.Recorder = deps.Recorder

	informers, c, kinds := mgr.GetCache(), deps.Client, deps.Kinds
	_, err := loop.Register(mgr,
		mapper.Watch(informers, mapper.Self[*managedPool](), mapper.Edited[*managedPool]()),
		mapper.Watch(informers, watch.MachinePoolToInfrastructureMapFunc(kinds.ManagedPool),
			mapper.Edited[*clusterv1.MachinePool]()),
		mapper.Watch(informers, watch.ClusterToPools(c, kinds.ManagedPool), mapper.Edited[*clusterv1.Cluster]()),
		mapper.Watch(informers, watch.AzureManagedClusterToAzureManagedMachinePoolsMapper(c, kinds),
			mapper.Edited[*infrav1.AzureManagedCluster]()),
		mapper.Watch(informers, watch.AzureManagedControlPlaneToAzureManagedMachinePoolsMapper(c, kinds),
			mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	)
	return err
}

// Reconcile labels a pool with its mode, or reports why no control plane can work on it.
func (r *Reconciler) Reconcile(ctx context.Context, scope *poolScope) error {
	pool := scope.Object
	if err := r.checkOwners(ctx, pool); err != nil {
		scope.UpdateStatus(func(conditions *status.Conditions, err error) { markUnused(pool, conditions, err) })
		return err
	}
	return reconcile.Patch(ctx, r.deps.Client, pool, func() {
		metav1.SetMetaDataLabel(&pool.ObjectMeta, infrav1.AgentPoolModeLabel, string(pool.Spec.Mode))
	})
}

// isPaused is false for a paused object whose deletion has to end: it is being moved, or its CRD is being deleted.
func (r *Reconciler) isPaused(ctx context.Context, scope *poolScope) (bool, error) {
	pool := scope.Object
	if capi.IsDeleting(pool) && capi.IsMoved(pool) {
		return false, nil
	}
	cluster, err := r.deps.Related.Cluster(ctx, pool)
	if err != nil || !capi.IsPaused(pool, cluster) {
		return false, err
	}
	owners, err := r.deps.Related.Owners(ctx, pool)
	return !owners.Uninstalling, err
}

// NeedsControlPlane reports whether the control plane's reconciler is to work on the pool.
func NeedsControlPlane(pool *managedPool, owners related.Owners, kinds watch.Kinds) bool {
	switch {
	case capi.IsPaused(pool, owners.Cluster):
		return false
	case capi.IsDeleting(pool):
		return deletesAgentPool(pool, owners, kinds)
	default:
		return capi.CheckOwners(pool, kinds.ManagedPool, owners.MachinePool, owners.Cluster) == nil
	}
}
