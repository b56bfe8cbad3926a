package typed

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// List is a list of objects. Where a method returns a slice, an empty one is nil.
type List[T metav1.Object] []T

func keyOf[T metav1.Object](o T) store.Key {
	return store.Key{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func collect[R, T any](list []T, f func(T) R) []R {
	results := slices.Grow([]R(nil), len(list))
	for _, o := range list {
		results = append(results, f(o))
	}
	return results
}

// Find returns the object with that namespace and name, or a not-exist error. In a sorted list, a hit takes O(log n).
func (list List[T]) Find(namespace, name string) (found T, err error) {
	key := store.Key{Namespace: namespace, Name: name}
	i, hit := slices.BinarySearchFunc(list, key, func(o T, key store.Key) int { return keyOf(o).Compare(key) })
	if !hit {
		if i = slices.IndexFunc(list, func(o T) bool { return o.GetName() == name && o.GetNamespace() == namespace }); i < 0 {
			return found, key.NotExist()
		}
	}
	return list[i], nil
}

// Sort orders the list by namespace and then name, in place and stably, and returns it.
func (list List[T]) Sort() List[T] {
	// With the keys side by side, a comparison touches no object.
	type item struct {
		key   store.Key
		place int
	}
	items := make([]item, len(list))
	for i, o := range list {
		items[i] = item{keyOf(o), i}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(a.key.Compare(b.key), a.place-b.place) })
	copy(list, collect(items, func(it item) T { return list[it.place] }))
	return list
}

// Clone returns a deep copy.
func (list List[T]) Clone() List[T] { return collect(list, kind.Clone[T]) }

// Names returns each object's name.
func (list List[T]) Names() []string { return collect(list, T.GetName) }

// NamespacesDotNames returns "NAMESPACE.NAME" for each object.
func (list List[T]) NamespacesDotNames() []string {
	return collect(list, func(o T) string { return o.GetNamespace() + "." + o.GetName() })
}

// AsResources returns the same objects as resources.
func (list List[T]) AsResources() resources.ResourceList {
	return collect(list, func(o T) resources.Resource { return kind.AsResource(o) })
}

// AsInterfaces returns the same objects, untyped.
func (list List[T]) AsInterfaces() []any { return collect(list, func(o T) any { return o }) }

// Each calls f with each object.
func (list List[T]) Each(f func(element T)) {
	for _, o := range list {
		f(o)
	}
}

// EachResource calls f with each object as a resource.
func (list List[T]) EachResource(f func(element resources.Resource)) { list.AsResources().Each(f) }
