package clusterset

import (
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestAStoppedClusterExpiresAndReturns(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		west.stop()
		time.Sleep(expiry - soon)
		checkEqual(t, false, east.hasLostAny())
		w.within(2*soon, "west expires", east.hasLost("west"))

		w.join("west", "w")
		w.within(soon, "west returns", east.hasLost())
	})
}

func TestNothingExpiresWithExpiryOff(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.timing.Expiry = 0
		east := w.join("east", "e")
		w.join("west", "w").stop()
		time.Sleep(4 * expiry)
		checkEqual(t, false, east.hasLostAny())
	})
}

func TestAClusterWithASlowerHeartbeatDoesNotExpire(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east := w.join("east", "e")
		w.timing.Heartbeat, w.timing.Expiry = 2*expiry, 0
		w.join("west", "w")
		time.Sleep(5 * expiry)
		checkEqual(t, false, east.hasLostAny())
	})
}

func TestNoOutageExpiresALiveCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w := newWorld(t)
			defer w.stop()
			w.timing.Poll, w.timing.Expiry = heartbeat/4, record.MinExpiryBeats*heartbeat
			seconds := func(label string, most int) time.Duration {
				return time.Duration(rapid.IntRange(0, most).Draw(t, label)) * time.Second
			}
			east := w.start("east", "e")
			time.Sleep(seconds("offset", 30))
			west := w.start("west", "w")
			time.Sleep(heartbeat + seconds("calm", 30))

			for range rapid.IntRange(1, 3).Draw(t, "phases") {
				outages := []faults{{writes: true}, {reads: true}, {reads: true, writes: true}, {frozen: w.snapshot()}}
				w.setAll(outages[rapid.IntRange(0, len(outages)-1).Draw(t, "outage")])
				time.Sleep(seconds("length", 300))
			}
			w.setAll(faults{})
			time.Sleep(w.timing.Expiry + heartbeat)
			for _, c := range []*cluster{east, west} {
				if state := c.State(); c.hasLostAny() || !state.Fresh || !c.writable() {
					t.Fatalf("lost a cluster: %t; state = %+v", c.hasLostAny(), state)
				}
			}
		})
	})
}

func TestSilenceCountsOnlyFromTheEndOfAnOutage(t *testing.T) {
	for _, f := range []faults{{writes: true}, {reads: true}, {reads: true, writes: true}} {
		inWorld(t, func(t *testing.T, w *world) {
			east := w.join("east", "e")
			w.join("west", "w").stop()
			east.link.set(f)
			time.Sleep(2 * expiry)
			checkEqual(t, false, east.State().Fresh)

			east.link.set(faults{})
			time.Sleep(expiry - 2*soon)
			checkEqual(t, false, east.hasLostAny())
			w.within(2*heartbeat, "west expires", east.hasLost("west"))
		})
	}
}

func TestALostClusterStaysLostAcrossARestartUnlessItHasSpoken(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east := w.join("east", "e")
		w.join("west", "w").stop()
		w.within(expiry+soon, "west expires", east.hasLost("west"))
		for range 2 {
			time.Sleep(soon)
			east.stop()
			east = w.join("east", "e")
			checkEqual(t, []string{"west"}, east.State().Lost)
		}

		east.stop()
		w.join("west", "w")
		time.Sleep(soon)
		checkEqual(t, nil, w.join("east", "e").State().Lost)
	})
}

func TestAHeartbeatInALaterFormatIsNotSilence(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east := w.join("east", "e")
		w.join("west", "w").stop()
		w.within(soon, "east sees west", func() bool { return east.Covers("west") })

		id := memberOf("west", "w").HeartbeatID()
		w.lock()
		w.instances[id] = record.Stamped(w.instances[id], time.Now().UnixMilli())
		w.instances[id]["MCS_FORMAT"] = "2"
		w.mu.Unlock()
		time.Sleep(2 * expiry)
		checkEqual(t, []bool{false, false}, []bool{east.hasLostAny(), east.Covers("west")})
	})
}

func TestARestartDuringAWriteOutageExpiresNobody(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		time.Sleep(heartbeat)
		w.setAll(faults{writes: true})
		east.stop()
		east = w.startWith("east", "e", faults{writes: true})
		time.Sleep(3 * expiry)
		checkEqual(t, []bool{false, false}, []bool{east.hasLostAny(), west.hasLostAny()})
	})
}

func TestAStoppedClusterExpiresThoughOperationsOutlastAHeartbeat(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.slowness = heartbeat + 10*time.Second
		east, west := w.start("east", "e"), w.start("west", "w")
		time.Sleep(2 * expiry)
		checkEqual(t, false, west.hasLostAny())
		east.stop()
		w.within(expiry+2*w.slowness, "east expires", west.hasLost("east"))
	})
}

func (w *world) forget(uid string) {
	w.lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.instances, func(_ string, attributes model.Attributes) bool { return record.MemberOf(attributes).UID == uid })
}

func TestAForgottenClusterIsNoLongerLost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		east, west := w.join("east", "e"), w.join("west", "w")
		east.stop()
		w.within(expiry+heartbeat, "east expires", west.hasLost("east"))
		w.forget("e")
		w.within(expiry, "east is dropped", west.hasLost())
		checkEqual(t, false, west.Covers("east"))
	})
}
