package publish

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

var (
	errDown      = errors.New("no answer")
	errThrottled = reconcile.Wait(time.Second, cloudmap.ReasonThrottled, "rate exceeded")
	errDenied    = reconcile.NeedsUser(cloudmap.ReasonAccessDenied, "access denied")
)

func TestAWriteWhoseReplyWasLostIsUndoneWhenNoLongerWanted(t *testing.T) {
	for call, passing := range map[string]model.Instances{"+b": wish("a", "b"), "-a": wish()} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.converge(wish("a"))
			r.cloud.fault = failOnce(call, errReplyLost)
			if err := r.sync(passing).Err; !errors.Is(err, errReplyLost) {
				t.Fatalf("%s: got %v", call, err)
			}
			r.converge(wish("a"))
		})
	}
}

func TestAnOperationFromBeforeARestartIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish())
		r.sync(wish("a"))
		r.restart()
		if err := r.sync(wish("a")).Err; !errors.Is(err, cloudmap.ErrBusy) {
			t.Fatalf("got %v", err)
		}
		// The instance has never been listed or confirmed, and must still go.
		r.converge(wish())
	})
}

func TestADeletedServiceIsFilledAgainAnchorFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish("a"))
		r.cloud.instances, r.cloud.fault = othersInstances(), failOnce("+b", cloudmap.ErrGone)
		checkEqual(t, reconcile.ClassWait, reconcile.Classify(r.sync(wish("a", "b")).Err).Class)
		r.converge(wish("a", "b"))
		checkEqual(t, false, r.cloud.unanchored)
	})
}

func TestAFailedReadIsNotTakenForAnEmptyService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish("a"))
		r.restart()
		r.takeCalls()
		r.cloud.fault = failAlways("list", errDown)
		for _, wanted := range []model.Instances{nil, wish("a")} {
			progress := r.sync(wanted)
			if !errors.Is(progress.Err, errDown) {
				t.Errorf("got %v", progress.Err)
			}
			time.Sleep(progress.Again)
		}
		checkEqual(t, []string{"list", "list"}, r.takeCalls())
	})
}

func TestALastingFaultIsReportedAndRetriedSlowly(t *testing.T) {
	const outage = 10 * time.Minute
	for name, test := range map[string]struct {
		call     string
		err      error
		maxCalls int
	}{
		"no answer":        {"+", errDown, 40},
		"throttled":        {"+", errThrottled, 40},
		"denied":           {"+", errDenied, 30},
		"failed operation": {"+", errOperationFailed, 120},
		"busy":             {"+", cloudmap.ErrBusy, 800},
		"failed read":      {"list", errDown, 40},
		"failed poll":      {"poll", errDown, 140},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				r.cloud.fault = failAlways(test.call, test.err)
				if err := r.pursue(wish("a"), outage).Err; !errors.Is(err, test.err) {
					t.Errorf("got %v", err)
				}
				if calls := len(r.cloud.calls); calls > test.maxCalls {
					t.Errorf("%d calls in %s, want at most %d", calls, outage, test.maxCalls)
				}
				r.cloud.fault = nil
				r.converge(wish("a"))
			})
		})
	}
}

func TestARefusedInstanceIsReportedAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.cloud.fault = func(call string) error {
			return map[string]error{"+p": errThrottled, "+q": errDenied, "+r": errDown}[call]
		}
		progress := r.pursue(wish("p", "q", "r", "s"), time.Minute)
		if !errors.Is(progress.Err, errDenied) || progress.Behind < 55*time.Second || r.cloud.instances["s"] == nil {
			t.Errorf("progress = %+v, instances = %v", progress, r.cloud.instances)
		}
	})
}

func drawWish(t *rapid.T) model.Instances {
	if rapid.IntRange(0, 4).Draw(t, "kind") == 0 {
		return nil
	}
	wanted := wish()
	for id, ready := range rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.Bool()).Draw(t, "endpoints") {
		wanted[id] = endpoint(ready)
	}
	return wanted
}

// randomFaults gives each kind of call a sequence of its own, so that the order of parallel calls cannot change a run.
func randomFaults(seed uint64) func(string) error {
	sources := map[string]*rand.Rand{}
	faults := []error{nil, nil, nil, nil, nil, errDown, errThrottled, errDenied, errReplyLost, errOperationFailed, cloudmap.ErrBusy}
	return func(call string) error {
		if sources[call] == nil {
			sources[call] = rand.New(rand.NewPCG(seed, uint64(call[0])<<8|uint64(call[len(call)-1])))
		}
		return faults[sources[call].IntN(len(faults))]
	}
}

func TestTheLedgerConvergesUnderFaultsAndChangingWishes(t *testing.T) {
	spans := rapid.SampledFrom([]time.Duration{0, 100 * time.Millisecond, 450 * time.Millisecond, 2 * time.Second, time.Minute})
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t)
			r.cloud.fault = randomFaults(rapid.Uint64().Draw(t, "faults"))
			for range rapid.IntRange(1, 12).Draw(t, "wishes") {
				if rapid.Bool().Draw(t, "doubt") {
					r.ledger.Doubt(time.Now())
				}
				r.pursue(drawWish(t), spans.Draw(t, "span"))
			}
			r.cloud.fault = nil
			last := drawWish(t)
			r.converge(last)
			for id := range othersInstances() {
				checkEqual(t, false, slices.Contains(r.cloud.calls, "+"+id) || slices.Contains(r.cloud.calls, "-"+id))
			}
			r.takeCalls()
			r.converge(last)
			checkEqual(t, nil, r.cloud.calls)
		})
	})
}

func TestEndpointsWaitForAnAnchorThatIsBeingRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish())
		r.sync(nil)
		r.converge(wish("a"))
		checkEqual(t, false, r.cloud.unanchored)
	})
}

func TestARefusedAnchorDoesNotKeepAnAdoptedEndpointReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, wanted := newRig(t), wish()
		r.cloud.instances["a"], wanted["a"] = endpoint(true), endpoint(false)
		r.cloud.fault = failAlways("+anchor", errDenied)
		r.pursue(wanted, 10*time.Minute)
		checkEqual(t, false, record.IsReady(r.cloud.instances["a"]))
	})
}

func TestAFailingRecheckDoesNotHoldUpWritesAndIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish("a"))
		r.cloud.fault = failAlways("list", errDenied)
		r.ledger.Doubt(time.Now())
		progress := r.pursue(wish("b"), 5*time.Minute)
		checkEqual(t, []bool{false, true}, []bool{r.cloud.instances["a"] != nil, r.cloud.instances["b"] != nil})
		checkEqual(t, []bool{true, true}, []bool{errors.Is(progress.Err, errDenied), progress.Behind > time.Minute})
	})
}
