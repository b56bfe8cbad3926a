// Package mapper turns an event on one object into the keys of the objects to reconcile.
package mapper

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Mapper names the objects that an object concerns.
type Mapper[From client.Object] func(context.Context, From) ([]client.ObjectKey, error)

// Pointer is satisfied by a pointer to an API type, which lets generic code allocate one.
type Pointer[T any] interface {
	*T
	client.Object
}

// ByReference maps an object to the key that reference reads from it. A key with no name maps to nothing.
func ByReference[From client.Object](reference func(From) client.ObjectKey) Mapper[From] {
	return func(_ context.Context, from From) ([]client.ObjectKey, error) {
		if key := reference(from); key.Name != "" {
			return []client.ObjectKey{key}, nil
		}
		return nil, nil
	}
}

// Self maps an object to its own namespace and name.
func Self[From client.Object]() Mapper[From] {
	return ByReference(func(from From) client.ObjectKey { return client.ObjectKeyFromObject(from) })
}

// ByLabel maps an object to the one in its namespace that the label names.
func ByLabel[From client.Object](label string) Mapper[From] {
	return ByReference(func(from From) client.ObjectKey {
		return client.ObjectKey{Namespace: from.GetNamespace(), Name: from.GetLabels()[label]}
	})
}

// ByOwner maps an object to its owners of a namespaced kind, at any version, controllers or not.
func ByOwner[From client.Object](kind schema.GroupKind) Mapper[From] {
	return func(_ context.Context, from From) ([]client.ObjectKey, error) {
		var keys []client.ObjectKey
		for _, owner := range from.GetOwnerReferences() {
			if IsKind(owner, kind) {
				keys = append(keys, client.ObjectKey{Namespace: from.GetNamespace(), Name: owner.Name})
			}
		}
		return keys, nil
	}
}

// IsKind reports whether an owner reference points at the kind, at any version.
func IsKind(owner metav1.OwnerReference, kind schema.GroupKind) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == kind
}

// Chain reads each object that first names and hands it to next. An object that does not exist ends its branch.
func Chain[From client.Object, Via any, ViaPointer Pointer[Via]](
	reader client.Reader,
	first Mapper[From],
	next Mapper[ViaPointer],
) Mapper[From] {
	return func(ctx context.Context, from From) ([]client.ObjectKey, error) {
		steps, err := first(ctx, from)
		if err != nil {
			return nil, err
		}
		var keys []client.ObjectKey
		for _, step := range steps {
			via := ViaPointer(new(Via))
			if err := reader.Get(ctx, step, via); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading %T %s: %w", via, step, err)
			} else if err != nil {
				continue
			}
			found, err := next(ctx, via)
			if err != nil {
				return nil, err
			}
			keys = append(keys, found...)
		}
		return keys, nil
	}
}
