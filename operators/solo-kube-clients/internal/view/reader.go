package view

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

type reader struct {
	*kind
	objects
}

// objects is a kind's client behind an interface that does not name its Go type.
type objects interface {
	snapshot.Source
	rows(namespace string, opts clients.ListOpts) ([]row, error)
	summary(s *snapshot.Snapshot) summary
}

type object interface {
	metav1.Object
	runtime.Object
}

type row struct {
	object
	cells string
}

type typedObjects[T object] struct {
	typed.Client[T]
	cells func(T) string
}

func opener[T object](
	cells func(T) string,
) func(context.Context, factory.ResourceClientFactory, *kind) (objects, error) {
	return func(ctx context.Context, f factory.ResourceClientFactory, k *kind) (objects, error) {
		resource := k.GroupVersion().WithResource(k.plural)
		if !k.clusterScoped {
			client, err := typed.NewClient[T](ctx, f, resource)
			return typedObjects[T]{client, cells}, err
		}
		client, err := typed.NewClusterClient[T](ctx, f, resource)
		if err != nil {
			return nil, err
		}
		// Its base client ignores a namespace.
		return typedObjects[T]{typed.NewClientWithBase[T](client.BaseClient()), cells}, nil
	}
}

func (t typedObjects[T]) rows(namespace string, opts clients.ListOpts) (rows []row, err error) {
	list, err := t.List(namespace, opts)
	for _, o := range list {
		rows = append(rows, row{o, t.cells(o)})
	}
	return rows, err
}

func (t typedObjects[T]) summary(s *snapshot.Snapshot) summary {
	objects := snapshot.Of[T](s)
	delta := objects.Delta()
	var updated typed.List[T]
	for _, update := range delta.Updated {
		updated = append(updated, update.New)
	}
	return summary{objects.Len(), references(delta.Added), references(updated), references(delta.Removed)}
}

func references[T object](list typed.List[T]) (found []reference) {
	for _, o := range list {
		found = append(found, reference{Namespace: o.GetNamespace(), Name: o.GetName()})
	}
	return found
}
