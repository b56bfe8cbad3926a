package base

import (
	"fmt"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// Source reads a client. From one of this library it takes the stored entries as they are. From a program's own,
// or a wrapper, it has only the public methods, and hashes each list that those return.
type Source struct {
	Kind   *kind.Kind
	Client clients.ResourceClient
}

func (s Source) builtIn() (*client, bool) {
	c, ok := s.Client.(*client)
	return c, ok
}

// Check refuses a client of this library that is for another kind.
func (s Source) Check() error {
	if c, ok := s.builtIn(); ok && c.kind.Handle != s.Kind.Handle {
		return fmt.Errorf("the base client is for %v, not %v", c.kind.Handle, s.Kind.Handle)
	}
	return nil
}

// Selector returns the one that counts of the two in a call's options.
func Selector(set map[string]string, expression string) (selector labels.Selector, err error) {
	if expression != "" {
		selector, err = labels.Parse(expression)
	} else {
		selector, err = labels.ValidatedSelectorFromSet(set)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid selector: %w", err)
	}
	return selector, nil
}

// Listing is the result of a list.
type Listing struct {
	// Known may hold more than was asked for.
	Known     store.Set
	Namespace string
	Selector  labels.Selector
}

// Selected yields what was asked for, in order.
func (l Listing) Selected() iter.Seq[*store.Entry] {
	return func(yield func(*store.Entry) bool) {
		for entry := range l.Known.In(l.Namespace) {
			if entry.Matches(l.Selector) && !yield(entry) {
				return
			}
		}
	}
}

// List copies no object.
func (s Source) List(namespace string, opts clients.ListOpts) (l Listing, err error) {
	if l.Namespace, err = s.Kind.ListNamespace(namespace); err != nil {
		return l, err
	}
	if l.Selector, err = Selector(opts.Selector, opts.ExpressionSelector); err != nil {
		return l, err
	}
	opts = opts.WithDefaults()
	if c, ok := s.builtIn(); ok {
		l.Known, err = c.backend.List(opts.Ctx, l.Namespace, l.Selector)
		return l, err
	}
	list, err := s.Client.List(l.Namespace, opts)
	if err == nil {
		l.Known, err = s.index(list)
	}
	return l, err
}

// List returns copies of the selected objects.
func List[L ~[]T, T any](s Source, namespace string, opts clients.ListOpts, as func(metav1.Object) T) (L, error) {
	listing, err := s.List(namespace, opts)
	if err != nil {
		return nil, err
	}
	return Copies[L](listing.Selected(), as), nil
}

// Copies returns deep copies, or nil for none.
func Copies[L ~[]T, T any](entries iter.Seq[*store.Entry], as func(metav1.Object) T) (list L) {
	for entry := range entries {
		list = append(list, as(kind.Clone(entry.Object)))
	}
	return list
}

// Entry returns a copy of a resource, hashed.
func (s Source) Entry(r resources.Resource) (*store.Entry, error) {
	o, err := s.Kind.Unwrap(r)
	if err != nil {
		return nil, err
	}
	return store.NewEntry(kind.Clone(o)), nil
}

func (s Source) index(list resources.ResourceList) (set store.Set, err error) {
	for _, r := range list {
		entry, err := s.Entry(r)
		if err != nil {
			return set, err
		}
		set = set.With(entry)
	}
	return set, nil
}
