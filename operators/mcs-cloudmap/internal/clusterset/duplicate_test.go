package clusterset

import (
	"testing"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestASecondClusterWithOurIDWritesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		first := w.join("east", "z-first")
		second := w.start("east", "a-second")
		time.Sleep(2 * expiry)
		// A restart must not cost the first its seniority.
		first.stop()
		first = w.join("east", "z-first")
		time.Sleep(2 * expiry)

		checkEqual(t, []bool{true, true, false}, []bool{first.writable(), second.isDuplicate(), second.hasBeenWritable()})
		checkEqual(t, 0, second.link.takeTraffic().writes)
	})
}

func TestAnOutageDoesNotHandTheIDToADuplicate(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		first, second := w.join("east", "first"), w.start("east", "second")
		w.setAll(faults{writes: true})
		time.Sleep(3 * expiry)
		// The duplicate recovers first, and gets a heartbeat in.
		second.link.set(faults{})
		time.Sleep(heartbeat)
		first.link.set(faults{})
		time.Sleep(2 * expiry)

		checkEqual(t, []bool{true, true, false}, []bool{first.writable(), second.isDuplicate(), second.hasBeenWritable()})
		checkEqual(t, map[string]int{"first": 1}, w.uids())
	})
}

func TestADeadClustersIDIsTakenOverAndNotGivenBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		old, west := w.join("east", "old"), w.join("west", "w")
		old.Announce(web, "d1")
		time.Sleep(soon)
		old.stop()

		heir := w.start("east", "heir")
		time.Sleep(expiry)
		checkEqual(t, false, heir.hasBeenWritable())
		w.within(4*heartbeat, "the heir takes over", heir.writable)
		// It inherits the hints, so that it sweeps what the old cluster left.
		checkEqual(t, []model.Key{web}, heir.AnnouncedKeys())
		heir.Announce(web, "d2")
		time.Sleep(soon)
		checkEqual(t, map[string]int{"heir": 2, "w": 1}, w.uids())
		checkEqual(t, "d2", west.Hints(web)["east"])
		checkEqual(t, nil, west.State().Lost)

		old = w.start("east", "old")
		time.Sleep(expiry)
		checkEqual(t, []bool{true, true, false}, []bool{heir.writable(), old.isDuplicate(), old.hasBeenWritable()})
	})
}

func TestAHolderThatWasCutOffYieldsToItsHeir(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		old, heir := w.join("east", "old"), w.start("east", "heir")
		old.link.set(faults{reads: true, writes: true})
		w.within(2*expiry, "the heir takes over", heir.writable)

		old.link.set(faults{})
		w.within(soon, "the old holder yields", old.isDuplicate)
		time.Sleep(2 * expiry)
		checkEqual(t, []bool{true, true}, []bool{heir.writable(), old.isDuplicate()})
		checkEqual(t, map[string]int{"heir": 1}, w.uids())
	})
}

func TestOfTwoThatStartTogetherOnlyOneEverExports(t *testing.T) {
	for _, gap := range []time.Duration{0, time.Millisecond, operationTime / 2, operationTime, poll} {
		inWorld(t, func(t *testing.T, w *world) {
			one := w.start("east", "z")
			time.Sleep(gap)
			other := w.start("east", "a")
			time.Sleep(2 * expiry)
			if other.writable() {
				one, other = other, one
			}
			if !one.writable() || !other.isDuplicate() || other.hasBeenWritable() || one.hasLostAny() || len(w.uids()) != 1 {
				t.Errorf("gap %s: states %+v and %+v, index %v", gap, one.State(), other.State(), w.uids())
			}
		})
	}
}

func TestALateFirstHeartbeatDoesNotOustAClusterThatAlreadyExports(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		// The first to start cannot write, as when its IAM policy is wrong.
		slow := w.startWith("east", "slow", faults{writes: true})
		time.Sleep(time.Minute)
		working := w.join("east", "working")
		time.Sleep(time.Hour)
		slow.link.set(faults{})
		time.Sleep(expiry)
		checkEqual(t, []bool{true, false}, []bool{working.writable(), slow.hasBeenWritable()})
	})
}

func TestWithExpiryOffAnIDIsTakenOverOnlyOnceItsHolderIsForgotten(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.timing.Expiry = 0
		w.join("east", "first").stop()
		second := w.start("east", "second")
		time.Sleep(time.Hour)
		checkEqual(t, []bool{true, false}, []bool{second.isDuplicate(), second.hasBeenWritable()})
		w.forget("first")
		w.within(expiry, "the second takes over", second.writable)
	})
}
