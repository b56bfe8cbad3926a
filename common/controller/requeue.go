package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
)

// Conflicts count as cache lag until they have ended this many reconciles in a row, over at least this long.
// The time limit is there because a burst of events can cause several reconciles before the cache catches up.
const (
	maxCacheLagCount    = 5
	maxCacheLagDuration = 5 * time.Second
)

// cacheLag tracks the reconciles in a row that met a Conflict or AlreadyExists.
type cacheLag struct {
	count int
	since time.Time
	// seen is true if the current reconcile has met one.
	seen bool
}

// escalate turns a conflict into an ordinary transient error if conflicts have gone on for too long.
func (c *cacheLag) escalate(err error) error {
	if !reconcile.IsStale(err) {
		return err
	}
	c.seen = true
	if c.count < maxCacheLagCount || time.Since(c.since) < maxCacheLagDuration {
		return err
	}
	return reconcile.Transient(reconcile.ReasonFailed, "%w", err)
}

// endReconcile counts the current reconcile, or resets the count if it met no conflict.
func (c *cacheLag) endReconcile() {
	switch {
	case !c.seen:
		*c = cacheLag{}
	case c.count == 0:
		*c = cacheLag{count: 1, since: time.Now()}
	default:
		*c = cacheLag{count: c.count + 1, since: c.since}
	}
}

// requeue logs the errors, and turns them and the timer into controller-runtime's result.
func (l *Loop[T]) requeue(ctx context.Context, scope *Scope[T]) (ctrl.Result, error) {
	lag := &scope.history.cacheLag
	lag.endReconcile()
	scope.history.logErrors(ctx, scope.errs)

	retries := slices.Clone(scope.errs)
	for i, err := range retries {
		if delay := l.defaultDelay(err, lag); delay > 0 {
			retries[i] = reconcile.RetryAfter(delay, err)
		}
	}
	if !scope.requeueAt.IsZero() {
		retries = append(retries, reconcile.Wait(time.Until(scope.requeueAt), "", "timer"))
	}
	return reconcile.Result(ctx, retries...)
}

// defaultDelay returns the loop's delay for an error that gives none, or 0 to leave the choice to reconcile.Result.
func (l *Loop[T]) defaultDelay(err error, lag *cacheLag) time.Duration {
	classified := reconcile.Classify(err)
	switch {
	case classified.After > 0:
		return 0
	case reconcile.IsStale(err):
		// This doubles the delay with each retry.
		return min(max(time.Since(lag.since), reconcile.CacheLagDelay), maxCacheLagDuration)
	case classified.Class == reconcile.ClassWait:
		return l.Timing.Wait
	case classified.Class == reconcile.ClassNeedsUser:
		return l.Timing.NeedsUser
	default:
		return 0
	}
}

// logErrors logs every error that controller-runtime will not. An error that repeats is logged again only at level 1.
func (h *history) logErrors(ctx context.Context, errs []error) {
	logger := log.FromContext(ctx)
	reasons := sets.New[string]()
	for _, err := range errs {
		classified := reconcile.Classify(err)
		switch {
		case classified.Class == reconcile.ClassWait || reconcile.IsInconclusive(err):
			logger.V(1).Info("Waiting", "reason", classified.Reason, "message", err.Error())
		case classified.Class == reconcile.ClassTransient && classified.After == 0:
			// The loop returns this error, and controller-runtime logs it.
		default:
			level := 0
			if h.loggedReasons.Has(classified.Reason) {
				level = 1
			}
			logger.V(level).Info("Cannot reconcile", "reason", classified.Reason, "message", err.Error())
			reasons.Insert(classified.Reason)
		}
	}
	h.loggedReasons = reasons
}
