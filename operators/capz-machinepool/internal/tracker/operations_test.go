package tracker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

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
	sent int
}

// withFixture runs a test on a fake clock, which time.Sleep advances.
func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, &fixture{Operations: NewOperations(poll, 4*poll)}) })
}

func (f *fixture) try(intent string, started model.Operation, sendErr error) (bool, error) {
	send := func(context.Context) (model.Operation, error) {
		f.sent++
		return started, sendErr
	}
	return f.Try(context.Background(), Write{Job: "job", Intent: intent, Reason: "Writing", Send: send})
}

// awaitBackoff checks that the next attempt is due after the delay, less the jitter, and advances the clock to then.
func (f *fixture) awaitBackoff(t *testing.T, want time.Duration) {
	t.Helper()
	delay := time.Until(f.Next())
	if delay < want*3/4 || delay > want {
		t.Fatalf("waits %v, want about %v", delay, want)
	}
	time.Sleep(delay)
}

func TestAnOperationIsPolledNoEarlierThanAzureSaid(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		op := &operation{after: 37 * time.Second}
		changed, err := f.try("a", op, nil)
		if !changed || reconcile.Classify(err).Reason != "Writing" {
			t.Fatalf("got %v, %v", changed, err)
		}
		time.Sleep(36 * time.Second)
		if f.Poll(t.Context()) || op.polls != 0 {
			t.Fatal("polled early")
		}
		op.after, op.err = 0, reconcile.Wait(time.Minute, "Throttled", "later")
		time.Sleep(time.Second)
		if f.Poll(t.Context()) || op.polls != 1 || time.Until(f.Next()) != time.Minute {
			t.Fatalf("%d polls, and the next at %v", op.polls, f.Next())
		}
		op.done, op.err = true, errors.New("no capacity")
		time.Sleep(time.Minute)
		if !f.Poll(t.Context()) || f.Running() != nil || !errors.Is(f.Failure("job"), op.err) {
			t.Errorf("running %v, failure %v", f.Running(), f.Failure("job"))
		}
	})
}

func TestAnUnreadableOperationIsGivenUpWithNoFailure(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		op := &operation{err: errors.New("not found")}
		_, _ = f.try("a", op, nil)
		for range 2 * maxFailedPolls {
			time.Sleep(poll)
			f.Poll(t.Context())
		}
		if op.polls != maxFailedPolls || f.Failure("job") != nil {
			t.Errorf("%d polls, failure %v", op.polls, f.Failure("job"))
		}
	})
}

func TestRepeatsBackOff(t *testing.T) {
	for name, sendErr := range map[string]error{"refused": reconcile.NeedsUser("Quota", "no"), "without effect": nil} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				for _, delay := range []time.Duration{poll, 2 * poll, 4 * poll, 4 * poll} {
					before := f.sent
					_, _ = f.try("a", nil, sendErr)
					_, err := f.try("a", nil, sendErr)
					if f.sent != before+1 || err == nil {
						t.Fatalf("sent %d more, and said %v", f.sent-before, err)
					}
					f.awaitBackoff(t, delay)
				}
				_, _ = f.try("a", nil, sendErr)
				_, _ = f.try("b", nil, sendErr)
				f.Done("job")
				_, _ = f.try("b", nil, sendErr)
				if f.sent != 7 {
					t.Errorf("a new intent, and a job that was done, must be sent at once: sent %d", f.sent)
				}
			})
		})
	}
}

func TestABusyResourceIsAskedLessAndLess(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		for _, delay := range []time.Duration{poll / 4, poll / 2, poll} {
			_, _ = f.try("a", nil, reconcile.Wait(0, "Busy", "later"))
			f.awaitBackoff(t, delay)
		}
		_, _ = f.try("a", nil, reconcile.Wait(time.Second, "Throttled", "later"))
		if delay := time.Until(f.Next()); delay != time.Second {
			t.Errorf("waits %v, want the second that Azure asked for", delay)
		}
	})
}

func TestALostReplyMayHaveChangedSomething(t *testing.T) {
	for sendErr, want := range map[error]bool{
		errors.New("connection reset"):                              true,
		reconcile.NeedsUser("Refused", "no"):                        false,
		reconcile.Wait(poll, "Throttled", "%w", model.ErrThrottled): false,
	} {
		withFixture(t, func(t *testing.T, f *fixture) {
			changed, _ := f.try("a", nil, sendErr)
			if changed != want {
				t.Errorf("%v: got %v", sendErr, changed)
			}
		})
	}
}
