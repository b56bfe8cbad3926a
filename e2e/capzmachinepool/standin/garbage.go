package standin

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
)

// setupGarbageCollector does background deletion: after any object has gone, it checks the owners of all the others.
func (c controllers) setupGarbageCollector(mgr manager.Manager) error {
	kinds := []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret")}
	for _, kind := range []string{"Cluster", "MachinePool", "Machine"} {
		kinds = append(kinds, clusterv1.GroupVersion.WithKind(kind))
	}
	for _, kind := range c.providerKinds {
		kinds = append(kinds, kind.WithVersion(providerVersion))
	}
	onlyDeletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	oneKey := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	b := builder.ControllerManagedBy(mgr).Named("garbagecollector").WithEventFilter(onlyDeletions)
	for _, kind := range kinds {
		b = b.Watches(capz.Object(kind, "", ""), oneKey)
	}
	return b.Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		var errs []error
		for _, kind := range kinds {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			errs = append(errs, c.cache.List(ctx, &list))
			for i := range list.Items {
				errs = append(errs, c.collect(ctx, &list.Items[i]))
			}
		}
		return reconcile.Result{}, errors.Join(errs...)
	}))
}

// collect deletes an object whose owners have all gone. If only some have, it removes the references to those.
func (c controllers) collect(ctx context.Context, object *unstructured.Unstructured) error {
	if isDeleting(object) || len(object.GetOwnerReferences()) == 0 {
		return nil
	}
	owners := slices.DeleteFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		// The cache may lag behind, so an owner counts as gone only if the server agrees.
		return isGone(ctx, c.cache, object.GetNamespace(), ref) && isGone(ctx, c.client, object.GetNamespace(), ref)
	})
	if len(owners) == 0 {
		return c.deleteOnce(ctx, object)
	}
	before := object.DeepCopy()
	object.SetOwnerReferences(owners)
	return client.IgnoreNotFound(c.patch(ctx, before, object))
}

func isGone(ctx context.Context, reader client.Reader, namespace string, ref metav1.OwnerReference) bool {
	owner := capz.Object(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), namespace, ref.Name)
	err := reader.Get(ctx, client.ObjectKeyFromObject(owner), owner)
	return client.IgnoreNotFound(err) == nil && owner.GetUID() != ref.UID
}
