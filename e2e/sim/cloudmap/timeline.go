package cloudmap

import (
	"slices"
	"sort"
	"time"
)

// retention is how long finished operations, and the past that stale reads need, are kept.
//
// Assumption: AWS does not say when it forgets an operation.
const retention = 10 * time.Minute

// cleanup forgets something once it is past retention.
type cleanup struct {
	due    time.Time
	forget func()
}

// advance finishes the operations due by now, each as of its own due time, and
// forgets what is past retention.
func (r *registry) advance(now time.Time) {
	for len(r.inFlight) > 0 && !r.inFlight[0].due.After(now) {
		op := popFront(&r.inFlight)
		op.finish(op)
		op.finish = nil
		r.forgetLater(op.due, func() { delete(r.operations, op.id) })
	}
	for len(r.cleanups) > 0 && !r.cleanups[0].due.After(now) {
		popFront(&r.cleanups).forget()
	}
}

// schedule queues op by due time, which is not the order of arrival once OperationDuration changes.
func (r *registry) schedule(op *operation) {
	r.operations[op.id] = op
	position := sort.Search(len(r.inFlight), func(i int) bool { return r.inFlight[i].due.After(op.due) })
	r.inFlight = slices.Insert(r.inFlight, position, op)
}

// forgetLater runs forget when an event is past retention. Events arrive in order.
func (r *registry) forgetLater(event time.Time, forget func()) {
	r.cleanups = append(r.cleanups, cleanup{due: event.Add(retention), forget: forget})
}

// popFront removes and returns the head of a queue, leaving no reference to it behind.
func popFront[T any](queue *[]T) T {
	head := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return head
}
