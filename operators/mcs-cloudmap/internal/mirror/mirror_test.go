package mirror

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

var errDown = errors.New("no answer")

func TestAChangeCostsOneDiscoveryAndRestCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.imported = false
		if outcome := r.observe(); outcome != (Outcome{}) {
			t.Fatalf("a service that nobody exports gave %+v", outcome)
		}
		for i, change := range []func(){func() { r.putPod(1) }, func() { r.putPod(2) }, func() { r.putPod(2) }, func() { r.removePod(1) }} {
			change()
			first := r.observe()
			r.imported = true
			time.Sleep(time.Hour)
			second := r.observe()
			r.checkSettled(second)
			r.checkCalls(i+1, 0)
			if !first.Fresh || second.Fresh {
				t.Errorf("change %d: Fresh was %t and then %t", i, first.Fresh, second.Fresh)
			}
		}
	})
}

func TestTheFirstReadOfAnExistingImportIsNotTakenFromDiscovery(t *testing.T) {
	r := newRig(t)
	r.putPod(1)
	r.lag = 1
	r.checkSettled(r.observe())
}

func TestAStaleFirstReadRevivesNoExportThatTheIndexSaysHasGone(t *testing.T) {
	r := newRig(t)
	r.imported = false
	r.putPod(1)
	r.removePod(1)
	r.checkSettled(r.reread(1))
	if keys := r.mirror.Keys(); len(keys) > 0 {
		t.Errorf("the mirror still holds %v", keys)
	}
}

func TestAClusterWithoutAnIndexIsFollowedByExpiring(t *testing.T) {
	r := newRig(t)
	for _, ready := range []bool{true, false, true} {
		r.write("aws-1", foreignPod("aws", 1, ready))
		r.checkSettled(r.reread(0))
	}
}

func TestAFailedReadKeepsTheViewAndBacksOff(t *testing.T) {
	for name, breakCloud := range map[string]func(*rig){
		"discovery fails":                     func(r *rig) { r.discoverErr = errDown },
		"discovery is stale and a list fails": func(r *rig) { r.lag, r.listErr = 2, errDown },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				r.putPod(1)
				view := r.observe().View
				r.removePod(1)
				breakCloud(r)
				for began := time.Now(); time.Since(began) < 10*time.Minute; {
					outcome := r.observe()
					if outcome.View != view || outcome.Fresh || !errors.Is(outcome.Err, errDown) || outcome.Failing != time.Since(began) {
						t.Fatalf("after %s: %+v", time.Since(began), outcome)
					}
					if outcome.Again <= 0 || outcome.Again > 20*time.Second || r.discoveries > 70 {
						t.Fatalf("after %s and %d reads, again in %s", time.Since(began), r.discoveries, outcome.Again)
					}
					time.Sleep(outcome.Again)
				}
				r.lag, r.discoverErr, r.listErr = 0, nil, nil
				r.checkSettled(r.observe())
			})
		})
	}
}

func TestAFailedFirstReadGivesNoViewAndHonoursTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.discoverErr = reconcile.Wait(5*time.Second, "Throttled", "rate exceeded")
		for range 2 {
			if outcome := r.observe(); outcome.View != nil || outcome.Err == nil || outcome.Again < 5*time.Second {
				t.Fatalf("got %+v", outcome)
			}
		}
		r.checkCalls(1, 0)
	})
}

func TestAServiceThatLagsBehindTheIndexIsReadEverLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.putPod(1)
		r.observe()
		r.putPod(2)
		r.lag = 1
		if again := r.observe().Again; again <= 0 || again > time.Second {
			t.Fatalf("the first retry is in %s", again)
		}
		for began := time.Now(); time.Since(began) < time.Hour; {
			again := r.observe().Again
			if again <= 0 || again > 2*maxPause || r.discoveries > 100 {
				t.Fatalf("after %s and %d reads, again in %s", time.Since(began), r.discoveries, again)
			}
			time.Sleep(again)
		}
		r.lag = 0
		r.checkSettled(r.observe())
	})
}

func TestAForgottenServiceIsReadAfresh(t *testing.T) {
	r := newRig(t)
	r.putPod(1)
	if view := r.observe().View; view == nil || r.mirror.View(key) != view {
		t.Fatal("the view is not held")
	}
	r.mirror.Forget(key)
	if r.mirror.View(key) != nil || !r.observe().Fresh {
		t.Error("the view is still held")
	}
}

func TestARestartListsNothingThatMatchesTheIndex(t *testing.T) {
	r := newRig(t)
	r.putPod(1)
	r.checkSettled(r.observe())
	r.checkCalls(1, 0)
}
