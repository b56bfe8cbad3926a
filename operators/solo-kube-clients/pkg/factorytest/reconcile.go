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

var reconcileCases = map[string]func(*environment){
	"ReconcileCreatesUpdatesAndDeletes": func(e *environment) {
		changed := e.object("changed", nil)
		changed.Data["dropped"] = "later"
		e.write(changed)
		e.write(e.object("stale", nil))
		same := e.write(e.object("same", nil))
		changed.Data = pairs{"key": "new"}
		e.mustReconcile(e.object("new", nil), changed, e.object("same", nil))
		e.holds("changed", "new", "same")
		e.equal(e.read("changed").Data, changed.Data)
		e.equal(e.read("same"), same)
	},
	"TransitionDecides": func(e *environment) {
		kept := e.write(e.object("kept", nil))
		e.write(e.object("edited", nil))
		var asked []string
		e.ok(e.reconcile(func(original, desired *configMap) (bool, error) {
			e.equal(desired.ResourceVersion, original.ResourceVersion)
			asked = append(asked, desired.Name)
			desired.Data["copy"], original.Data["key"] = original.Data["key"], "scribble"
			return desired.Name == "edited", nil
		}, clients.ListOpts{}, e.object("new", nil), e.object("kept", nil), e.object("edited", nil)))
		e.equal(asked, []string{"kept", "edited"})
		e.equal(must(e.client.List(e.namespace, clients.ListOpts{}))(e)[1], kept)
		e.equal(e.read("edited").Data, pairs{"key": "value", "copy": "value"})
	},
	"TransitionErrorAborts": func(e *environment) {
		e.mustReconcile(e.object("a", nil), e.object("stale", nil))
		transitionErr := stderrors.New("refused")
		err := e.reconcile(func(_, _ *configMap) (bool, error) { return true, transitionErr }, clients.ListOpts{},
			e.object("a", nil), e.object("b", nil))
		e.fails(err, func(err error) bool { return stderrors.Is(err, transitionErr) })
		e.holds("a", "stale")
	},
	"Defect06UpdatesKeepMetadataAndTheArgument": func(e *environment) {
		desired := e.object("a", pairs{"ours": "1", "dropped": "1"})
		desired.Finalizers, desired.Annotations = []string{"example.com/dropped"}, pairs{"dropped": "1"}
		e.mustReconcile(desired)
		owner := metav1.OwnerReference{APIVersion: "example.com/v1", Kind: "Owner", Name: "theirs", UID: "1"}
		e.edit("a", func(o *configMap) {
			o.Labels["theirs"], o.Annotations["theirs"], o.OwnerReferences = "1", "1", []metav1.OwnerReference{owner}
			o.Finalizers = append(o.Finalizers, "example.com/theirs")
		})
		desired = e.object("a", pairs{"ours": "2"})
		desired.Finalizers = []string{"example.com/ours"}
		before := resources.Clone(desired)
		e.mustReconcile(desired)
		e.equal(desired, before)
		live := e.read("a")
		e.equal([]pairs{live.Labels, live.Annotations}, []pairs{{"ours": "2", "theirs": "1"}, {"theirs": "1"}})
		e.equal(slices.Sorted(slices.Values(live.Finalizers)), []string{"example.com/ours", "example.com/theirs"})
		e.equal(live.OwnerReferences, []metav1.OwnerReference{owner})
		e.mustReconcile(desired)
		e.equal(e.read("a"), live)
	},
	"AnAdoptedLabelCanBeDropped": func(e *environment) {
		e.write(e.object("a", pairs{"adopted": "1", "theirs": "1"}))
		e.mustReconcile(e.object("a", pairs{"adopted": "1"}))
		e.mustReconcile(e.object("a", nil))
		e.equal(e.read("a").Labels, pairs{"theirs": "1"})
	},
	"Defect07ConflictsAreTriedFourTimes": func(e *environment) {
		e.write(e.object("a", nil))
		var calls, interruptions int
		interrupt := func(original, desired *configMap) (bool, error) {
			if calls++; calls <= interruptions {
				e.edit("a", func(o *configMap) { o.Data["edit"] = fmt.Sprint(interruptions, calls) })
			}
			desired.Data["seen"] = original.Data["edit"]
			return true, nil
		}
		interruptions = 9
		e.fails(e.reconcile(interrupt, clients.ListOpts{}, e.object("a", nil)), errors.IsResourceVersion)
		e.equal(calls, 4)
		calls, interruptions = 0, 2
		e.ok(e.reconcile(interrupt, clients.ListOpts{}, e.object("a", nil)))
		e.equal(e.read("a").Data, pairs{"key": "value", "seen": "2 2"})
	},
	"ReconcileCreatesWhatIsDeletedMeanwhile": func(e *environment) {
		e.mustReconcile(e.object("a", nil))
		e.ok(e.reconcile(func(_, _ *configMap) (bool, error) {
			return true, e.client.Delete(e.namespace, "a", clients.DeleteOpts{})
		}, clients.ListOpts{}, e.object("a", nil)))
		e.holds("a")
	},
	"PruneKeepsWhatHasLeftTheSelector": func(e *environment) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		e.ok(e.reconcile(nil, ours, e.object("a", nil), e.object("leaves", nil), e.object("changes", nil)))
		e.ok(e.reconcile(func(_, _ *configMap) (bool, error) {
			e.edit("leaves", func(o *configMap) { o.Labels["owner"] = "them" })
			e.edit("changes", func(o *configMap) { o.Data = nil })
			return false, nil
		}, ours, e.object("a", nil)))
		e.holds("a", "leaves")
	},
}
