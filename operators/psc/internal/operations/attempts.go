package operations

import (
	"errors"
	"maps"
	"time"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// maxRepeats is how often a change may be raced, or reverted, before that is reported to the user.
const maxRepeats = 4

// attempts is the history of one change, until its resource converges.
type attempts struct {
	backoff   backoff.Attempts
	successes int
}

// record counts an attempt that has ended with err, and returns how long the same change must now wait.
func (a *attempts) record(change Change, err error, period time.Duration) time.Duration {
	switch {
	case err == nil:
		a.successes++
		a.backoff = backoff.Attempts{RetryAt: time.Now()}
		if a.successes < maxRepeats {
			return 0
		}
		err = reconcile.NeedsUser(model.ReasonNotKept,
			"%s succeeds, but does not last; look for another tool that manages it", change.Description)
	case errors.Is(err, model.ErrRaced) && a.backoff.Count+1 >= maxRepeats:
		err = reconcile.NeedsUser(reconcile.Classify(err).Reason,
			"%w; it does so after fresh reads too, so look for an organisation policy that forbids this", err)
	}
	return a.backoff.Record(backoff.Policy{Initial: 250 * time.Millisecond, Max: period, NeedsUser: period}, err)
}

// recordResult notes what the end of a change says about its resource.
func (r *resource) recordResult(change Change, err error) {
	switch {
	case err == nil:
		r.lastAppliedDigest = change.AppliedDigest
	case reconcile.Classify(err).Class != reconcile.ClassNeedsUser:
		r.uncertainSince = time.Now()
	}
}

// dropOldAttempts bounds the history of a resource that never converges.
func (r *resource) dropOldAttempts(period time.Duration) {
	maps.DeleteFunc(r.attempts, func(_ model.ChangeID, a *attempts) bool {
		return time.Since(a.backoff.RetryAt) > max(2*period, 10*time.Minute)
	})
}
