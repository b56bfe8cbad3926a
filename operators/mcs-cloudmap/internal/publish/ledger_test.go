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
		r := newRig(t)
		r.cloud.fault = failOnce("+anchor", errOperationFailed)
		r.converge(wish("a", "b"))
		r.cloud.fault = failOnce("-b", errOperationFailed)
		r.converge(nil)
		checkEqual(t, []string{"+a", "+anchor", "+anchor", "+b", "-a", "-anchor", "-b", "-b", "list"}, r.takeCalls())
		checkEqual(t, false, r.cloud.unanchored)
	})
}

func TestNothingIsCalledAtRestAndARestartOnlyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish("a"))
		r.takeCalls()
		time.Sleep(time.Hour)
		r.converge(wish("a"))
		checkEqual(t, nil, r.cloud.calls)

		r.restart()
		r.converge(wish("a"))
		checkEqual(t, []string{"list"}, r.cloud.calls)
	})
}

func TestOneOperationRunsForEachIDAndTheLastWishWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.converge(wish())
		r.takeCalls()
		unready := wish()
		unready["a"] = endpoint(false)
		for _, wanted := range []model.Instances{wish("a"), wish(), unready} {
			checkEqual(t, reconcile.ClassWait, reconcile.Classify(r.sync(wanted).Err).Class)
		}
		r.converge(unready)
		checkEqual(t, []string{"+a", "+a"}, r.takeCalls())
		checkEqual(t, 0, r.cloud.busy)
	})
}

func TestSyncWaitsForNoOperationAndForeseesItsDigest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, known := r.ledger.Digest()
		checkEqual(t, false, known)
		r.converge(wish("a"))

		began := time.Now()
		r.sync(wish("b"))
		checkEqual(t, callTime, time.Since(began))
		foreseen, _ := r.ledger.Digest()
		r.converge(wish("b"))
		checkEqual(t, r.digestInCloud(), foreseen)
	})
}

func TestALargeServiceIsWrittenInBatchesOnceEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, wanted := newRig(t), wish()
		r.converge(wanted)
		r.takeCalls()
		for n := range 200 {
			wanted[fmt.Sprint(n)] = endpoint(true)
		}
		r.sync(wanted)
		checkEqual(t, batch, len(r.cloud.calls))
		checkEqual(t, nil, r.pursue(wanted, time.Second).Err)
		checkEqual(t, 200, len(r.takeCalls()))
	})
}

func TestStampsRiseThoughTheClockIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, future := newRig(t), time.Now().Add(time.Hour).UnixMilli()
		r.cloud.instances["a"] = record.Stamped(endpoint(false), future)
		r.converge(wish("a"))
		checkEqual(t, future+1, record.Stamp(r.cloud.instances["a"]))
	})
}

func TestWantedIsToldOfOurInstancesAndTheRoomThatOthersLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.cloud.instances["a"] = endpoint(true)
		r.ledger.Sync(t.Context(), func(stored model.Instances, room int) model.Instances {
			checkEqual(t, model.Instances{"a": endpoint(true)}, stored)
			checkEqual(t, 998, room)
			return nil
		})
		checkEqual(t, []string{"-a", "list"}, r.takeCalls())
	})
}

func TestCheckBelievesOnlyALateReadThatDiffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lag = time.Minute
		r := newRig(t)
		r.converge(wish("a"))
		r.takeCalls()
		r.ledger.Check("stale", time.Now(), lag)
		time.Sleep(2 * lag)
		r.ledger.Check(r.digestInCloud(), time.Now(), lag)
		r.converge(wish("a"))
		checkEqual(t, nil, r.takeCalls())

		delete(r.cloud.instances, "a")
		r.cloud.instances["stray"] = endpoint(true)
		digest, read := r.digestInCloud(), time.Now()
		for range 2 {
			r.ledger.Check(digest, read, lag)
			r.converge(wish("a"))
		}
		checkEqual(t, []string{"+a", "-stray", "list"}, r.takeCalls())
	})
}
