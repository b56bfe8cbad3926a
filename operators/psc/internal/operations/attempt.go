package operations

import (
	"errors"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// ReasonNotKept is that of a change which succeeds again and again, and is still needed.
const ReasonNotKept = "NotKept"

// patience is how often a change is raced, or undone, before that is taken to be no accident.
const patience = 4

// attempt is the history of one change, until its resource settles.
type attempt struct {
	successes, failures int
	failure             error
	retry               time.Time
}

// end records an outcome, and returns how long the same change must now wait.
func (a *attempt) end(change Change, err error, period time.Duration) (delay time.Duration) {
	if err == nil {
		a.successes, a.failures = a.successes+1, 0
	} else {
		a.failures++
	}
	classified := reconcile.Classify(err)
	switch a.failure = err; {
	case err == nil && a.successes >= patience:
		a.failure, delay = reconcile.NeedsUser(ReasonNotKept, "%s succeeds, but does not last; look for another tool that manages it", change.Summary), period
	case err == nil:
	case errors.Is(err, model.ErrRaced) && a.failures >= patience:
		a.failure, delay = reconcile.NeedsUser(classified.Reason, "%w; it does so after fresh reads too, so look for an organisation policy that forbids this", err), period
	case classified.Class == reconcile.ClassNeedsUser:
		delay = period
	case classified.Class == reconcile.ClassWait:
		delay = classified.After
	default:
		delay = wait.Jitter(min(100*time.Millisecond<<min(a.failures, 20), period), 0.25)
	}
	a.retry = time.Now().Add(delay)
	return delay
}

// dropOldAttempts keeps a resource that never settles from collecting every change that was ever asked of it.
func (r *resource) dropOldAttempts(period time.Duration) {
	maps.DeleteFunc(r.attempts, func(_ string, a *attempt) bool { return time.Since(a.retry) > max(2*period, 10*time.Minute) })
}
