package cloudmap

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/microoperators/microoperators/common/reconcile"
)

const (
	// maxWait is how long a worker waits for the rate limit. For a longer wait, it requeues.
	maxWait = 250 * time.Millisecond
	// extraRetries is how many more callers retry each second than the limit admits. One admitted call, such as the
	// creation of a namespace, may unblock many.
	extraRetries  = 50
	maxRetryDelay = 15 * time.Second
)

// ErrRateLimited means that the call was not made, because of this client's own rate limit.
var ErrRateLimited = errors.New("waiting for the rate limit on Cloud Map calls")

type limits map[string]*limit

// limit is the rate limit of one API action.
type limit struct {
	*rate.Limiter

	mu sync.Mutex
	// lastRetry is when the caller that was last rejected will retry.
	lastRetry time.Time
}

func newLimit(perSecond rate.Limit, burst int) *limit {
	return &limit{Limiter: rate.NewLimiter(perSecond, burst)}
}

// retryAfter spreads rejected callers out. If each retried every second, a backlog would cost the square of its size.
func (l *limit) retryAfter() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	gap := time.Duration(float64(time.Second) / float64(l.Limit()+extraRetries))
	after := min(max(time.Until(l.lastRetry), 0)+gap, maxRetryDelay)
	l.lastRetry = time.Now().Add(after)
	return max(after, wait.Jitter(time.Second, 1))
}

// newLimits follows the AWS controller's limits where it has one, because AWS publishes no rates for these calls.
func newLimits() limits {
	return limits{
		"ListNamespaces":      newLimit(0.5, 5),
		"CreateHttpNamespace": newLimit(0.5, 5),
		"DeleteNamespace":     newLimit(0.5, 5),
		"GetNamespace":        newLimit(5, 50),
		"ListServices":        newLimit(2, 10),
		"CreateService":       newLimit(5, 50),
		"DeleteService":       newLimit(5, 50),
		"GetService":          newLimit(5, 50),
		"ListInstances":       newLimit(20, 50),
		"RegisterInstance":    newLimit(50, 100),
		"DeregisterInstance":  newLimit(50, 100),
		"GetOperation":        newLimit(100, 200),
		"DiscoverInstances":   newLimit(500, 1000),
	}
}

type (
	priorityKey    struct{}
	waitKey        struct{}
	lowPriorityKey struct{}
)

// WithPriority exempts calls from this client's rate limits, so that a burst of exports cannot starve the heartbeat.
// The calls still use up tokens.
func WithPriority(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, true)
}

// WithWait makes calls wait for this client's rate limits instead of failing with ErrRateLimited.
func WithWait(ctx context.Context) context.Context { return context.WithValue(ctx, waitKey{}, true) }

// WithLowPriority is WithWait for background calls. They leave half of each limit's burst to other calls.
func WithLowPriority(ctx context.Context) context.Context {
	return WithWait(context.WithValue(ctx, lowPriorityKey{}, true))
}

func (l limits) acquire(ctx context.Context, operation string) error {
	limit := l[operation]
	for ctx.Value(lowPriorityKey{}) != nil && limit.Tokens() < float64(limit.Burst())/2 {
		if err := Sleep(ctx, maxWait/2); err != nil {
			return err
		}
	}
	switch {
	case ctx.Value(priorityKey{}) != nil:
		limit.Reserve()
		return nil
	case ctx.Value(waitKey{}) != nil:
		return Sleep(ctx, limit.Reserve().Delay())
	}
	// Wait takes no token that comes after the deadline. Reserve and Cancel would lose the token if another call had
	// reserved one meanwhile.
	soon, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if limit.Wait(soon) == nil {
		return nil
	}
	return cmp.Or(ctx.Err(), reconcile.Wait(limit.retryAfter(), ReasonPending, "%w", ErrRateLimited))
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
