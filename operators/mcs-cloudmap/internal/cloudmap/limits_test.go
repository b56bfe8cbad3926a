package cloudmap

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

func TestOverTheLimitOnlyUrgentCallsGoAheadAndNoneBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates, began := newLimits(), time.Now()
		for range 10 {
			if err := rates.take(Urgent(t.Context()), "ListNamespaces"); err != nil {
				t.Fatal(err)
			}
		}
		refusal := reconcile.Classify(rates.take(t.Context(), "ListNamespaces"))
		if refusal.Class != reconcile.ClassWait || refusal.After <= 0 || time.Since(began) != 0 {
			t.Errorf("got %+v after %s", refusal, time.Since(began))
		}
	})
}

// Turns that were lost this way would starve everyone, once enough services wait.
func TestRefusedCallsUseUpNoTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates := newLimits()
		var workers sync.WaitGroup
		for range 16 {
			workers.Go(func() {
				for range 5000 {
					_ = rates.take(t.Context(), "CreateHttpNamespace")
				}
			})
		}
		workers.Wait()
		if left := rates["CreateHttpNamespace"].Tokens(); left != 0 {
			t.Errorf("%g turns are left after the burst", left)
		}
	})
}

func TestABacklogUsesEveryTurnAndFewRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const backlog = 1000
		rates, began := newLimits(), time.Now()
		var refusals atomic.Int64
		var callers sync.WaitGroup
		for range backlog {
			callers.Go(func() {
				for err := rates.take(t.Context(), "CreateService"); err != nil; err = rates.take(t.Context(), "CreateService") {
					refusals.Add(1)
					time.Sleep(reconcile.Classify(err).After)
				}
			})
		}
		callers.Wait()
		// On the bubble's clock, a burst of 50 and then five a second take 190 s.
		if took := time.Since(began); took > 195*time.Second || refusals.Load() > 15*backlog {
			t.Errorf("%d refusals in %s", refusals.Load(), took)
		}
	})
}
