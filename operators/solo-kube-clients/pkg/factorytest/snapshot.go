package factorytest

import (
	"fmt"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

func (w *world) snapshots(emitter *snapshot.Emitter, namespaces ...string) <-chan *snapshot.Snapshot {
	w.Helper()
	snapshots, _, err := emitter.Snapshots(namespaces, clients.WatchOpts{Ctx: w.Context(), Selector: w.mark()})
	w.ok(err)
	return snapshots
}

func (w *world) mark() pairs { return pairs{"test": w.namespace} }

// delta describes a snapshot's changes to ConfigMaps as "[added] [updated] [removed]".
func delta(s *snapshot.Snapshot) string {
	d := snapshot.Of[*configMap](s).Delta()
	var updated []string
	for _, update := range d.Updated {
		updated = append(updated, update.New.Name)
	}
	return fmt.Sprint(d.Added.Names(), updated, d.Removed.Names())
}

var snapshotCases = map[string]func(*world){
	"SoloKit246OneCompleteFirstSnapshot": func(w *world) {
		second := kubernetes.NewKubeNamespace("", w.namespace+"-b")
		second.Labels = w.mark()
		must(w.namespaces.Write(second, clients.WriteOpts{}))(w)
		a, b := w.object("a", w.mark()), w.object("b", w.mark())
		b.Namespace = second.Name
		w.write(a)
		w.write(b)
		snapshots := w.snapshots(snapshot.NewEmitter(w.client, w.namespaces), w.namespace, second.Name)
		first := receive(w, snapshots)
		w.equal(delta(first), "[a b] [] []")
		w.equal(snapshot.Of[*kubernetes.KubeNamespace](first).List().Names(), []string{second.Name})
		w.write(w.object("c", w.mark()))
		w.equal(delta(receive(w, snapshots)), "[c] [] []")
	},
	"SoloKit179EmptyInputsAreEmittedAndReconciled": func(w *world) {
		w.write(w.object("left-over", nil))
		inputs := snapshot.Of[*configMap](receive(w, w.snapshots(snapshot.NewEmitter(w.client), w.namespace)))
		w.equal(inputs.Len(), 0)
		w.settle(inputs.List()...)
		w.holds()
	},
	"SnapshotsAreImmutableAndHashTheirContent": func(w *world) {
		w.write(w.object("a", w.mark()))
		snapshots := w.snapshots(snapshot.NewEmitter(w.client))
		first := receive(w, snapshots)
		w.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		second := receive(w, snapshots)
		update := snapshot.Of[*configMap](second).Delta().Updated[0]
		w.equal([]string{update.Old.Data["key"], update.New.Data["key"]}, []string{"value", "changed"})
		w.equal(must(snapshot.Of[*configMap](first).Find(w.namespace, "a"))(w).Data["key"], "value")
		w.edit("a", func(o *configMap) { o.Data["key"] = "value" })
		w.equal([]bool{second.Hash() == first.Hash(), receive(w, snapshots).Hash() == first.Hash()}, []bool{false, true})
		w.ok(w.client.Delete(w.namespace, "a", clients.DeleteOpts{}))
		w.equal(delta(receive(w, snapshots)), "[] [] [a]")
	},
	"Kgw965WatchedOutputsAreRepaired": func(w *world) {
		snapshots := w.snapshots(snapshot.NewEmitter(w.client), w.namespace)
		desired := w.object("output", w.mark())
		// The pattern: reconcile on every snapshot of the outputs, too.
		repair := func() {
			receive(w, snapshots)
			w.settle(desired)
			w.equal(must(snapshot.Of[*configMap](receive(w, snapshots)).Find(w.namespace, "output"))(w).Data, desired.Data)
		}
		repair()
		w.edit("output", func(o *configMap) { o.Data = pairs{"key": "edited", "extra": "key"} })
		repair()
		w.ok(w.client.Delete(w.namespace, "output", clients.DeleteOpts{}))
		repair()
	},
}
