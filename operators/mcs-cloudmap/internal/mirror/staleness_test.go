package mirror

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// checkStaleReads mixes changes with reads of any age. The rig fails a view that goes back in time.
// At the end discovery catches up, and so must the view, with no more prompting than the index gives.
func checkStaleReads(t *testing.T, change func(*rapid.T, *rig), oldest func(*rig) int) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t)
			r.upsertRaises = rapid.Bool().Draw(t, "an upsert raises the revision")
			for range rapid.IntRange(1, 40).Draw(t, "steps") {
				if rapid.Bool().Draw(t, "change") {
					change(t, r)
				} else {
					r.reread(rapid.IntRange(0, len(r.history)-1-oldest(r)).Draw(t, "lag"))
				}
			}
			r.lag = 0
			time.Sleep(r.observe().Again)
			r.checkSettled(r.observe())
		})
	})
}

func anyAge(*rig) int { return 0 }

// changeAPod adds, replaces or removes a pod. Removing one also rewrites pod 9, so that no state comes about twice.
func changeAPod(t *rapid.T, r *rig) {
	n := rapid.IntRange(1, 3).Draw(t, "pod")
	if rapid.Bool().Draw(t, "remove") {
		r.putPod(9)
		r.removePod(n)
	} else {
		r.putPod(n)
	}
}

func TestTheViewNeverGoesBackAndConverges(t *testing.T) {
	checkStaleReads(t, changeAPod, anyAge)
}

func TestTheViewFollowsAServiceThatIsDeletedAndMadeAgain(t *testing.T) {
	sinceDeletion := func(r *rig) (n int) {
		for i, v := range r.history {
			if v.instances == nil {
				n = i
			}
		}
		return n
	}
	checkStaleReads(t, func(t *rapid.T, r *rig) {
		if rapid.IntRange(0, 4).Draw(t, "kind") == 0 {
			r.deleteService()
		} else {
			changeAPod(t, r)
		}
	}, sinceDeletion)
}
