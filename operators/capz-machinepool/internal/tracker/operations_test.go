package tracker

import (
	"context"
	"errors"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

const poll = 10 * time.Second

type operation struct {
	after time.Duration
	done  bool
	err   error
	polls int
}

func (o *operation) RetryAfter() time.Duration { return o.after }

func (o *operation) Poll(context.Context) (bool, error) {
	o.polls++
	return o.done, o.err
}

type fixture struct {
	*Operations
	clock *clocktesting.FakeClock
	sent  int
}

func newFixture() *fixture {
	now := clocktesting.NewFakeClock(time.Unix(1000, 0))
	return &fixture{Operations: NewOperations(now, poll, 4*poll), clock: now}
}

func (f *fixture) try(intent string, started model.Operation, sendErr error) (bool, error) {
	return f.Try(context.Background(), Write{Job: "job", Intent: intent, Reason: "Writing", Send: func(context.Context) (model.Operation, error) {
		f.sent++
		return started, sendErr
	}})
}

func TestAnOperationIsPolledNoEarlierThanAzureSaid(t *testing.T) {
	f, op := newFixture(), &operation{after: 37 * time.Second}
	if changed, err := f.try("a", op, nil); !changed || reconcile.Classify(err).Reason != "Writing" {
		t.Fatalf("got %v, %v", changed, err)
	}
	if f.clock.Step(36 * time.Second); f.Poll(t.Context()) || op.polls != 0 {
		t.Fatal("polled early")
	}
	op.after, op.err = 0, reconcile.Wait(time.Minute, "Throttled", "later")
	if f.clock.Step(time.Second); f.Poll(t.Context()) || op.polls != 1 || f.Next().Sub(f.clock.Now()) != time.Minute {
		t.Fatalf("%d polls, and the next at %v", op.polls, f.Next())
	}
	op.done, op.err = true, errors.New("no capacity")
	if f.clock.Step(time.Minute); !f.Poll(t.Context()) || f.Running() != nil || !errors.Is(f.Failure("job"), op.err) {
		t.Errorf("running %v, failure %v", f.Running(), f.Failure("job"))
	}
}

func TestAnUnreadableOperationIsGivenUpWithoutBlame(t *testing.T) {
	f, op := newFixture(), &operation{err: errors.New("not found")}
	_, _ = f.try("a", op, nil)
	for range 2 * maxFailedPolls {
		f.clock.Step(poll)
		f.Poll(t.Context())
	}
	if op.polls != maxFailedPolls || f.Failure("job") != nil {
		t.Errorf("%d polls, failure %v", op.polls, f.Failure("job"))
	}
}

func TestRepeatsBackOff(t *testing.T) {
	for name, sendErr := range map[string]error{"refused": reconcile.NeedsUser("Quota", "no"), "without effect": nil} {
		t.Run(name, func(t *testing.T) {
			f := newFixture()
			for _, least := range []time.Duration{poll, 2 * poll, 4 * poll, 4 * poll} {
				before := f.sent
				_, _ = f.try("a", nil, sendErr)
				if _, err := f.try("a", nil, sendErr); f.sent != before+1 || err == nil {
					t.Fatalf("sent %d more, and said %v", f.sent-before, err)
				}
				delay := f.Next().Sub(f.clock.Now())
				if f.clock.Step(delay); delay < least || delay > least*6/5 {
					t.Fatalf("waits %v, want about %v", delay, least)
				}
			}
			_, _ = f.try("a", nil, sendErr)
			_, _ = f.try("b", nil, sendErr)
			f.Done("job")
			if _, _ = f.try("b", nil, sendErr); f.sent != 7 {
				t.Errorf("a new intent, and a job that was done, must go at once: sent %d", f.sent)
			}
		})
	}
}

func TestABusyResourceIsAskedLessAndLess(t *testing.T) {
	f := newFixture()
	for _, want := range []time.Duration{poll / 4, poll / 2, poll} {
		_, _ = f.try("a", nil, reconcile.Wait(0, "Busy", "later"))
		if got := f.Next().Sub(f.clock.Now()); got != want {
			t.Fatalf("waits %v, want %v", got, want)
		}
		f.clock.Step(want)
	}
}

func TestALostReplyMayHaveChangedSomething(t *testing.T) {
	for err, want := range map[error]bool{
		errors.New("connection reset"): true, reconcile.NeedsUser("Refused", "no"): false, reconcile.Wait(poll, "Throttled", "%w", model.ErrThrottled): false,
	} {
		if changed, _ := newFixture().try("a", nil, err); changed != want {
			t.Errorf("%v: got %v", err, changed)
		}
	}
}
