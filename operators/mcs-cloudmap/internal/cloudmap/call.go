package cloudmap

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
)

const callTimeout = 10 * time.Second

type sdkMethod[In, Out any] func(context.Context, *In, ...func(*servicediscovery.Options)) (*Out, error)

// call makes one call within its rate limit and timeout, and classifies its error.
func call[In, Out any](
	ctx context.Context, c *Client, operation string, method sdkMethod[In, Out], in *In,
) (*Out, error) {
	if err := c.limits.acquire(ctx, operation); err != nil {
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
func allPages[Item any](
	ctx context.Context,
	page func(ctx context.Context, token *string) ([]Item, *string, error),
) ([]Item, error) {
	var all []Item
	var token *string
	for {
		items, next, err := page(ctx, token)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if next == nil || *next == "" {
			return all, nil
		}
		// A listing that failed on the rate limit would start again, and a long one would never finish.
		ctx, token = WithWait(ctx), next
	}
}
