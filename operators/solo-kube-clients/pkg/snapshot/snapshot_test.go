package snapshot_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

type bench struct {
	*testing.T
	client kubernetes.ConfigMapClient
}

func bubble(t *testing.T, test func(bench)) {
	synctest.Test(t, func(t *testing.T) {
		test(
			bench{
				t,
				kubernetes.NewConfigMapClientWithBase(
					memory.NewResourceClient(memory.NewInMemoryResourceCache(), &kubernetes.ConfigMap{})),
			},
		)
	})
}

func (b bench) ok(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) start(emit <-chan struct{}) <-chan *snapshot.Snapshot {
	snapshots, _, err := snapshot.NewEmitterWithEmit(emit, b.client).Snapshots(nil, clients.WatchOpts{Ctx: b.Context()})
	b.ok(err)
	return snapshots
}

// set writes a value, or deletes the object for "". It returns once the emitter has seen that.
func (b bench) set(name, value string) {
	b.ok(b.client.Delete("ns", name, clients.DeleteOpts{IgnoreNotExist: true}))
	if value != "" {
		o := kubernetes.NewConfigMap("ns", name)
		o.Data = map[string]string{"key": value}
		_, err := b.client.Write(o, clients.WriteOpts{})
		b.ok(err)
	}
	synctest.Wait()
}

func (b bench) quiet(snapshots <-chan *snapshot.Snapshot) {
	b.Helper()
	synctest.Wait()
	select {
	case <-snapshots:
		b.Error("a snapshot came with no cause")
	default:
	}
}

var configMaps = snapshot.Of[*kubernetes.ConfigMap]

func TestASlowReaderGetsTheLatestAndEveryChange(t *testing.T) {
	bubble(t, func(b bench) {
		for _, name := range []string{"edited", "removed", "restored"} {
			b.set(name, "1")
		}
		snapshots := b.start(nil)
		<-snapshots
		for _, step := range [][2]string{
			{"edited", "2"}, {"fleeting", "1"}, {"removed", "2"}, {"restored", "2"}, {"added", "1"},
			{"edited", "3"}, {"fleeting", ""}, {"removed", ""}, {"restored", "1"},
		} {
			b.set(step[0], step[1])
		}
		d := configMaps(<-snapshots).Delta()
		got := fmt.Sprintln(d.Added.Names(), len(d.Updated), d.Updated[0].Old.Data, d.Updated[0].New.Data,
			d.Removed.Names(), d.Removed[0].Data)
		if got != "[added] 1 map[key:1] map[key:3] [removed] map[key:1]\n" {
			b.Errorf("got %s", got)
		}
		b.set("fleeting", "1")
		b.set("fleeting", "")
		b.set("added", "1")
		b.quiet(snapshots)
	})
}

func TestForcedEmit(t *testing.T) {
	bubble(t, func(b bench) {
		b.set("a", "1")
		emit := make(chan struct{})
		snapshots := b.start(emit)
		first := <-snapshots
		b.quiet(snapshots)
		emit <- struct{}{}
		if forced := <-snapshots; forced.Hash() != first.Hash() || configMaps(forced).Delta().Added != nil ||
			configMaps(forced).Hash() != first.Hash() {
			b.Error("the forced snapshot shows a change")
		}
		close(emit)
		b.quiet(snapshots)
	})
}

func TestKgw1711CostFollowsTheChange(t *testing.T) {
	bubble(t, func(b bench) {
		for i := range 5000 {
			b.set(fmt.Sprint("steady", i), "1")
		}
		snapshots := b.start(nil)
		first := <-snapshots
		last, round := first, 0
		allocations := testing.AllocsPerRun(20, func() {
			round++
			b.set("busy", fmt.Sprint(round))
			last = <-snapshots
			if d := configMaps(last).Delta(); len(d.Added)+len(d.Updated) != 1 {
				b.Errorf("the delta is %+v", d)
			}
		})
		if allocations > 1000 {
			b.Errorf("one change among 5,000 objects took %v allocations", allocations)
		}
		if !slices.Equal(slices.Collect(configMaps(first).All()), slices.Collect(configMaps(last).In("ns"))[1:]) {
			b.Error("the snapshots do not share the objects that did not change")
		}
	})
}

func TestMistakesAreRefused(t *testing.T) {
	bubble(t, func(b bench) {
		if _, _, err := snapshot.NewEmitter(b.client).Snapshots([]string{"a", ""}, clients.WatchOpts{}); err == nil {
			b.Error(`"" was mixed with a name`)
		}
		if _, _, err := snapshot.NewEmitter(b.client, b.client).Snapshots(nil, clients.WatchOpts{}); err == nil {
			b.Error("one kind had two clients")
		}
		defer func() {
			if recover() == nil {
				b.Error("a kind that is not watched passed for empty")
			}
		}()
		snapshot.Of[*kubernetes.Pod](<-b.start(nil))
	})
}
