package base

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Delivery turns a subscription's sets into messages.
type Delivery[M any] struct {
	// IsRelevant says whether a change is worth a message.
	IsRelevant func(store.Change) bool
	// Build makes a message from the sets that the reader last received and the present ones.
	Build func(received, present []store.Set) M
	// Latest replaces a message that the reader has yet to take. It suits a cheap Build.
	Latest bool
	// Force asks for a message, changed or not.
	Force <-chan struct{}
}

// Start sends a first message at once. Both channels close when the subscription ends, and neither holds up the other.
func (d Delivery[M]) Start(s *Subscription) (<-chan M, <-chan error) {
	messages, errs := make(chan M), make(chan error)
	go d.run(s, messages, errs)
	return messages, errs
}

func (d Delivery[M]) run(s *Subscription, messages chan<- M, errs chan<- error) {
	defer close(messages)
	defer close(errs)
	var (
		received, offered = make([]store.Set, len(s.sets)), []store.Set(nil)
		message           M
		failure           error
		mustSend, stale   = true, true
	)
	for s.ctx.Err() == nil {
		if err := s.refresh(); err != nil {
			failure = err
		}
		if stale && (offered == nil || d.Latest) {
			stale, offered = false, nil
			if mustSend || d.differ(received, s.sets) {
				offered = slices.Clone(s.sets)
				message = d.Build(received, offered)
			} else {
				// An irrelevant change need not be compared again.
				received = slices.Clone(s.sets)
			}
		}
		select {
		case <-s.ctx.Done():
		case <-s.wake:
			stale = true
		case _, open := <-d.Force:
			mustSend, stale = mustSend || open, true
			if !open {
				d.Force = nil
			}
		case when(offered != nil, messages) <- message:
			received, offered, mustSend, message = offered, nil, false, *new(M)
		case when(failure != nil && s.ctx.Err() == nil, errs) <- failure:
			failure = nil
		}
	}
}

// when returns a channel that is never ready, unless the condition holds.
func when[T any](condition bool, c chan<- T) chan<- T {
	if condition {
		return c
	}
	return nil
}

func (d Delivery[M]) differ(old, present []store.Set) bool {
	for i, set := range present {
		for change := range set.Since(old[i]) {
			if d.IsRelevant(change) {
				return true
			}
		}
	}
	return false
}

// Watch sends copies of the selected objects: at once, and after each change.
func Watch[L ~[]T, T any](
	source Source, namespace string, opts clients.WatchOpts, as func(metav1.Object) T,
) (<-chan L, <-chan error, error) {
	s, err := Subscribe([]Source{source}, []string{namespace}, opts)
	if err != nil {
		return nil, nil, err
	}
	lists, errs := Delivery[L]{
		IsRelevant: store.Change.AltersAnything,
		Build:      func(_, present []store.Set) L { return Copies[L](present[0].In(""), as) },
	}.Start(s)
	return lists, errs, nil
}
