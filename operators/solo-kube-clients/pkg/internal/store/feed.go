package store

import (
	"context"
	"sync"
)

// Signal wakes listeners, and never waits for one. The zero value is ready.
type Signal struct {
	mu        sync.Mutex
	listeners map[*chan<- struct{}]struct{}
}

// Notify sends on wake after each Raise, until ctx ends. The channel needs a buffer of one.
func (s *Signal) Notify(ctx context.Context, wake chan<- struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners == nil {
		s.listeners = map[*chan<- struct{}]struct{}{}
	}
	s.listeners[&wake] = struct{}{}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, &wake)
	})
}

// Raise wakes the listeners.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for wake := range s.listeners {
		select {
		case *wake <- struct{}{}:
		default:
		}
	}
}

// Feed holds the latest set of a source. It has no queue: a reader that falls behind compares sets. The zero value is
// ready.
type Feed struct {
	Signal
	mu  sync.Mutex
	set Set
	err error
}

// Publish replaces the set, and clears a failure.
func (f *Feed) Publish(set Set) {
	f.mu.Lock()
	f.set, f.err = set, nil
	f.mu.Unlock()
	f.Raise()
}

// Fail marks the set as stale, and keeps it: a failed read is not an empty one.
func (f *Feed) Fail(err error) {
	f.mu.Lock()
	f.err = err
	f.mu.Unlock()
	f.Raise()
}

// Read returns the last good set, and why it is stale if it is.
func (f *Feed) Read() (Set, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.set, f.err
}
