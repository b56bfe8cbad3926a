package mapper

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Index finds cached objects of one kind by values computed from them.
type Index[T any, P Pointer[T]] struct {
	// Name must be unique among the kind's indexes.
	Name string
	// NewList returns an empty list of the kind.
	NewList func() client.ObjectList
	// Values returns the values under which an object is found.
	Values func(P) []string
}

// Register adds the index to a cache that has not started yet.
func (i Index[T, P]) Register(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, P(new(T)), i.Name, func(object client.Object) []string {
		return i.Values(object.(P))
	})
}

// Find returns the objects, of any namespace, that are indexed under the value.
func (i Index[T, P]) Find(ctx context.Context, reader client.Reader, value string) ([]P, error) {
	list := i.NewList()
	if err := reader.List(ctx, list, client.MatchingFields{i.Name: value}); err != nil {
		return nil, fmt.Errorf("reading index %s: %w", i.Name, err)
	}
	var found []P
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object, ok := item.(P)
		if !ok {
			return fmt.Errorf("index %s lists %T, not %T", i.Name, item, object)
		}
		found = append(found, object)
		return nil
	})
	return found, err
}

// ByIndex maps an object to those that the index holds under value(object): the reverse of ByReference.
func ByIndex[From client.Object, T any, P Pointer[T]](
	reader client.Reader,
	index Index[T, P],
	value func(From) string,
) Mapper[From] {
	return func(ctx context.Context, from From) ([]client.ObjectKey, error) {
		found, err := index.Find(ctx, reader, value(from))
		keys := make([]client.ObjectKey, len(found))
		for n, object := range found {
			keys[n] = client.ObjectKeyFromObject(object)
		}
		return keys, err
	}
}
