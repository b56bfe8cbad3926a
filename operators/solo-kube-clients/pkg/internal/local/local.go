// Package local does for the memory and file back ends what an API server does for the kube one.
package local

import (
	"context"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/digest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/ownership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Storage keeps objects with their managedFields. It is called under its lock.
type Storage interface {
	sync.Locker
	// Load returns a copy, or a not-exist error.
	Load(key store.Key) (metav1.Object, error)
	// Save gives o the version after the one that it has, and stores a copy.
	Save(o metav1.Object) error
	Remove(key store.Key) error
}

// Objects is the part of a back end that deals with single objects.
type Objects struct {
	Kind    *kind.Kind
	Storage Storage
}

// Get implements store.Backend.
func (l Objects) Get(ctx context.Context, key store.Key) (metav1.Object, error) {
	l.Storage.Lock()
	defer l.Storage.Unlock()
	return l.load(ctx, key)
}

func (l Objects) load(ctx context.Context, key store.Key) (metav1.Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return l.Storage.Load(key)
}

// Write implements store.Backend.
func (l Objects) Write(ctx context.Context, o metav1.Object, mode store.Mode) (metav1.Object, error) {
	l.Storage.Lock()
	defer l.Storage.Unlock()
	live, err := l.load(ctx, store.KeyOf(o))
	if err != nil && !errors.IsNotExist(err) {
		return nil, err
	}
	if err := mode.Admit(o, live); err != nil {
		return nil, err
	}
	absent := live == nil
	if absent {
		live = l.Kind.Empty()
		o.SetResourceVersion("")
	}
	o.SetManagedFields(live.GetManagedFields())
	if mode == store.Apply {
		changed, err := ownership.Merge(o, live, l.Kind.GVK().GroupVersion().String())
		if err != nil {
			return nil, err
		}
		if !absent {
			copyServerFields(o, live)
			if !changed && digest.Of(o) == digest.Of(live) {
				return live, nil
			}
		}
	}
	err = l.Storage.Save(o)
	return o, err
}

// copyServerFields copies in the fields that an apply cannot set.
func copyServerFields(o, live metav1.Object) {
	o.SetUID(live.GetUID())
	o.SetGeneration(live.GetGeneration())
	o.SetCreationTimestamp(live.GetCreationTimestamp())
	o.SetDeletionTimestamp(live.GetDeletionTimestamp())
	if status := reflect.ValueOf(o).Elem().FieldByName("Status"); status.IsValid() {
		status.Set(reflect.ValueOf(live).Elem().FieldByName("Status"))
	}
}

// Delete implements store.Backend. The store is the program's own, so every object counts as written by it.
func (l Objects) Delete(ctx context.Context, key store.Key, opts clients.DeleteOpts) error {
	l.Storage.Lock()
	defer l.Storage.Unlock()
	live, err := l.load(ctx, key)
	if err != nil {
		return err
	}
	if version := opts.Preconditions.ResourceVersion; version != nil && *version != live.GetResourceVersion() {
		return errors.NewResourceVersionErr(key.Namespace, key.Name, *version, live.GetResourceVersion())
	}
	if uid := opts.Preconditions.UID; uid != nil && *uid != live.GetUID() {
		return errors.NewResourceVersionErr(key.Namespace, key.Name, "UID "+string(*uid), "UID "+string(live.GetUID()))
	}
	return l.Storage.Remove(key)
}
