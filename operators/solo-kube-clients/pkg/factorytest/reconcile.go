package factorytest

import (
	stderrors "errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

var reconcileCases = map[string]func(*world){
	"ReconcileCreatesUpdatesAndDeletes": func(w *world) {
		changed := w.object("changed", nil)
		changed.Data["dropped"] = "later"
		w.write(changed)
		w.write(w.object("stale", nil))
		same := w.write(w.object("same", nil))
		changed.Data = pairs{"key": "new"}
		w.settle(w.object("new", nil), changed, w.object("same", nil))
		w.holds("changed", "new", "same")
		w.equal(w.read("changed").Data, changed.Data)
		w.equal(w.read("same"), same)
	},
	"TransitionDecides": func(w *world) {
		kept := w.write(w.object("kept", nil))
		w.write(w.object("edited", nil))
		var asked []string
		w.ok(w.reconcile(func(original, desired *configMap) (bool, error) {
			w.equal(desired.ResourceVersion, original.ResourceVersion)
			asked = append(asked, desired.Name)
			desired.Data["copy"], original.Data["key"] = original.Data["key"], "scribble"
			return desired.Name == "edited", nil
		}, clients.ListOpts{}, w.object("new", nil), w.object("kept", nil), w.object("edited", nil)))
		w.equal(asked, []string{"kept", "edited"})
		w.equal(must(w.client.List(w.namespace, clients.ListOpts{}))(w)[1], kept)
		w.equal(w.read("edited").Data, pairs{"key": "value", "copy": "value"})
	},
	"TransitionErrorAborts": func(w *world) {
		w.settle(w.object("a", nil), w.object("stale", nil))
		refusal := stderrors.New("refused")
		err := w.reconcile(
			func(_, _ *configMap) (bool, error) { return true, refusal },
			clients.ListOpts{},
			w.object("a", nil),
			w.object("b", nil),
		)
		w.fails(err, func(err error) bool { return stderrors.Is(err, refusal) })
		w.holds("a", "stale")
	},
	"Defect06UpdatesKeepMetadataAndTheArgument": func(w *world) {
		desired := w.object("a", pairs{"ours": "1", "dropped": "1"})
		desired.Finalizers, desired.Annotations = []string{"example.com/dropped"}, pairs{"dropped": "1"}
		w.settle(desired)
		owner := metav1.OwnerReference{APIVersion: "example.com/v1", Kind: "Owner", Name: "theirs", UID: "1"}
		w.edit("a", func(o *configMap) {
			o.Labels["theirs"], o.Annotations["theirs"], o.OwnerReferences = "1", "1", []metav1.OwnerReference{owner}
			o.Finalizers = append(o.Finalizers, "example.com/theirs")
		})
		desired = w.object("a", pairs{"ours": "2"})
		desired.Finalizers = []string{"example.com/ours"}
		before := resources.Clone(desired)
		w.settle(desired)
		w.equal(desired, before)
		live := w.read("a")
		w.equal([]pairs{live.Labels, live.Annotations}, []pairs{{"ours": "2", "theirs": "1"}, {"theirs": "1"}})
		w.equal(slices.Sorted(slices.Values(live.Finalizers)), []string{"example.com/ours", "example.com/theirs"})
		w.equal(live.OwnerReferences, []metav1.OwnerReference{owner})
		w.settle(desired)
		w.equal(w.read("a"), live)
	},
	"AnAdoptedLabelCanBeDropped": func(w *world) {
		w.write(w.object("a", pairs{"adopted": "1", "theirs": "1"}))
		w.settle(w.object("a", pairs{"adopted": "1"}))
		w.settle(w.object("a", nil))
		w.equal(w.read("a").Labels, pairs{"theirs": "1"})
	},
	"Defect07ConflictsAreTriedFourTimes": func(w *world) {
		w.write(w.object("a", nil))
		var calls, interruptions int
		interrupt := func(original, desired *configMap) (bool, error) {
			if calls++; calls <= interruptions {
				w.edit("a", func(o *configMap) { o.Data["edit"] = fmt.Sprint(interruptions, calls) })
			}
			desired.Data["seen"] = original.Data["edit"]
			return true, nil
		}
		interruptions = 9
		w.fails(w.reconcile(interrupt, clients.ListOpts{}, w.object("a", nil)), errors.IsResourceVersion)
		w.equal(calls, 4)
		calls, interruptions = 0, 2
		w.ok(w.reconcile(interrupt, clients.ListOpts{}, w.object("a", nil)))
		w.equal(w.read("a").Data, pairs{"key": "value", "seen": "2 2"})
	},
	"ReconcileCreatesWhatIsDeletedMeanwhile": func(w *world) {
		w.settle(w.object("a", nil))
		w.ok(w.reconcile(func(_, _ *configMap) (bool, error) {
			return true, w.client.Delete(w.namespace, "a", clients.DeleteOpts{})
		}, clients.ListOpts{}, w.object("a", nil)))
		w.holds("a")
	},
	"PruneSparesWhatHasLeftTheSelector": func(w *world) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		w.ok(w.reconcile(nil, ours, w.object("a", nil), w.object("leaves", nil), w.object("changes", nil)))
		w.ok(w.reconcile(func(_, _ *configMap) (bool, error) {
			w.edit("leaves", func(o *configMap) { o.Labels["owner"] = "them" })
			w.edit("changes", func(o *configMap) { o.Data = nil })
			return false, nil
		}, ours, w.object("a", nil)))
		w.holds("a", "leaves")
	},
}
