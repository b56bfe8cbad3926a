// Package work paces the writes to one Azure resource: one operation at a time, followed without blocking, and never repeated in a hot loop.
//
// It is all in memory. After a restart, the resource's provisioningState says whether an operation runs.
package work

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

// Lane is one resource's queue of one. It is not safe for concurrent use.
type Lane struct {
	clock         clock.PassiveClock
	poll, longest time.Duration
	running       *running
	attempts      map[string]*attempt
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

// NewLane returns a lane that polls at that period unless Azure says otherwise, and backs off from there to longest.
func NewLane(clock clock.PassiveClock, poll, longest time.Duration) *Lane {
	return &Lane{clock: clock, poll: poll, longest: max(poll, longest), attempts: map[string]*attempt{}}
}

// Running returns the write whose operation has not ended, or nil.
func (l *Lane) Running() *Write {
	if l.running == nil {
		return nil
	}
	return &l.running.Write
}

// Waiting returns the error that says to wait for the write.
func (w *Write) Waiting() error { return reconcile.Wait(0, w.Reason, "%s", w.Message) }

// Follow polls the running operation if that is due, and reports whether it has ended.
func (l *Lane) Follow(ctx context.Context) (ended bool) {
	r := l.running
	if r == nil || l.clock.Now().Before(r.due) {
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
		r.due = l.clock.Now().Add(max(l.pause(r.operation), classified.After))
		return false
	}
	l.running = nil
	l.conclude(ctx, r.Write, err)
	return true
}

func (l *Lane) pause(operation model.Operation) time.Duration {
	if after := operation.RetryAfter(); after > 0 {
		return after
	}
	return l.poll
}

// Try sends the write, unless the same one was sent a short while ago. It reports whether Azure's state may have changed,
// and returns why the job is not done yet. No operation may be running.
func (l *Lane) Try(ctx context.Context, w Write) (changed bool, err error) {
	a := l.attempts[w.Job]
	if a == nil || a.intent != w.Intent {
		a = &attempt{intent: w.Intent}
		l.attempts[w.Job] = a
	}
	if l.clock.Now().Before(a.notBefore) {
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
		l.running = &running{Write: w, operation: operation, due: l.clock.Now().Add(l.pause(operation))}
		return true, w.Waiting()
	}
	if l.conclude(ctx, w, err); err == nil {
		return true, w.Waiting()
	}
	// Unless Azure said no, the write may have been carried out, or somebody else's has.
	return reconcile.Classify(err).Class != reconcile.ClassNeedsUser && !errors.Is(err, model.ErrThrottled), err
}

// conclude backs a job off even after a success, in case the write has no effect, as when a policy undoes it.
func (l *Lane) conclude(ctx context.Context, w Write, err error) {
	a := l.attempts[w.Job]
	if a == nil {
		return
	}
	a.failure = err
	if classified := reconcile.Classify(err); classified.Class == reconcile.ClassWait {
		// Azure has named a delay, or is busy with what may soon end.
		a.delay = min(max(2*a.delay, l.poll/4), 6*l.poll)
		a.notBefore = l.clock.Now().Add(cmp.Or(classified.After, a.delay))
		return
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "A write to Azure failed", "operation", w.Message)
	}
	a.delay = min(max(2*a.delay, l.poll), l.longest)
	a.notBefore = l.clock.Now().Add(wait.Jitter(a.delay, 0.2))
}

// Failure returns why the job's last write failed, or nil.
func (l *Lane) Failure(job string) error {
	if a := l.attempts[job]; a != nil {
		return a.failure
	}
	return nil
}

// Done forgets a job that has nothing left to do.
func (l *Lane) Done(job string) { delete(l.attempts, job) }

// Next returns when the lane next has something to do, or the zero time.
func (l *Lane) Next() (next time.Time) {
	if l.running != nil {
		return l.running.due
	}
	for _, a := range l.attempts {
		if a.notBefore.After(l.clock.Now()) && (next.IsZero() || a.notBefore.Before(next)) {
			next = a.notBefore
		}
	}
	return next
}
