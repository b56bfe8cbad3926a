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
	inEnvironment(t, func(t *testing.T, env *environment) {
		east, west := env.join("east", "e"), env.join("west", "w")
		west.stop()
		time.Sleep(expiry - soon)
		checkEqual(t, false, east.hasLostAny())
		env.within(2*soon, "west expires", east.hasLost("west"))

		env.join("west", "w")
		env.within(soon, "west returns", east.hasLost())
	})
}

func TestNothingExpiresWithExpiryOff(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		env.timing.Expiry = 0
		east := env.join("east", "e")
		env.join("west", "w").stop()
		time.Sleep(4 * expiry)
		checkEqual(t, false, east.hasLostAny())
	})
}

func TestAClusterWithASlowerHeartbeatDoesNotExpire(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		east := env.join("east", "e")
		env.timing.Heartbeat, env.timing.Expiry = 2*expiry, 0
		env.join("west", "w")
		time.Sleep(5 * expiry)
		checkEqual(t, false, east.hasLostAny())
	})
}

func TestNoOutageExpiresALiveCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			env := newEnvironment(t)
			defer env.stop()
			env.timing.Poll, env.timing.Expiry = heartbeat/4, record.MinExpiryBeats*heartbeat
			seconds := func(label string, most int) time.Duration {
				return time.Duration(rapid.IntRange(0, most).Draw(t, label)) * time.Second
			}
			east := env.start("east", "e")
			time.Sleep(seconds("offset", 30))
			west := env.start("west", "w")
			time.Sleep(heartbeat + seconds("calm", 30))

			for range rapid.IntRange(1, 3).Draw(t, "phases") {
				outages := []failures{{writes: true}, {reads: true}, {reads: true, writes: true}, {frozen: env.snapshot()}}
				env.setAll(outages[rapid.IntRange(0, len(outages)-1).Draw(t, "outage")])
				time.Sleep(seconds("length", 300))
			}
			env.setAll(failures{})
			time.Sleep(env.timing.Expiry + heartbeat)
			for _, c := range []*cluster{east, west} {
				if state := c.State(); c.hasLostAny() || !state.Fresh || !c.writable() {
					t.Fatalf("lost a cluster: %t; state = %+v", c.hasLostAny(), state)
				}
			}
		})
	})
}

func TestSilenceCountsOnlyFromTheEndOfAnOutage(t *testing.T) {
	for _, f := range []failures{{writes: true}, {reads: true}, {reads: true, writes: true}} {
		inEnvironment(t, func(t *testing.T, env *environment) {
			east := env.join("east", "e")
			env.join("west", "w").stop()
			east.link.set(f)
			time.Sleep(2 * expiry)
			checkEqual(t, false, east.State().Fresh)

			east.link.set(failures{})
			time.Sleep(expiry - 2*soon)
			checkEqual(t, false, east.hasLostAny())
			env.within(2*heartbeat, "west expires", east.hasLost("west"))
		})
	}
}

func TestALostClusterStaysLostAcrossARestartUnlessItsHeartbeatChanged(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		east := env.join("east", "e")
		env.join("west", "w").stop()
		env.within(expiry+soon, "west expires", east.hasLost("west"))
		for range 2 {
			time.Sleep(soon)
			east.stop()
			east = env.join("east", "e")
			checkEqual(t, []string{"west"}, east.State().Lost)
		}

		east.stop()
		env.join("west", "w")
		time.Sleep(soon)
		checkEqual(t, nil, env.join("east", "e").State().Lost)
	})
}

func TestAHeartbeatInALaterFormatIsNotSilence(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		east := env.join("east", "e")
		env.join("west", "w").stop()
		env.within(soon, "east sees west", func() bool { return east.Covers("west") })

		id := memberOf("west", "w").HeartbeatID()
		env.lock()
		env.instances[id] = record.Stamped(env.instances[id], time.Now().UnixMilli())
		env.instances[id]["MCS_FORMAT"] = "2"
		env.mu.Unlock()
		time.Sleep(2 * expiry)
		checkEqual(t, []bool{false, false}, []bool{east.hasLostAny(), east.Covers("west")})
	})
}

func TestARestartDuringAWriteOutageExpiresNobody(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		east, west := env.join("east", "e"), env.join("west", "w")
		time.Sleep(heartbeat)
		env.setAll(failures{writes: true})
		east.stop()
		east = env.startWith("east", "e", failures{writes: true})
		time.Sleep(3 * expiry)
		checkEqual(t, []bool{false, false}, []bool{east.hasLostAny(), west.hasLostAny()})
	})
}

func TestAStoppedClusterExpiresThoughOperationsOutlastAHeartbeat(t *testing.T) {
	inEnvironment(t, func(_ *testing.T, env *environment) {
		env.slowness = heartbeat + 10*time.Second
		east, west := env.start("east", "e"), env.start("west", "w")
		time.Sleep(2 * expiry)
		checkEqual(t, false, west.hasLostAny())
		east.stop()
		env.within(expiry+2*env.slowness, "east expires", west.hasLost("east"))
	})
}

func (env *environment) forget(uid string) {
	env.lock()
	defer env.mu.Unlock()
	maps.DeleteFunc(
		env.instances,
		func(_ string, attributes model.Attributes) bool { return record.MemberOf(attributes).UID == uid },
	)
}

func TestAForgottenClusterIsNoLongerLost(t *testing.T) {
	inEnvironment(t, func(t *testing.T, env *environment) {
		east, west := env.join("east", "e"), env.join("west", "w")
		east.stop()
		env.within(expiry+heartbeat, "east expires", west.hasLost("east"))
		env.forget("e")
		env.within(expiry, "east is dropped", west.hasLost())
		checkEqual(t, false, west.Covers("east"))
	})
}
