package base

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Subscription follows the selected objects of some sources.
type Subscription struct {
	ctx      context.Context
	selector labels.Selector
	wake     chan struct{}
	streams  []*stream
	// sets has one for each source.
	sets []store.Set
}

// stream is one source's feed of one namespace.
type stream struct {
	source    int
	namespace string
	feed      *store.Feed
	seen      store.Set
	// failure is the text of the error that was last reported, so that each is reported once.
	failure string
}

// Subscribe returns once every source has given its objects. If one cannot, nothing is left running.
// No namespaces means all.
func Subscribe(sources []Source, namespaces []string, opts clients.WatchOpts) (_ *Subscription, err error) {
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	if len(namespaces) > 1 && namespaces[0] == "" {
		return nil, errors.New(`the namespace "" means all, and cannot be mixed with names`)
	}
	selector, err := Selector(opts.Selector, opts.ExpressionSelector)
	if err != nil {
		return nil, err
	}
	opts = opts.WithDefaults()
	var cancel context.CancelFunc
	opts.Ctx, cancel = context.WithCancel(opts.Ctx)
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	s := &Subscription{
		ctx: opts.Ctx, selector: selector, wake: make(chan struct{}, 1), sets: make([]store.Set, len(sources)),
	}
	for i, source := range sources {
		scopes := namespaces
		if len(scopes) == 0 || source.Kind.Scope == kind.Cluster {
			scopes = []string{""}
		}
		for _, namespace := range scopes {
			t := &stream{source: i}
			if t.namespace, err = source.Kind.ListNamespace(namespace); err != nil {
				return nil, err
			}
			if t.feed, err = source.follow(t.namespace, opts); err != nil {
				return nil, err
			}
			t.feed.Notify(s.ctx, s.wake)
			s.streams = append(s.streams, t)
		}
	}
	return s, nil
}

// refresh brings the sets up to date at the cost of what has changed, and returns the failures that are new.
func (s *Subscription) refresh() error {
	var errs []error
	for _, t := range s.streams {
		latest, err := t.feed.Read()
		if err == nil {
			t.failure = ""
		} else if err.Error() != t.failure {
			t.failure, errs = err.Error(), append(errs, err)
		}
		set := &s.sets[t.source]
		for change := range latest.Since(t.seen) {
			entry := change.Either()
			switch {
			case t.namespace != "" && entry.Namespace != t.namespace:
			case change.New != nil && entry.Matches(s.selector):
				*set = set.With(entry)
			default:
				*set = set.Without(entry.Key)
			}
		}
		t.seen = latest
	}
	return errors.Join(errs...)
}
