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
	// longestPause is how long a worker may wait for its turn before it is better off requeueing.
	longestPause = 250 * time.Millisecond
	// spareRetries is how many more callers come back in a second than there are turns. One turn, such as a namespace's, may free many.
	spareRetries = 50
	longestRetry = 15 * time.Second
)

// ErrNoTurn means that the call was not made, because of this client's own rate limit.
var ErrNoTurn = errors.New("waiting for a turn to call Cloud Map")

type limits map[string]*limit

// limit is that of one operation.
type limit struct {
	*rate.Limiter

	mu sync.Mutex
	// lastRetry is when the caller that was last refused is to come back.
	lastRetry time.Time
}

func newLimit(perSecond rate.Limit, burst int) *limit {
	return &limit{Limiter: rate.NewLimiter(perSecond, burst)}
}

// retryAfter spreads refused callers out. If each came back every second, a backlog would cost the square of its size.
func (l *limit) retryAfter() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	gap := time.Duration(float64(time.Second) / float64(l.Limit()+spareRetries))
	after := min(max(time.Until(l.lastRetry), 0)+gap, longestRetry)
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
	urgentKey  struct{}
	patientKey struct{}
	routineKey struct{}
)

// Urgent lets calls pass this client's rate limits, so that a burst of exports cannot starve the heartbeat. They still use up its turns.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// Patient makes calls wait for their turn under this client's rate limits, and not fail with an error of class Wait.
func Patient(ctx context.Context) context.Context { return context.WithValue(ctx, patientKey{}, true) }

// Routine is Patient for calls that can wait. They leave half of each limit's burst to the others, which they would otherwise starve.
func Routine(ctx context.Context) context.Context {
	return Patient(context.WithValue(ctx, routineKey{}, true))
}

func (l limits) take(ctx context.Context, operation string) error {
	limit := l[operation]
	for ctx.Value(routineKey{}) != nil && limit.Tokens() < float64(limit.Burst())/2 {
		if err := Sleep(ctx, longestPause/2); err != nil {
			return err
		}
	}
	switch {
	case ctx.Value(urgentKey{}) != nil:
		limit.Reserve()
		return nil
	case ctx.Value(patientKey{}) != nil:
		return Sleep(ctx, limit.Reserve().Delay())
	}
	// Wait takes no turn that comes after the deadline. One that is reserved and then cancelled is lost if another was reserved meanwhile.
	soon, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	if limit.Wait(soon) == nil {
		return nil
	}
	return cmp.Or(ctx.Err(), reconcile.Wait(limit.retryAfter(), ReasonPending, "%w", ErrNoTurn))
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
