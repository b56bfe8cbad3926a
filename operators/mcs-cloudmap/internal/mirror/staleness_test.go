package mirror

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// checkStaleReads mixes changes with reads of any age. The rig fails a view that goes back in time.
// At the end discovery catches up, and so must the view, with no more prompting than the index gives.
func checkStaleReads(t *testing.T, change func(*rapid.T, *rig)) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t)
			r.upsertRaises = rapid.Bool().Draw(t, "an upsert raises the revision")
			for range rapid.IntRange(1, 40).Draw(t, "steps") {
				if rapid.Bool().Draw(t, "change") {
					change(t, r)
				} else {
					r.reread(rapid.IntRange(0, len(r.history)-1).Draw(t, "lag"))
				}
			}
			r.lag = 0
			time.Sleep(r.observe().Again)
			r.checkSettled(r.observe())
		})
	})
}

func TestAPodThatCameAndWentIsNotRevived(t *testing.T) {
	r := newRig(t)
	r.putPod(1)
	r.putPod(2)
	r.observe()
	r.removePod(2)
	// This answer is from before pod 2 came, and so looks like the present.
	r.checkSettled(r.reread(2))
	r.checkSettled(r.reread(1))
}

func TestAnAnswerFromADeletedServiceIsNotBelieved(t *testing.T) {
	r := newRig(t)
	r.putPod(1)
	r.putPod(2)
	r.observe()
	r.deleteService()
	r.putPod(3)
	r.checkSettled(r.reread(0))
	r.checkSettled(r.reread(2))
}

func TestAWithdrawnExportIsNotRevivedOnceItsImportHasGone(t *testing.T) {
	r := newRig(t)
	r.write("aws-1", foreignPod("aws", 1, true))
	r.reread(0)
	r.write("aws-1", nil)
	r.reread(0)
	r.imported = false
	r.observe()
	r.checkSettled(r.reread(1))
}

func addOrRemoveAPod(t *rapid.T, r *rig) {
	if n := rapid.IntRange(1, 2).Draw(t, "pod"); rapid.Bool().Draw(t, "remove") {
		r.removePod(n)
	} else {
		r.putPod(n)
	}
}

func TestTheViewNeverGoesBackAndConverges(t *testing.T) {
	checkStaleReads(t, addOrRemoveAPod)
}

func TestTheViewNeverGoesBackToADeletedService(t *testing.T) {
	checkStaleReads(t, func(t *rapid.T, r *rig) {
		if rapid.IntRange(0, 4).Draw(t, "kind") == 0 {
			r.deleteService()
		} else {
			addOrRemoveAPod(t, r)
		}
	})
}

func TestAnExportInALaterFormatIsKnownToExistThoughItHasNoEndpoints(t *testing.T) {
	r := newRig(t)
	r.write("export", model.Attributes{"CLUSTER_ID": "east", "MCS_CLUSTERSET": "prod", "MCS_KIND": "export", "MCS_FORMAT": "2"})
	if view := r.observe().View; !view.Opaque || len(view.Exports) != 0 {
		t.Errorf("got %+v", view)
	}
	r.write("export", nil)
	if r.observe().View.Opaque {
		t.Error("still opaque after the export has gone")
	}
}
