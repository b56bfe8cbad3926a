package typed

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/reconcile"
)

// TransitionFunc decides whether an object that exists is written. It gets copies, and may edit desired, which has
// original's resourceVersion. False keeps the object as it is. An error ends the reconcile.
type TransitionFunc[T metav1.Object] func(original, desired T) (bool, error)

// Reconciler makes stored objects match a list.
type Reconciler[T metav1.Object] interface {
	// Reconcile writes the desired objects, and deletes all others that the namespace and opts select: with an empty
	// list, all. With no selector, it deletes from a cluster only the objects that this program or a Reconcile wrote. A
	// desired object that exists outside the selector is left alone, and is an exists error.
	//
	// A write keeps the status, and the labels, annotations, finalizers and owners that others have added. With a nil
	// transition, it is made only if it may change something. A conflict is tried four times, transition included. One
	// failed write does not stop the others, but then nothing is deleted.
	//
	// Desired objects get the labels of opts.Selector. If one is still not selected, or is listed twice, nothing is done.
	Reconcile(namespace string, desiredResources List[T], transition TransitionFunc[T], opts clients.ListOpts) error
}

type reconciler[T metav1.Object] struct {
	*client[T]
	history *base.History
}

// NewReconciler returns a reconciler that works through the base of a Client or a ClusterClient.
func NewReconciler[T metav1.Object](client Writer[T]) Reconciler[T] {
	c := newClient[T](client.BaseClient())
	return reconciler[T]{c, c.source.History()}
}

func (r reconciler[T]) Reconcile(
	namespace string, desiredResources List[T], transition TransitionFunc[T], opts clients.ListOpts,
) (err error) {
	if r.err != nil {
		return r.err
	}
	desired := make([]metav1.Object, len(desiredResources))
	for i, handle := range desiredResources {
		if desired[i], err = r.source.Kind.Unwrap(handle); err != nil {
			return fmt.Errorf("desired object %d: %w", i, err)
		}
	}
	var plain reconcile.Transition
	if transition != nil {
		plain = func(original, desired metav1.Object) (bool, error) { return transition(r.as(original), r.as(desired)) }
	}
	return reconcile.Run(r.source, r.history, namespace, desired, plain, opts)
}
