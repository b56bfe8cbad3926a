package snapshot

import (
	"fmt"
	"iter"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

// Snapshot is the state of an emitter's kinds. It never changes, and may be kept, or read by many goroutines.
type Snapshot struct {
	kinds             []*kind.Kind
	previous, present []store.Set
}

// Hash is the same for snapshots with the same objects, resourceVersions aside.
func (s *Snapshot) Hash() (sum uint64) {
	for _, set := range s.present {
		sum += set.Hash()
	}
	return sum
}

// Of returns a snapshot's objects of one kind. It panics if the emitter has no client for T,
// since an empty answer might be reconciled.
func Of[T metav1.Object](s *Snapshot) Objects[T] {
	for i, k := range s.kinds {
		if k.Handle == reflect.TypeFor[T]() {
			return Objects[T]{k, s.previous[i], s.present[i]}
		}
	}
	panic(fmt.Sprintf("snapshot: the emitter has no client for %v", reflect.TypeFor[T]()))
}

// Objects is one kind's part of a snapshot, in order of namespace and name. Only List makes copies:
// the objects from the other methods are shared with the cache and with other snapshots, and must not be changed.
type Objects[T metav1.Object] struct {
	kind              *kind.Kind
	previous, present store.Set
}

// Delta is how a snapshot differs from the one that its reader received before. In the first, every object is added.
type Delta[T metav1.Object] struct {
	Added   typed.List[T]
	Updated []Update[T]
	// Removed holds objects as the earlier snapshot had them.
	Removed typed.List[T]
}

// Update is an object in two snapshots.
type Update[T metav1.Object] struct{ Old, New T }

func (o Objects[T]) as(object metav1.Object) T { return kind.As[T](o.kind, object) }

// Len returns the number of objects.
func (o Objects[T]) Len() int { return o.present.Len() }

// Hash is Snapshot.Hash for this kind alone.
func (o Objects[T]) Hash() uint64 { return o.present.Hash() }

// Find returns an object, or a not-exist error.
func (o Objects[T]) Find(namespace, name string) (found T, err error) {
	key := store.Key{Namespace: namespace, Name: name}
	if entry := o.present.Get(key); entry != nil {
		return o.as(entry.Object), nil
	}
	return found, key.NotExist()
}

// All yields every object.
func (o Objects[T]) All() iter.Seq[T] { return o.In("") }

// In yields the objects of one namespace.
func (o Objects[T]) In(namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for entry := range o.present.In(namespace) {
			if !yield(o.as(entry.Object)) {
				return
			}
		}
	}
}

// List returns deep copies of all the objects.
func (o Objects[T]) List() typed.List[T] { return base.Copies[typed.List[T]](o.present.In(""), o.as) }

// Delta returns what has changed.
func (o Objects[T]) Delta() (d Delta[T]) {
	for change := range o.present.Since(o.previous) {
		switch {
		case change.Old == nil:
			d.Added = append(d.Added, o.as(change.New.Object))
		case change.New == nil:
			d.Removed = append(d.Removed, o.as(change.Old.Object))
		case change.AltersContent():
			d.Updated = append(d.Updated, Update[T]{o.as(change.Old.Object), o.as(change.New.Object)})
		}
	}
	return d
}
