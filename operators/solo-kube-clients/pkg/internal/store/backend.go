// Package store holds what the back ends share: their interface, the immutable set of objects, and the feed of such
// sets.
package store

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
)

// Backend stores plain objects of one kind. Names have been validated, and it may keep or alter the objects that it is
// given.
type Backend interface {
	Get(ctx context.Context, key Key) (metav1.Object, error)
	Write(ctx context.Context, o metav1.Object, mode Mode) (metav1.Object, error)
	Delete(ctx context.Context, key Key, opts clients.DeleteOpts) error
	// List returns the selected objects, and perhaps more. It shows every write that has returned.
	List(ctx context.Context, namespace string, selector labels.Selector) (Set, error)
	// Follow returns a feed that already holds the namespace's objects, and perhaps more. It is kept current until ctx
	// ends.
	Follow(ctx context.Context, namespace string, refresh time.Duration) (*Feed, error)
}

// Mode says what a write does to an object that exists. Every mode creates one that does not, but see Admit.
type Mode int

const (
	// Create refuses.
	Create Mode = iota
	// Replace stores the whole new object, and keeps the fields that its Go type lacks.
	Replace
	// Apply keeps the status, and what others have added.
	Apply
)

// StorageWriteOptsTag lets a mode travel through a program's wrappers of a client.
func (Mode) StorageWriteOptsTag() {}

// Admit returns why o may not be written over live, which is nil if absent.
// An object with a version was read, so to overwrite an absent one with it would undo a deletion.
func (m Mode) Admit(o, live metav1.Object) error {
	switch {
	case live == nil && m != Create && o.GetResourceVersion() != "":
		return KeyOf(o).NotExist()
	case live == nil:
		return nil
	case m == Create:
		return errors.NewExistErr(&core.Metadata{Namespace: o.GetNamespace(), Name: o.GetName()})
	case o.GetResourceVersion() != live.GetResourceVersion():
		return errors.NewResourceVersionErr(o.GetNamespace(), o.GetName(), o.GetResourceVersion(), live.GetResourceVersion())
	}
	return nil
}
