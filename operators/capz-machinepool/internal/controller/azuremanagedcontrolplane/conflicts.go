package azuremanagedcontrolplane

import (
	"cmp"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

// maxCacheLag is how long a pool's conflicts count as cache lag.
const maxCacheLag = 5 * time.Second

// poolConflicts says since when each pool has met a conflict in every reconcile, by the object's name.
// The loop does the same for the control plane, but it does not write the pools' conditions.
type poolConflicts map[string]time.Time

// next returns the conflicts after a reconcile with these results.
func (c poolConflicts) next(results map[string]poolResult) poolConflicts {
	next := poolConflicts{}
	for name, pool := range results {
		if reconcile.IsStale(pool.err) {
			next[name] = cmp.Or(c[name], time.Now())
		}
	}
	return next
}

// escalate turns a conflict that has gone on for too long into a transient error, which the pool's status shows.
func (c poolConflicts) escalate(name string, err error) error {
	since, found := c[name]
	if !found || time.Since(since) < maxCacheLag {
		return err
	}
	return reconcile.Transient(reconcile.ReasonFailed, "%w", err)
}
