package mapper

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Watch returns a source, for a controller builder's WatchesRawSource, that maps the events which pass every predicate.
// An update maps both the old and the new object, so a reference that moves wakes both ends.
func Watch[T any, P Pointer[T]](
	informers cache.Cache,
	mapper Mapper[P],
	predicates ...predicate.TypedPredicate[P],
) source.Source {
	return source.Kind(informers, P(new(T)), handler.TypedEnqueueRequestsFromMapFunc(mapper.Requests), predicates...)
}

// Requests is the mapper as controller-runtime's map function. An event cannot be retried, so a failure is logged.
func (m Mapper[From]) Requests(ctx context.Context, from From) []reconcile.Request {
	keys, err := m(ctx, from)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot map an event", "object", client.ObjectKeyFromObject(from))
	}
	requests := make([]reconcile.Request, len(keys))
	for i, key := range keys {
		requests[i].NamespacedName = key
	}
	return requests
}

// Changed passes creations, deletions, and the updates that change what part returns.
// Parts are compared as the API compares: nil equals empty, and 1000m equals 1.
func Changed[T client.Object, Part any](part func(T) Part) predicate.TypedPredicate[T] {
	return predicate.TypedFuncs[T]{UpdateFunc: func(e event.TypedUpdateEvent[T]) bool {
		// A watch that reconnects reports a deletion and a re-creation as one update.
		return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() ||
			!equality.Semantic.DeepEqual(part(e.ObjectOld), part(e.ObjectNew))
	}}
}

// Edited passes every change but one of status, for a kind whose generation counts the changes of its spec.
// Without it, a status message that differs at each failure would retry at once.
func Edited[T client.Object]() predicate.TypedPredicate[T] {
	return Changed(func(o T) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Generation:        o.GetGeneration(),
			Labels:            o.GetLabels(),
			Annotations:       o.GetAnnotations(),
			OwnerReferences:   o.GetOwnerReferences(),
			Finalizers:        o.GetFinalizers(),
			DeletionTimestamp: o.GetDeletionTimestamp(),
		}
	})
}
