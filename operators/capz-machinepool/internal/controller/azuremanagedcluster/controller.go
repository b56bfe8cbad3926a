// Package azuremanagedcluster tells Cluster API that an AKS Cluster's infrastructure exists, and copies the control
// plane's endpoint. It makes no Azure call, and so needs no finalizer.
package azuremanagedcluster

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
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedclusters/status,verbs=update

type (
	managedCluster = infrav1.AzureManagedCluster
	clusterScope   = controller.Scope[*managedCluster]
)

// Reconciler reconciles AzureManagedClusters.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	r := &Reconciler{deps: deps}
	loop := shared.NewLoop(deps, "azuremanagedcluster", r)
	loop.Paused = r.isPaused
	loop.Status = shared.Status(func(object *managedCluster) *infrav1.Observed { return &object.Status.Observed })
	loop.Events.Recorder = deps.Recorder

	informers := mgr.GetCache()
	_, err := loop.Register(mgr,
		mapper.Watch(informers, mapper.Self[*managedCluster](), mapper.Edited[*managedCluster]()),
		mapper.Watch(informers, watch.ClusterToManagedCluster(deps.Kinds), mapper.Edited[*clusterv1.Cluster]()),
		mapper.Watch(informers, watch.AzureManagedControlPlaneToAzureManagedClusterMapper(deps.Client, deps.Kinds),
			mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	)
	return err
}

// Reconcile copies the endpoint once there is one. The object is ready as soon as a Cluster owns it.
func (r *Reconciler) Reconcile(ctx context.Context, scope *clusterScope) error {
	object := scope.Object
	scope.UpdateStatus(func(conditions *status.Conditions, err error) { updateStatus(object, conditions, err) })

	endpoint, err := r.observeEndpoint(ctx, object)
	if err != nil || !endpoint.IsValid() {
		return err
	}
	return reconcile.Patch(ctx, r.deps.Client, object, func() { object.Spec.ControlPlaneEndpoint = endpoint })
}

// ReconcileDelete has nothing to delete. It keeps the object current while another's finalizer holds it.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *clusterScope) error {
	return r.Reconcile(ctx, scope)
}

func (r *Reconciler) isPaused(ctx context.Context, scope *clusterScope) (bool, error) {
	cluster, err := r.deps.Related.Cluster(ctx, scope.Object)
	return capi.IsPaused(scope.Object, cluster), err
}
