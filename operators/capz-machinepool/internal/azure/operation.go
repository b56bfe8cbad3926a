package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// begin sends a long-running write. It returns no operation for one that is over at once.
func begin[T any](ctx context.Context, doing string, send func(context.Context) (*runtime.Poller[T], error)) (model.Operation, error) {
	var reply *http.Response
	poller, err := send(policy.WithCaptureResponse(ctx, &reply))
	if err == nil && poller.Done() && stateOf(reply).Broken() {
		_, err = poller.Result(ctx)
	}
	if err != nil || poller.Done() {
		return nil, classify(doing, err)
	}
	return &operation[T]{doing: doing, poller: poller, retryAfter: retryAfter(reply)}, nil
}

// stateOf returns that of the operation or the resource in a reply, or "".
func stateOf(reply *http.Response) model.State {
	var body struct {
		Status     model.State
		Properties struct{ ProvisioningState model.State }
	}
	payload, _ := runtime.Payload(reply)
	_ = json.Unmarshal(payload, &body)
	return cmp.Or(body.Status, body.Properties.ProvisioningState)
}

type operation[T any] struct {
	doing      string
	poller     *runtime.Poller[T]
	retryAfter time.Duration
}

func (o *operation[T]) RetryAfter() time.Duration { return o.retryAfter }

func (o *operation[T]) Poll(ctx context.Context) (bool, error) {
	reply, err := o.poller.Poll(ctx) //nolint:bodyclose // The SDK has read and closed it.
	if err != nil {
		return false, classify(o.doing, err)
	}
	o.retryAfter = retryAfter(reply)
	if !o.poller.Done() {
		return false, nil
	}
	// After a success, Result would read the resource, which the next pass does anyway.
	if stateOf(reply) == model.Succeeded {
		return true, nil
	}
	_, err = o.poller.Result(ctx)
	return true, classify(o.doing, err)
}

// together is several operations that end as one.
type together struct {
	running []model.Operation
	failure error
}

func (t *together) RetryAfter() (longest time.Duration) {
	for _, o := range t.running {
		longest = max(longest, o.RetryAfter())
	}
	return longest
}

func (t *together) Poll(ctx context.Context) (bool, error) {
	var unanswered error
	t.running = slices.DeleteFunc(t.running, func(o model.Operation) bool {
		done, err := o.Poll(ctx)
		if done {
			t.failure = errors.Join(t.failure, err)
		} else if err != nil {
			unanswered = err
		}
		return done
	})
	if len(t.running) > 0 {
		return false, unanswered
	}
	return true, t.failure
}

// all follows a list to its end, and returns nothing unless it gets there.
func all[Page, Item any](ctx context.Context, pager *runtime.Pager[Page], items func(Page) []Item) ([]Item, error) {
	var found []Item
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, items(page)...)
	}
	return found, nil
}
