package azuremanagedcluster

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// observeEndpoint returns the control plane's endpoint, which is zero until the AKS cluster has an API server.
func (r *Reconciler) observeEndpoint(ctx context.Context, object *managedCluster) (clusterv1.APIEndpoint, error) {
	var none clusterv1.APIEndpoint
	cluster, err := r.deps.Related.Cluster(ctx, object)
	if err != nil {
		return none, err
	}
	if cluster == nil {
		return none, reconcile.Wait(0, capi.ReasonWaitingForOwner,
			"waiting for a Cluster to name this object in its infrastructureRef")
	}
	plane, err := r.deps.Related.ControlPlane(ctx, object, cluster)
	if err != nil || plane == nil {
		return none, err
	}
	return plane.Spec.ControlPlaneEndpoint, nil
}
