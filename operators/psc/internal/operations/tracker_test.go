package operations

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// period is the tracker's, and duration is that of every operation.
const period, duration = time.Minute, 20 * time.Second

var (
	target = model.Ref{Project: "shop", Region: "us-east1", Collection: model.Attachments, Name: "db"}

	errDown      = errors.New("down")
	errRefused   = reconcile.NeedsUser("Refused", "refused")
	errThrottled = reconcile.Wait(7*time.Second, "Throttled", "throttled")
	errRaced     = reconcile.Wait(time.Second, "Raced", "%w", model.ErrRaced)
)

// fixture is a tracker and the cloud behind it, on synctest's clock.
type fixture struct {
	*Tracker
	t    *testing.T
	stop context.CancelFunc
	// woken gets a value at each call of done.
	woken chan struct{}

	lock                  sync.Mutex
	running               map[string]model.Operation
	listErr, awaitErr     error
	starts, lists, awaits int
}

func run(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		lifetime, stop := context.WithCancel(t.Context())
		f := &fixture{t: t, stop: stop, woken: make(chan struct{}, 100), running: map[string]model.Operation{}}
		f.Tracker = NewTracker(lifetime, f, period)
		defer stop()
		test(t, f)
	})
}

// begin starts an operation on the target.
func (f *fixture) begin(name string, result error) model.Operation {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.starts++
	f.running[name] = model.Operation{Name: name, Target: target}
	time.AfterFunc(duration, func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		f.running[name] = model.Operation{Name: name, Target: target, Done: true, Err: result}
	})
	return f.running[name]
}

func (f *fixture) RunningOperations(context.Context) (map[string]model.Operation, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.lists++
	running := maps.Clone(f.running)
	maps.DeleteFunc(running, func(_ string, o model.Operation) bool { return o.Done })
	return running, f.listErr
}

func (f *fixture) AwaitOperation(_ context.Context, name string) (model.Operation, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.awaits++
	return f.running[name], f.awaitErr
}

// accepted returns a change that the cloud takes on, and that ends with that result.
func (f *fixture) accepted(content string, result error) Change {
	return Change{
		ID:            model.ChangeID{Resource: target, Content: content},
		Reason:        model.ReasonCreating,
		Description:   "creating db",
		AppliedDigest: "digest of " + content,
		Start:         func(context.Context) (model.Operation, error) { return f.begin(content, result), nil },
	}
}

// refused returns a change whose request fails.
func (f *fixture) refused(content string, err error) Change {
	change := f.accepted(content, nil)
	change.Start = func(context.Context) (model.Operation, error) {
		f.starts++
		return model.Operation{}, err
	}
	return change
}

func (f *fixture) wake(model.Ref) { f.woken <- struct{}{} }

func (f *fixture) try(changes ...Change) error {
	return f.Start(f.t.Context(), f.wake, changes...)
}

func (f *fixture) busy(ref model.Ref) error { return f.CheckIdle(f.t.Context(), ref, f.wake) }

func (f *fixture) takeDigest() string {
	defer f.ClearLastAppliedDigest(target)
	return f.History(target).LastAppliedDigests[target]
}

// untilWoken returns how long the next call of done took to come.
func (f *fixture) untilWoken() time.Duration {
	began := time.Now()
	<-f.woken
	synctest.Wait()
	return time.Since(began)
}

func checkEqual[T comparable](t *testing.T, want, got T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func checkBetween(t *testing.T, least, most, got time.Duration) {
	t.Helper()
	if got < least || got > most {
		t.Fatalf("took %s, want %s to %s", got, least, most)
	}
}

func checkReason(t *testing.T, class reconcile.Class, reason string, err error) {
	t.Helper()
	if c := reconcile.Classify(err); err == nil || c.Class != class || c.Reason != reason {
		t.Fatalf("got %v (%d, %s), want %d, %s", err, c.Class, c.Reason, class, reason)
	}
}

func TestAWriteIsFollowedInTheBackground(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		checkEqual(t, nil, f.busy(target))
		began := time.Now()
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("a", nil)))
		checkEqual(t, 0, time.Since(began))

		f.Forget(target)
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.busy(target))
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("b", nil)))
		checkEqual(t, nil, f.busy(target.Named("other")))
		checkEqual(t, "", f.takeDigest())

		checkBetween(t, duration, duration+5*time.Second, f.untilWoken())
		checkEqual(t, nil, f.busy(target))
		checkEqual(t, "digest of a", f.takeDigest())
		checkEqual(t, "", f.takeDigest())
		checkEqual(t, 1, f.starts)
		checkEqual(t, 1, f.lists)
		if f.awaits > 12 {
			t.Errorf("%d requests to wait, of a cloud that answers at once", f.awaits)
		}
	})
}

func TestARefusedChangeWaitsAsItsClassSays(t *testing.T) {
	for err, delay := range map[error]time.Duration{
		errRefused: period, errThrottled: 7 * time.Second, errRaced: time.Second,
	} {
		run(t, func(t *testing.T, f *fixture) {
			change := f.refused("a", err)
			checkEqual(t, reconcile.ErrRequeue, f.try(change))
			checkEqual(t, 0, f.untilWoken())
			checkEqual(t, err, f.try(change))
			checkEqual(t, delay, f.untilWoken())
			checkEqual(t, 1, f.starts)
			checkEqual(t, reconcile.ErrRequeue, f.try(change))
			checkEqual(t, 2, f.starts)
		})
	}
}

