package publish

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

func TestTheAnchorIsWrittenFirstAndRemovedLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.cloud.inject = failOnce("+anchor", errOperationFailed)
		h.converge(wantedWith("a", "b"))
		h.cloud.inject = failOnce("-b", errOperationFailed)
		h.converge(nil)
		checkEqual(t, []string{"+a", "+anchor", "+anchor", "+b", "-a", "-anchor", "-b", "-b", "list"}, h.takeCalls())
		checkEqual(t, false, h.cloud.unanchored)
	})
}

func TestNothingIsCalledWhenIdleAndARestartOnlyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith("a"))
		h.takeCalls()
		time.Sleep(time.Hour)
		h.converge(wantedWith("a"))
		checkEqual(t, nil, h.cloud.calls)

		h.restart()
		h.converge(wantedWith("a"))
		checkEqual(t, []string{"list"}, h.cloud.calls)
	})
}

func TestOneOperationRunsForEachIDAndTheLastChangeWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.converge(wantedWith())
		h.takeCalls()
		unready := wantedWith()
		unready["a"] = endpoint(false)
		for _, wanted := range []model.Instances{wantedWith("a"), wantedWith(), unready} {
			checkEqual(t, reconcile.ClassWait, reconcile.Classify(h.sync(wanted).Err).Class)
		}
		h.converge(unready)
		checkEqual(t, []string{"+a", "+a"}, h.takeCalls())
		checkEqual(t, 0, h.cloud.busy)
	})
}

func TestSyncWaitsForNoOperationAndForeseesItsDigest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		_, known := h.syncer.Digest()
		checkEqual(t, false, known)
		h.converge(wantedWith("a"))

		began := time.Now()
		h.sync(wantedWith("b"))
		checkEqual(t, callTime, time.Since(began))
		foreseen, _ := h.syncer.Digest()
		h.converge(wantedWith("b"))
		checkEqual(t, h.digestInCloud(), foreseen)
	})
}

func TestALargeServiceIsWrittenInBatchesOnceEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, wanted := newHarness(t), wantedWith()
		h.converge(wanted)
		h.takeCalls()
		for n := range 200 {
			wanted[fmt.Sprint(n)] = endpoint(true)
		}
		h.sync(wanted)
		checkEqual(t, maxBatch, len(h.cloud.calls))
		checkEqual(t, nil, h.syncUntil(wanted, time.Second).Err)
		checkEqual(t, 200, len(h.takeCalls()))
	})
}

func TestStampsRiseThoughTheClockIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, future := newHarness(t), time.Now().Add(time.Hour).UnixMilli()
		h.cloud.instances["a"] = record.Stamped(endpoint(false), future)
		h.converge(wantedWith("a"))
		checkEqual(t, future+1, record.Stamp(h.cloud.instances["a"]))
	})
}

func TestObserveReturnsOurInstancesAndTheRoomThatOthersLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.cloud.instances["a"] = endpoint(true)
		observed := h.syncer.Observe(t.Context())
		checkEqual(t, Observed{Listed: true, Stored: model.Instances{"a": endpoint(true)}, Room: 998}, observed)
		h.sync(nil)
		checkEqual(t, []string{"-a", "list"}, h.takeCalls())
	})
}

func TestCheckDigestBelievesOnlyALateReadThatDiffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lag = time.Minute
		h := newHarness(t)
		h.converge(wantedWith("a"))
		h.takeCalls()
		h.syncer.CheckDigest("stale", time.Now(), lag)
		time.Sleep(2 * lag)
		h.syncer.CheckDigest(h.digestInCloud(), time.Now(), lag)
		h.converge(wantedWith("a"))
		checkEqual(t, nil, h.takeCalls())

		delete(h.cloud.instances, "a")
		h.cloud.instances["stray"] = endpoint(true)
		digest, read := h.digestInCloud(), time.Now()
		for range 2 {
			h.syncer.CheckDigest(digest, read, lag)
			h.converge(wantedWith("a"))
		}
		checkEqual(t, []string{"+a", "-stray", "list"}, h.takeCalls())
	})
}
