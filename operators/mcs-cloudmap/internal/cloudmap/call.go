package cloudmap

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/microoperators/microoperators/common/reconcile"
)

const (
	callTimeout = 10 * time.Second
	// longestPause is how long a worker may wait for its turn before it is better off requeueing.
	longestPause = 250 * time.Millisecond
)

// ErrNoTurn means that the call was not made, because of this client's own rate limit.
var ErrNoTurn = errors.New("waiting for a turn to call Cloud Map")

type limits map[string]*rate.Limiter

// newLimits follows the AWS controller's limits where it has one, because AWS publishes no rates for these calls.
func newLimits() limits {
	return limits{
		"ListNamespaces":      rate.NewLimiter(0.5, 5),
		"CreateHttpNamespace": rate.NewLimiter(0.5, 5),
		"DeleteNamespace":     rate.NewLimiter(0.5, 5),
		"GetNamespace":        rate.NewLimiter(5, 50),
		"ListServices":        rate.NewLimiter(2, 10),
		"CreateService":       rate.NewLimiter(5, 50),
		"DeleteService":       rate.NewLimiter(5, 50),
		"GetService":          rate.NewLimiter(5, 50),
		"ListInstances":       rate.NewLimiter(20, 50),
		"RegisterInstance":    rate.NewLimiter(50, 100),
		"DeregisterInstance":  rate.NewLimiter(50, 100),
		"GetOperation":        rate.NewLimiter(100, 200),
		"DiscoverInstances":   rate.NewLimiter(500, 1000),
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
	return cmp.Or(ctx.Err(), reconcile.Wait(wait.Jitter(time.Second, 1), ReasonPending, "%w", ErrNoTurn))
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

type sdkMethod[In, Out any] func(context.Context, *In, ...func(*servicediscovery.Options)) (*Out, error)

// call makes one call within its rate limit and timeout, and classifies its error.
func call[In, Out any](ctx context.Context, c *Client, operation string, method sdkMethod[In, Out], in *In) (*Out, error) {
	if err := c.limits.take(ctx, operation); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := method(ctx, in)
	if err != nil {
		return nil, classify(operation, err)
	}
	return out, nil
}

// allPages returns every item or an error, never a part. An empty page is not the end.
func allPages[Item any](ctx context.Context, page func(ctx context.Context, token *string) ([]Item, *string, error)) ([]Item, error) {
	var all []Item
	var token *string
	for {
		items, next, err := page(ctx, token)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); next == nil || *next == "" {
			return all, nil
		}
		// A listing that gave up its turn would start again, and a long one would never finish.
		ctx, token = Patient(ctx), next
	}
}
