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

// LeftScaleSet returns nil unless an object of CAPZ's, in the namespace or in any for "", still works on the scale set.
// The name, if any, is that of the pool that wants it: CAPZ's has no provider ID while it makes the set.
func LeftScaleSet(ctx context.Context, live client.Reader, namespace string, set model.Ref, name string) error {
	var pools AzureMachinePoolList
	if err := list(ctx, live, namespace, &pools); err != nil {
		return err
	}
	for _, pool := range pools.Items {
		if claimed, known := model.ScaleSetOf(pool.Spec.ProviderID); claimed.Is(set) || !known && pool.Name == name {
			if err := paused(ctx, live, "AzureMachinePool", pool.ObjectMeta); err != nil {
				return err
			}
		}
	}
	return nil
}

// LeftCluster is LeftScaleSet for an AKS cluster.
func LeftCluster(ctx context.Context, live client.Reader, namespace string, cluster model.Ref) error {
	var planes AzureManagedControlPlaneList
	if err := list(ctx, live, namespace, &planes); err != nil {
		return err
	}
	for _, plane := range planes.Items {
		claimed := model.Ref{
			Subscription: cmp.Or(plane.Spec.SubscriptionID, cluster.Subscription), Group: cmp.Or(plane.Spec.ResourceGroupName, cluster.Group), Name: plane.Name,
		}
		if claimed.Is(cluster) {
			if err := paused(ctx, live, "AzureManagedControlPlane", plane.ObjectMeta); err != nil {
				return err
			}
		}
	}
	return nil
}

// list finds nothing where CAPZ is not installed, and where the operator has taken its group.
func list(ctx context.Context, live client.Reader, namespace string, into client.ObjectList) error {
	err := live.List(ctx, into, client.InNamespace(namespace))
	if err == nil || meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || runtime.IsNotRegisteredError(err) {
		return nil
	}
	return fmt.Errorf("listing CAPZ's objects: %w", err)
}

func paused(ctx context.Context, live client.Reader, kind string, object metav1.ObjectMeta) error {
	if metav1.HasAnnotation(object, clusterv1.PausedAnnotation) {
		return nil
	}
	if name := object.Labels[clusterv1.ClusterNameLabel]; name != "" {
		var cluster clusterv1.Cluster
		if err := live.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: name}, &cluster); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the Cluster of CAPZ's %s %s/%s: %w", kind, object.Namespace, object.Name, err)
		}
		if cluster.Spec.Paused != nil && *cluster.Spec.Paused {
			return nil
		}
	}
	return reconcile.NeedsUser("CAPZActive", "CAPZ's %s %s/%s still works on it: give that the annotation %s, or pause its Cluster",
		kind, object.Namespace, object.Name, clusterv1.PausedAnnotation)
}
