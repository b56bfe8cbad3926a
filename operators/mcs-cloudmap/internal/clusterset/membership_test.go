package clusterset

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestHintsReachTheOtherClusters(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		for _, digest := range []string{"d1", "d2", ""} {
			east.Announce(web, digest)
			time.Sleep(2 * time.Second)
			checkEqual(t, map[string]string{"east": digest, "west": ""}, west.Hints(web))
		}
		west.stop()
		checkEqual(t, []model.Key{web, web, web}, west.changed)
		checkEqual(t, []bool{true, false}, []bool{west.Covers("east"), west.Covers("aws")})
	})
}

func TestTheIdleCostDoesNotGrowWithTheExports(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		for n := range 1000 {
			east.Announce(model.Key{Namespace: "demo", Name: fmt.Sprint("service-", n)}, model.Hash(fmt.Sprint(n)))
		}
		time.Sleep(heartbeat)
		checkEqual(t, 1000, len(west.HintedKeys()))

		east.link.takeTraffic()
		west.link.takeTraffic()
		time.Sleep(time.Minute)
		for _, c := range w.all {
			// Fifty polls, and two heartbeats that are each asked after twice.
			if idle := c.link.takeTraffic(); idle.calls > 56 || idle.writes != 2 {
				t.Errorf("an idle minute cost %+v", idle)
			}
		}
	})
}

func TestARestartKeepsItsHintsUntilTheyAreWithdrawn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		east.Announce(web, "d1")
		time.Sleep(soon)
		east.stop()

		east = w.join("east", "e")
		time.Sleep(2 * heartbeat)
		checkEqual(t, []model.Key{web}, east.AnnouncedKeys())
		west.stop()
		checkEqual(t, []model.Key{web}, west.changed)
	})
}

func TestADeletedIndexIsWrittenAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.join("east", "e").Announce(web, "d1")
		time.Sleep(soon)
		w.lock()
		clear(w.instances)
		w.mu.Unlock()
		time.Sleep(w.timing.Resync + heartbeat + soon)
		checkEqual(t, "d1", w.join("west", "w").Hints(web)["east"])
	})
}

func TestAnUnreachableIndexIsReportedAndItsHintsKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		east.Announce(web, "d1")
		time.Sleep(soon)
		west.link.set(faults{reads: true})
		time.Sleep(heartbeat / 2)
		checkEqual(t, nil, west.State().Unreachable)
		w.within(heartbeat, "the outage is reported", func() bool { return errors.Is(west.State().Unreachable, errOutage) })
		checkEqual(t, "d1", west.Hints(web)["east"])

		west.link.set(faults{})
		w.within(soon, "the report is withdrawn", func() bool { return west.State().Unreachable == nil })
	})
}

func TestAClusterMayNotExportUntilItsHeartbeatReadsBack(t *testing.T) {
	for _, f := range []faults{{reads: true}, {writes: true}} {
		inWorld(t, func(t *testing.T, w *world) {
			east := w.startWith("east", "e", f)
			time.Sleep(2 * heartbeat)
			if err := east.State().Unwritable; !errors.Is(err, errOutage) || east.hasBeenWritable() {
				t.Fatalf("%+v: Unwritable = %v", f, err)
			}
			checkEqual(t, nil, w.uids())
			east.link.set(faults{})
			w.within(heartbeat, "east joins", east.writable)
		})
	}
}

func TestABlockedClusterMakesNoCall(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, errBlocked := w.join("east", "e"), errors.New("another controller is running")
		east.note(func() { east.blocked = errBlocked })
		time.Sleep(soon)
		east.link.takeTraffic()
		east.Announce(web, "d1")
		time.Sleep(expiry)
		checkEqual(t, 0, east.link.takeTraffic().calls)
		if state := east.State(); state.Active || !errors.Is(state.Unwritable, errBlocked) {
			t.Fatalf("state = %+v", state)
		}

		unblocked := time.Now()
		east.note(func() { east.blocked = nil })
		w.within(soon, "east resumes", east.writable)
		checkEqual(t, false, east.State().Since.Before(unblocked))
	})
}
