package reconcile

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// CacheLagDelay is the time that a cache gets to catch up after a Conflict or an AlreadyExists.
const CacheLagDelay = 250 * time.Millisecond

const (
	needsUserDelay = time.Minute
	requeueDelay   = 100 * time.Millisecond
)

// Result turns the errors of one reconcile into what controller-runtime expects.
// It returns the transient errors that have no delay, so that they are logged and back-off applies.
// If there are none, it requeues after the shortest delay.
func Result(ctx context.Context, errs ...error) (reconcile.Result, error) {
	var result reconcile.Result
	var failures []error
	for _, err := range errs {
		if err == nil || ctx.Err() != nil {
			continue
		}
		delay := retryDelay(err)
		if delay == 0 {
			failures = append(failures, err)
		} else if result.RequeueAfter == 0 || delay < result.RequeueAfter {
			result.RequeueAfter = delay
		}
	}
	if len(failures) > 0 {
		return reconcile.Result{}, errors.Join(failures...)
	}
	return result, nil
}

// retryDelay returns 0 for an error that is retried with back-off.
func retryDelay(err error) time.Duration {
	switch classified := Classify(err); {
	case classified.After > 0:
		return classified.After
	case errors.Is(err, ErrRequeue):
		return requeueDelay
	case classified.Class == ClassWait:
		return time.Millisecond
	case classified.Class == ClassNeedsUser:
		return wait.Jitter(needsUserDelay, 0.2)
	case IsStale(err):
		return CacheLagDelay
	default:
		return 0
	}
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
