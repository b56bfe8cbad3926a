package kube

import (
	"context"
	"sync"
	"time"
)

// idleTimeout is how long an informer outlives the last list that used it.
const idleTimeout = 15 * time.Minute

// leases keep informers running between one client's lists.
type leases struct {
	lifetime context.Context
	mu       sync.Mutex
	timers   map[string]*time.Timer
}

// renew extends a namespace's lease. For a new one it calls hold, with a context that ends when the lease does.
func (l *leases) renew(namespace string, hold func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if timer := l.timers[namespace]; timer != nil {
		timer.Reset(idleTimeout)
		return
	}
	ctx, cancel := context.WithCancel(l.lifetime)
	timer := time.AfterFunc(idleTimeout, cancel)
	if l.timers == nil {
		l.timers = map[string]*time.Timer{}
	}
	l.timers[namespace] = timer
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		timer.Stop()
		delete(l.timers, namespace)
	})
	hold(ctx)
}
