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

// write is one long-running write. The SDK's poller hides the first reply, which has the state and Retry-After.
type write struct {
	// action says what is being done, as in "deleting the scale set a/b".
	action string
	reply  *http.Response
}

// newWrite returns a write, and the context to send it with.
func newWrite(ctx context.Context, action string) (context.Context, *write) {
	w := &write{action: action}
	return policy.WithCaptureResponse(ctx, &w.reply), w
}

// track turns the result of an SDK's Begin method into an operation. It returns none if the write finished at once.
func track[T any](ctx context.Context, w *write, poller *runtime.Poller[T], err error) (model.Operation, error) {
	if err == nil && poller.Done() && stateOf(w.reply).Broken() {
		_, err = poller.Result(ctx)
	}
	if err != nil || poller.Done() {
		return nil, classify(w.action, err)
	}
	return &operation[T]{action: w.action, poller: poller, retryAfter: retryAfter(w.reply)}, nil
}

// stateOf returns the state of the operation or the resource in a reply, or "".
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
	action     string
	poller     *runtime.Poller[T]
	retryAfter time.Duration
}

func (o *operation[T]) RetryAfter() time.Duration { return o.retryAfter }

func (o *operation[T]) Poll(ctx context.Context) (bool, error) {
	reply, err := o.poller.Poll(ctx) //nolint:bodyclose // The SDK has read and closed it.
	if err != nil {
		return false, classify(o.action, err)
	}
	o.retryAfter = retryAfter(reply)
	if !o.poller.Done() {
		return false, nil
	}
	// After a success, Result would read the resource, which the next reconcile does anyway.
	if stateOf(reply) == model.Succeeded {
		return true, nil
	}
	_, err = o.poller.Result(ctx)
	return true, classify(o.action, err)
}

// batchOperation tracks several operations as one, which ends when all of them have.
type batchOperation struct {
	running []model.Operation
	failure error
}

func (t *batchOperation) RetryAfter() (longest time.Duration) {
	for _, o := range t.running {
		longest = max(longest, o.RetryAfter())
	}
	return longest
}

func (t *batchOperation) Poll(ctx context.Context) (bool, error) {
	var pollErr error
	t.running = slices.DeleteFunc(t.running, func(o model.Operation) bool {
		done, err := o.Poll(ctx)
		if done {
			t.failure = errors.Join(t.failure, err)
		} else if err != nil {
			pollErr = err
		}
		return done
	})
	if len(t.running) > 0 {
		return false, pollErr
	}
	return true, t.failure
}

// listAll returns the items of every page. If any page fails it returns none, so a partial list is never used.
func listAll[Page, Item any](ctx context.Context, pager *runtime.Pager[Page], items func(Page) []Item) ([]Item, error) {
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
