package standin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// retryLater is for the waits that no event ends. Cluster API's last from 5 to 30 s, which would only add idle resyncs.
var retryLater = reconcile.Result{RequeueAfter: time.Second}

func (c controllers) setupClusters(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).For(&clusterv1.Cluster{})
	return c.watchProviders(b, &clusterv1.Cluster{}).
		Complete(newReconciler(c, clusterv1.ClusterFinalizer, (*clusterv1.Cluster).GetName, c.reconcileCluster))
}

func (c controllers) reconcileCluster(ctx context.Context, cluster, _ *clusterv1.Cluster) (reconcile.Result, error) {
	infrastructure, infrastructureErr := c.claim(ctx, cluster, cluster.Name, cluster.Spec.InfrastructureRef)
	plane, planeErr := c.claim(ctx, cluster, cluster.Name, cluster.Spec.ControlPlaneRef)
	if err := errors.Join(infrastructureErr, planeErr); err != nil {
		return reconcile.Result{}, err
	}
	if isDeleting(cluster) {
		return c.deleteCluster(ctx, cluster, plane, infrastructure)
	}

	// The endpoint is copied only once.
	endpoint, initialization := &cluster.Spec.ControlPlaneEndpoint, &cluster.Status.Initialization
	if state := stateOf(infrastructure); state.Status.Initialization.Provisioned {
		initialization.InfrastructureProvisioned = new(true)
		*endpoint = cmp.Or(*endpoint, state.Spec.ControlPlaneEndpoint)
	}
	if state := stateOf(plane); state.Status.Initialization.ControlPlaneInitialized {
		initialization.ControlPlaneInitialized = new(true)
		*endpoint = cmp.Or(*endpoint, state.Spec.ControlPlaneEndpoint)
	}
	initialized := ptr.Deref(initialization.ControlPlaneInitialized, false)
	provisioned := ptr.Deref(initialization.InfrastructureProvisioned, false)
	setCondition(cluster, clusterv1.ClusterControlPlaneInitializedCondition, initialized)
	setCondition(cluster, clusterv1.ClusterRemoteConnectionProbeCondition, initialized)
	setCondition(cluster, clusterv1.ClusterAvailableCondition, initialized && provisioned)
	if infrastructure == nil || plane == nil {
		return retryLater, nil
	}
	return reconcile.Result{}, nil
}

// deleteCluster deletes the MachinePools, waits for them and their Machines, and then deletes each provider in turn.
func (c controllers) deleteCluster(
	ctx context.Context, cluster *clusterv1.Cluster, providers ...*unstructured.Unstructured,
) (reconcile.Result, error) {
	var pools clusterv1.MachinePoolList
	var machines clusterv1.MachineList
	for _, list := range []client.ObjectList{&pools, &machines} {
		err := c.cache.List(
			ctx,
			list,
			client.InNamespace(cluster.Namespace),
			client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name},
		)
		if err != nil {
			return reconcile.Result{}, err
		}
	}
	for i := range pools.Items {
		err := c.deleteOnce(ctx, &pools.Items[i])
		if err != nil {
			return reconcile.Result{}, err
		}
	}
	if len(pools.Items)+len(machines.Items) > 0 {
		return retryLater, nil
	}
	for _, provider := range providers {
		if provider != nil {
			return reconcile.Result{}, c.deleteOnce(ctx, provider)
		}
	}
	controllerutil.RemoveFinalizer(cluster, clusterv1.ClusterFinalizer)
	return reconcile.Result{}, nil
}
