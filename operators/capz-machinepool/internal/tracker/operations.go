// Package tracker paces the reads and writes of one Azure resource, so that a reconcile never blocks on Azure.
//
//   - Reads are cached. However many events arrive, a resource is read once in a poll period and once after each write.
//   - One operation runs at a time. Later reconciles poll it, no earlier than Azure asked for.
//   - After a write the cached read is stale, and no other write is sent until the resource has been read again.
//     So a controller can offer all the writes that it has planned, in order, and at most one takes effect.
//   - Writes with one purpose form a job, which has its own back-off. A job backs off even after a success, because
//     a policy may undo the write. A job that is backing off does not hold up the others.
//
// All of this is in memory. After a restart, the resource's provisioningState says whether an operation runs.
package tracker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// maxFailedPolls is how often an operation may be unreadable before the resource's own state is left to tell.
const maxFailedPolls = 5

// Write is one change to the resource.
type Write struct {
	// Job groups the writes that have one purpose, and so share a back-off.
	Job string
	// Intent says what is asked for. A new one is tried at once.
	Intent string
	// Reason and Message describe the write while it runs.
	Reason, Message string
	// Send returns no operation for a write that is over at once.
	Send func(context.Context) (model.Operation, error)
}

// Operations tracks one resource's running operation, and the back-off of its jobs. It is not safe for concurrent use.
type Operations struct {
	clock            clock.PassiveClock
	poll, maxBackoff time.Duration
	running          *running
	attempts         map[string]*attempt
}

type running struct {
	Write
	operation   model.Operation
	due         time.Time
	failedPolls int
}

type attempt struct {
	intent    string
	delay     time.Duration
	notBefore time.Time
	failure   error
}

// NewOperations returns a tracker that polls at that period unless Azure says otherwise, and backs off from there to maxBackoff.
func NewOperations(clock clock.PassiveClock, poll, maxBackoff time.Duration) *Operations {
	return &Operations{clock: clock, poll: poll, maxBackoff: max(poll, maxBackoff), attempts: map[string]*attempt{}}
}

// Running returns the write whose operation has not ended, or nil.
func (o *Operations) Running() *Write {
	if o.running == nil {
		return nil
	}
	return &o.running.Write
}

// Waiting returns the error that says to wait for the write.
func (w *Write) Waiting() error { return reconcile.Wait(0, w.Reason, "%s", w.Message) }

// Poll polls the running operation if that is due, and reports whether it has ended.
func (o *Operations) Poll(ctx context.Context) (ended bool) {
	r := o.running
	if r == nil || o.clock.Now().Before(r.due) {
		return false
	}
	done, err := r.operation.Poll(ctx)
	classified := reconcile.Classify(err)
	if !done && err != nil && classified.Class != reconcile.ClassWait {
		log.FromContext(ctx).Error(err, "Cannot poll an operation", "operation", r.Message)
		r.failedPolls++
		done, err = r.failedPolls >= maxFailedPolls, nil
	}
	if !done {
		r.due = o.clock.Now().Add(max(o.pollDelay(r.operation), classified.After))
		return false
	}
	o.running = nil
	o.recordResult(ctx, r.Write, err)
	return true
}

func (o *Operations) pollDelay(operation model.Operation) time.Duration {
	if after := operation.RetryAfter(); after > 0 {
		return after
	}
	return o.poll
}

// Try sends the write, unless the same one was sent a short while ago. It reports whether Azure's state may have changed,
// and returns why the job is not done yet. No operation may be running.
func (o *Operations) Try(ctx context.Context, w Write) (changed bool, err error) {
	a := o.attempts[w.Job]
	if a == nil || a.intent != w.Intent {
		a = &attempt{intent: w.Intent}
		o.attempts[w.Job] = a
	}
	if o.clock.Now().Before(a.notBefore) {
		if a.failure != nil {
			return false, a.failure
		}
		return false, reconcile.Wait(0, w.Reason, "%s: Azure accepted that, but does not show it; it will be sent again", w.Message)
	}
	operation, err := w.Send(ctx)
	if err == nil {
		log.FromContext(ctx).Info("Wrote to Azure", "operation", w.Message)
	}
	if operation != nil {
		o.running = &running{Write: w, operation: operation, due: o.clock.Now().Add(o.pollDelay(operation))}
		return true, w.Waiting()
	}
	if o.recordResult(ctx, w, err); err == nil {
		return true, w.Waiting()
	}
	// Unless Azure said no, the write may have been carried out, or somebody else's has.
	return reconcile.Classify(err).Class != reconcile.ClassNeedsUser && !errors.Is(err, model.ErrThrottled), err
}

// recordResult backs a job off even after a success, in case the write has no effect, as when a policy undoes it.
func (o *Operations) recordResult(ctx context.Context, w Write, err error) {
	a := o.attempts[w.Job]
	if a == nil {
		return
	}
	a.failure = err
	if classified := reconcile.Classify(err); classified.Class == reconcile.ClassWait {
		// Azure has named a delay, or is busy with what may soon end.
		a.delay = min(max(2*a.delay, o.poll/4), 6*o.poll)
		a.notBefore = o.clock.Now().Add(cmp.Or(classified.After, a.delay))
		return
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "A write to Azure failed", "operation", w.Message)
	}
	a.delay = min(max(2*a.delay, o.poll), o.maxBackoff)
	a.notBefore = o.clock.Now().Add(wait.Jitter(a.delay, 0.2))
}

// Failure returns why the job's last write failed, or nil.
func (o *Operations) Failure(job string) error {
	if a := o.attempts[job]; a != nil {
		return a.failure
	}
	return nil
}

// Done forgets a job that has nothing left to do.
func (o *Operations) Done(job string) { delete(o.attempts, job) }

// Next returns when the tracker next has something to do, or the zero time.
func (o *Operations) Next() (next time.Time) {
	if o.running != nil {
		return o.running.due
	}
	for _, a := range o.attempts {
		if a.notBefore.After(o.clock.Now()) && (next.IsZero() || a.notBefore.Before(next)) {
			next = a.notBefore
		}
	}
	return next
}
