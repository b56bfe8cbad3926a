package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Trigger is a source that queues keys for reasons outside Kubernetes, such as the end of a cloud operation.
// Pass it to Loop.Register. It never blocks the caller, and it keeps the keys that come before the controller starts.
// The zero value is ready to use.
type Trigger struct {
	mu      sync.Mutex
	queue   priorityqueue.PriorityQueue[ctrl.Request]
	pending []triggered
}

type triggered struct {
	options priorityqueue.AddOpts
	keys    []client.ObjectKey
}

// Add queues the keys.
func (t *Trigger) Add(keys ...client.ObjectKey) {
	t.add(triggered{keys: keys})
}

// AddAfter queues the keys after a delay. An earlier request for the same key takes the place of this one.
func (t *Trigger) AddAfter(delay time.Duration, keys ...client.ObjectKey) {
	t.add(triggered{priorityqueue.AddOpts{After: delay}, keys})
}

// AddLowPriority queues the keys behind all others. It is for a resync, which must not delay a change.
func (t *Trigger) AddLowPriority(keys ...client.ObjectKey) {
	t.add(triggered{priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, keys})
}

// Start implements source.Source.
func (t *Trigger) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	priorityQueue, ok := queue.(priorityqueue.PriorityQueue[ctrl.Request])
	if !ok {
		return fmt.Errorf("a trigger needs a priority queue, not %T", queue)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue = priorityQueue
	for _, each := range t.pending {
		t.enqueue(each)
	}
	t.pending = nil
	return nil
}

// String names the source in the controller's log.
func (t *Trigger) String() string { return "trigger" }

func (t *Trigger) add(each triggered) {
	if len(each.keys) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queue == nil {
		t.pending = append(t.pending, each)
		return
	}
	t.enqueue(each)
}

func (t *Trigger) enqueue(each triggered) {
	requests := make([]ctrl.Request, len(each.keys))
	for i, key := range each.keys {
		requests[i].NamespacedName = key
	}
	t.queue.AddWithOpts(each.options, requests...)
}