func TestTransientFailuresBackOffToAboutAPeriod(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for i, delay := 0, 250*time.Millisecond; i < 70; i, delay = i+1, min(2*delay, period) {
			checkEqual(t, reconcile.ErrRequeue, f.try(f.refused("a", errDown)))
			f.untilWoken()
			checkBetween(t, delay*3/4, delay, f.untilWoken())
		}
	})
}

func TestAFailedOperationIsReportedUntilARetrySucceeds(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("a", errRefused)))
		f.untilWoken()
		checkEqual(t, "", f.takeDigest())
		checkEqual(t, errRefused, f.try(f.accepted("a", nil)))
		checkEqual(t, period, f.untilWoken())

		checkEqual(t, errRefused, f.try(f.accepted("a", nil)))
		checkEqual(t, errRefused, f.busy(target))
		f.untilWoken()
		checkEqual(t, "digest of a", f.takeDigest())
	})
}

func TestARefusedChangeBlocksNoOtherChange(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		whole, part := f.refused("whole", errRefused), f.accepted("part", nil)
		checkEqual(t, reconcile.ErrRequeue, f.try(whole, part))
		f.untilWoken()
		checkEqual(t, errRefused, f.try(whole, part))
		f.untilWoken()
		checkEqual(t, "digest of part", f.takeDigest())
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("fixed", nil)))
		checkEqual(t, 3, f.starts)
	})
}

func TestAChangeThatIsAlwaysRacedNeedsTheUser(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		change := f.refused("a", errRaced)
		for _, delay := range []time.Duration{time.Second, time.Second, time.Second, period} {
			checkEqual(t, reconcile.ErrRequeue, f.try(change))
			f.untilWoken()
			checkEqual(t, delay == period, strings.Contains(f.try(change).Error(), "organisation policy"))
			checkEqual(t, delay == period, reconcile.Classify(f.try(change)).Class == reconcile.ClassNeedsUser)
			checkEqual(t, delay, f.untilWoken())
		}
	})
}

func TestAChangeThatDoesNotLastNeedsTheUserUntilTheResourceConverges(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for range 2 {
			for range maxRepeats {
				checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("a", nil)))
				f.untilWoken()
			}
			checkReason(t, reconcile.ClassNeedsUser, model.ReasonNotKept, f.try(f.accepted("a", nil)))
			checkEqual(t, period, f.untilWoken())
			f.Forget(target)
		}
		checkEqual(t, 2*maxRepeats, f.starts)
		checkEqual(t, 0, len(f.resources))
	})
}

func TestAResourceThatNeverConvergesForgetsOldChanges(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for i := range 40 {
			checkEqual(t, reconcile.ErrRequeue, f.try(f.refused(strings.Repeat("a", i), errRefused)))
			f.untilWoken()
			f.untilWoken()
		}
		checkEqual(t, 12, len(f.resources[target].attempts))
	})
}

func TestAnOperationFromBeforeARestartIsAwaited(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.begin("earlier", errRefused)
		byNumber := target
		byNumber.Project = "1234"
		checkReason(t, reconcile.ClassWait, model.ReasonUpdating, f.busy(byNumber))
		checkBetween(t, duration, duration+5*time.Second, f.untilWoken())
		checkEqual(t, nil, f.busy(byNumber))
		checkEqual(t, 1, f.lists)
	})
}

func TestAnOperationThatCannotBeFollowedIsLookedFor(t *testing.T) {
	for what, lose := range map[string]func(*fixture) Change{
		"the reply is lost": func(f *fixture) Change {
			f.begin("a", nil)
			return f.refused("a", errDown)
		},
		"a proxy answers, with Retry-After": func(f *fixture) Change {
			f.begin("a", nil)
			return f.refused("a", reconcile.Wait(time.Minute, "CloudUnavailable", "503"))
		},
		"it may not be awaited": func(f *fixture) Change {
			f.awaitErr = errRefused
			return f.accepted("a", nil)
		},
	} {
		t.Run(what, func(t *testing.T) {
			run(t, func(t *testing.T, f *fixture) {
				checkEqual(t, nil, f.busy(target))
				checkEqual(t, true, f.try(lose(f)) != nil)
				f.untilWoken()
				checkEqual(t, reconcile.ErrRequeue, f.busy(target))
				time.Sleep(time.Second)
				checkReason(t, reconcile.ClassWait, model.ReasonUpdating, f.busy(target))
			})
		})
	}
}

func TestOnlyAListThatIsForbiddenCountsAsEmpty(t *testing.T) {
	for err, want := range map[error]error{
		model.ForbiddenError{Err: errRefused}: nil,
		errRefused:                            model.ReadError{Err: errRefused},
		errDown:                               model.ReadError{Err: errDown},
		errThrottled:                          model.ReadError{Err: errThrottled},
	} {
		run(t, func(t *testing.T, f *fixture) {
			f.listErr = err
			checkEqual(t, want, f.busy(target))
		})
	}
}

func TestFollowingHonoursThrottlingAndEndsWithTheTracker(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.awaitErr = errThrottled
		checkReason(t, reconcile.ClassWait, model.ReasonCreating, f.try(f.accepted("a", nil)))
		time.AfterFunc(period, f.stop)
		checkEqual(t, period, f.untilWoken())
		checkEqual(t, 9, f.awaits)
		checkEqual(t, "", f.takeDigest())
	})
}
