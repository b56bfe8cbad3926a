package reconcile

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	userRecheck = time.Minute
	cacheLag    = 250 * time.Millisecond
)

// Result turns the outcomes of a pass's steps into what Reconcile returns.
// A transient error wins, so that back-off applies; otherwise the earliest delay does.
func Result(ctx context.Context, errs ...error) (reconcile.Result, error) {
	var result reconcile.Result
	for _, err := range errs {
		if err == nil || ctx.Err() != nil {
			continue
		}
		var after time.Duration
		switch classified := Classify(err); {
		case classified.Class == ClassWait:
			after = max(classified.After, time.Millisecond)
		case classified.Class == ClassNeedsUser:
			log.FromContext(ctx).V(1).Info("Waiting for the user", "reason", classified.Reason, "message", err.Error())
			after = wait.Jitter(userRecheck, 0.2)
		case IsStale(err):
			after = cacheLag
		default:
			return reconcile.Result{}, err
		}
		if result.RequeueAfter == 0 || after < result.RequeueAfter {
			result.RequeueAfter = after
		}
	}
	return result, nil
}

// IsStale reports whether a write failed only because the cache was behind, which is not worth a log line or a condition.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// Backoff returns a controller's rate limiter: 100 ms doubling to limit, plus up to a quarter more,
// so that objects which failed together do not retry together.
func Backoff(limit time.Duration) workqueue.TypedRateLimiter[reconcile.Request] {
	return jittered{workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, limit)}
}

type jittered struct {
	workqueue.TypedRateLimiter[reconcile.Request]
}

func (j jittered) When(request reconcile.Request) time.Duration {
	return wait.Jitter(j.TypedRateLimiter.When(request), 0.25)
}
