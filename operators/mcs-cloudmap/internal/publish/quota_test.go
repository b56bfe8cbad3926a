package publish

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
)

var errFull = reconcile.NeedsUser(cloudmap.ReasonQuotaExceeded, "the namespace is full")

func TestAQuotaErrorHoldsBackEveryNewInstanceUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith())
		h.takeCalls()
		wanted := wantedWith()
		for i := range 3 * maxBatch {
			wanted[fmt.Sprint("unready-", i)] = endpoint(false)
		}
		h.cloud.inject = failAlways("+", errFull)
		progress := h.syncUntil(wanted, maxBackoff/2)
		checkEqual(t, cloudmap.ReasonQuotaExceeded, reconcile.Classify(progress.Err).Reason)
		checkEqual(t, maxBatch, len(h.takeCalls()))

		wanted["z-ready"] = endpoint(true)
		h.cloud.inject = nil
		h.syncer.RetryQuota()
		h.sync(wanted)
		checkEqual(t, true, slices.Contains(h.takeCalls(), "+z-ready"))
		checkEqual(t, nil, h.syncUntil(wanted, 5*time.Second).Err)
	})
}

func TestWaitingForQuotaCostsOneCallPerAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith())
		wanted := wantedWith("a", "b", "c")
		h.cloud.inject = failAlways("+", errFull)
		h.sync(wanted)
		h.takeCalls()

		h.syncUntil(wanted, maxBackoff)
		checkEqual(t, []string{"+a"}, h.takeCalls())
		h.syncer.RetryQuota()
		h.syncUntil(wanted, time.Second)
		checkEqual(t, []string{"+a"}, h.takeCalls())
	})
}

func TestOurOwnRemovalEndsTheWaitForQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith("old"))
		h.cloud.inject = failOnce("+new", errFull)
		checkEqual(t, nil, h.syncUntil(wantedWith("new"), 2*time.Second).Err)
	})
}

func TestCheckRoomListsOnlyWhenTheCountChangesNearTheQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith("a"))
		h.takeCalls()
		time.Sleep(time.Second)
		others := len(othersInstances())
		for _, test := range []struct {
			needed, others int
			calls          []string
		}{{2, others + 500, nil}, {999, others, nil}, {999, others - 1, []string{"list"}}} {
			h.syncer.CheckRoom(test.needed, test.others, time.Now())
			h.sync(wantedWith("a"))
			checkEqual(t, test.calls, h.takeCalls())
		}
	})
}
