package controller

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedclusters/status,verbs=update

// AzureManagedClusterReconciler says that an AKS Cluster's infrastructure is there, and repeats its endpoint. It makes no call to Azure.
type AzureManagedClusterReconciler struct{ base }

func setupManagedClusters(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "azuremanagedcluster",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureManagedCluster](), mapper.Edited[*infrav1.AzureManagedCluster]()),
		mapper.Watch(informers, watch.ClusterToManagedCluster(b.Kinds), mapper.Edited[*clusterv1.Cluster]()),
		mapper.Watch(informers, watch.AzureManagedControlPlaneToAzureManagedClusterMapper(b.Client, b.Kinds), mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	).Complete(ctrl.AsReconciler(b.Client, AzureManagedClusterReconciler{b}))
}

// Reconcile makes one pass.
func (r AzureManagedClusterReconciler) Reconcile(ctx context.Context, infrastructure *infrav1.AzureManagedCluster) (ctrl.Result, error) {
	verdict, s := r.run(ctx, infrastructure), &infrastructure.Status
	return r.result(ctx, time.Time{}, verdict, r.conclude(ctx, infrastructure, &s.Observed, verdict, "", func(*status.Conditions) {
		if verdict == nil {
			s.Ready, s.Initialization.Provisioned = true, true
		}
	}))
}

func (r AzureManagedClusterReconciler) run(ctx context.Context, infrastructure *infrav1.AzureManagedCluster) error {
	cluster, err := r.Related.Cluster(ctx, infrastructure)
	switch {
	case err != nil:
		return err
	case capi.IsPaused(infrastructure, cluster):
		return errPaused
	case cluster == nil:
		return reconcile.Wait(0, capi.ReasonWaitingForOwner, "waiting for a Cluster to name this object in its infrastructureRef")
	}
	plane, err := r.Related.ControlPlane(ctx, infrastructure, cluster)
	if err != nil || plane == nil || !plane.Spec.ControlPlaneEndpoint.IsValid() {
		return err
	}
	return reconcile.Patch(ctx, r.Client, infrastructure, func() { infrastructure.Spec.ControlPlaneEndpoint = plane.Spec.ControlPlaneEndpoint })
}
