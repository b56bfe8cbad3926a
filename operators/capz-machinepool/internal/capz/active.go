package capz

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// +kubebuilder:rbac:namespace=watched,groups=infrastructure.cluster.x-k8s.io,resources=azuremachinepools;azuremanagedcontrolplanes,verbs=list

// LeftScaleSet returns an error while one of CAPZ's objects still reconciles the scale set. The namespace "" means all.
// CAPZ's pool has no provider ID while it creates the scale set, so a pool with none is matched by name.
func LeftScaleSet(ctx context.Context, live client.Reader, namespace string, set model.Ref, name string) error {
	var pools AzureMachinePoolList
	if err := list(ctx, live, namespace, &pools); err != nil {
		return err
	}
	for _, pool := range pools.Items {
		if claimed, known := model.ScaleSetOf(pool.Spec.ProviderID); claimed.Is(set) || !known && pool.Name == name {
			if err := checkPaused(ctx, live, "AzureMachinePool", pool.ObjectMeta); err != nil {
				return err
			}
		}
	}
	return nil
}

// LeftCluster returns an error while one of CAPZ's objects still reconciles the AKS cluster.
func LeftCluster(ctx context.Context, live client.Reader, namespace string, cluster model.Ref) error {
	var planes AzureManagedControlPlaneList
	if err := list(ctx, live, namespace, &planes); err != nil {
		return err
	}
	for _, plane := range planes.Items {
		claimed := model.Ref{
			Subscription: cmp.Or(plane.Spec.SubscriptionID, cluster.Subscription),
			Group:        cmp.Or(plane.Spec.ResourceGroupName, cluster.Group),
			Name:         plane.Name,
		}
		if claimed.Is(cluster) {
			if err := checkPaused(ctx, live, "AzureManagedControlPlane", plane.ObjectMeta); err != nil {
				return err
			}
		}
	}
	return nil
}

// list returns no objects if CAPZ is not installed, or if the operator has taken over its group.
func list(ctx context.Context, live client.Reader, namespace string, into client.ObjectList) error {
	err := live.List(ctx, into, client.InNamespace(namespace))
	if err == nil || meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || runtime.IsNotRegisteredError(err) {
		return nil
	}
	return fmt.Errorf("listing CAPZ's objects: %w", err)
}

func checkPaused(ctx context.Context, live client.Reader, kind string, object metav1.ObjectMeta) error {
	if metav1.HasAnnotation(object, clusterv1.PausedAnnotation) {
		return nil
	}
	if name := object.Labels[clusterv1.ClusterNameLabel]; name != "" {
		var cluster clusterv1.Cluster
		err := live.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: name}, &cluster)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the Cluster of CAPZ's %s %s/%s: %w", kind, object.Namespace, object.Name, err)
		}
		if cluster.Spec.Paused != nil && *cluster.Spec.Paused {
			return nil
		}
	}
	return reconcile.NeedsUser("CAPZActive",
		"CAPZ's %s %s/%s still works on it: give that the annotation %s, or pause its Cluster",
		kind, object.Namespace, object.Name, clusterv1.PausedAnnotation)
}
