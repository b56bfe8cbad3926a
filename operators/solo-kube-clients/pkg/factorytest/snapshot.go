package factorytest

import (
	"fmt"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

func (e *environment) snapshots(emitter *snapshot.Emitter, namespaces ...string) <-chan *snapshot.Snapshot {
	e.Helper()
	snapshots, _, err := emitter.Snapshots(namespaces, clients.WatchOpts{Ctx: e.Context(), Selector: e.mark()})
	e.ok(err)
	return snapshots
}

func (e *environment) mark() pairs { return pairs{"test": e.namespace} }

// delta describes a snapshot's changes to ConfigMaps as "[added] [updated] [removed]".
func delta(s *snapshot.Snapshot) string {
	d := snapshot.Of[*configMap](s).Delta()
	var updated []string
	for _, update := range d.Updated {
		updated = append(updated, update.New.Name)
	}
	return fmt.Sprint(d.Added.Names(), updated, d.Removed.Names())
}

var snapshotCases = map[string]func(*environment){
	"SoloKit246OneCompleteFirstSnapshot": func(e *environment) {
		second := kubernetes.NewKubeNamespace("", e.namespace+"-b")
		second.Labels = e.mark()
		must(e.namespaces.Write(second, clients.WriteOpts{}))(e)
		a, b := e.object("a", e.mark()), e.object("b", e.mark())
		b.Namespace = second.Name
		e.write(a)
		e.write(b)
		snapshots := e.snapshots(snapshot.NewEmitter(e.client, e.namespaces), e.namespace, second.Name)
		first := receive(e, snapshots)
		e.equal(delta(first), "[a b] [] []")
		e.equal(snapshot.Of[*kubernetes.KubeNamespace](first).List().Names(), []string{second.Name})
		e.write(e.object("c", e.mark()))
		e.equal(delta(receive(e, snapshots)), "[c] [] []")
	},
	"SoloKit179EmptyInputsAreEmittedAndReconciled": func(e *environment) {
		e.write(e.object("left-over", nil))
		inputs := snapshot.Of[*configMap](receive(e, e.snapshots(snapshot.NewEmitter(e.client), e.namespace)))
		e.equal(inputs.Len(), 0)
		e.mustReconcile(inputs.List()...)
		e.holds()
	},
	"SnapshotsAreImmutableAndHashTheirContent": func(e *environment) {
		e.write(e.object("a", e.mark()))
		snapshots := e.snapshots(snapshot.NewEmitter(e.client))
		first := receive(e, snapshots)
		e.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		second := receive(e, snapshots)
		update := snapshot.Of[*configMap](second).Delta().Updated[0]
		e.equal([]string{update.Old.Data["key"], update.New.Data["key"]}, []string{"value", "changed"})
		e.equal(must(snapshot.Of[*configMap](first).Find(e.namespace, "a"))(e).Data["key"], "value")
		e.edit("a", func(o *configMap) { o.Data["key"] = "value" })
		e.equal([]bool{second.Hash() == first.Hash(), receive(e, snapshots).Hash() == first.Hash()}, []bool{false, true})
		e.ok(e.client.Delete(e.namespace, "a", clients.DeleteOpts{}))
		e.equal(delta(receive(e, snapshots)), "[] [] [a]")
	},
	"Kgw965WatchedOutputsAreRepaired": func(e *environment) {
		snapshots := e.snapshots(snapshot.NewEmitter(e.client), e.namespace)
		desired := e.object("output", e.mark())
		// The pattern: reconcile on every snapshot of the outputs, too.
		repair := func() {
			receive(e, snapshots)
			e.mustReconcile(desired)
			e.equal(must(snapshot.Of[*configMap](receive(e, snapshots)).Find(e.namespace, "output"))(e).Data, desired.Data)
		}
		repair()
		e.edit("output", func(o *configMap) { o.Data = pairs{"key": "edited", "extra": "key"} })
		repair()
		e.ok(e.client.Delete(e.namespace, "output", clients.DeleteOpts{}))
		repair()
	},
}
