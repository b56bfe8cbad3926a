package versus_test

import (
	"hash/fnv"
	"testing"
	"time"

	kitclients "github.com/solo-io/solo-kit/pkg/api/v1/clients"
	kitmemory "github.com/solo-io/solo-kit/pkg/api/v1/clients/memory"
	kit "github.com/solo-io/solo-kit/pkg/api/v1/resources/common/kubernetes"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

// Both are on their memory back ends, and the clock runs from the write of one Pod until a reader holds the new state
// and its hash.
func BenchmarkSnapshotAfterOneChange(b *testing.B) {
	compare(b, 100, side{repeat: 1, call: theirSnapshots(b)}, side{repeat: 1000, call: ourSnapshots(b)})
}

// theirSnapshots does what a generated emitter does for a change, without waiting for its one-second tick:
// it takes the watch's list, sorts it, hashes every object, and sends a deep copy.
func theirSnapshots(b *testing.B) func() {
	client := kit.NewPodClientWithBase(kitmemory.NewResourceClient(kitmemory.NewInMemoryResourceCache(), &kit.Pod{}))
	var changing *kit.Pod
	for i := range objects {
		changing = must(client.Write(theirPod(i), kitclients.WriteOpts{}))
	}
	lists, _, err := client.Watch("", kitclients.WatchOpts{Ctx: b.Context(), RefreshRate: time.Hour})
	if err != nil {
		b.Fatal(err)
	}
	<-lists
	var last uint64
	return func() {
		changing.Status.ContainerStatuses[0].RestartCount++
		changing = must(client.Write(changing, kitclients.WriteOpts{OverwriteExisting: true}))
		pods, hasher := (<-lists).Sort(), fnv.New64()
		pods.Each(func(pod *kit.Pod) { must(pod.Hash(hasher)) })
		if len(pods.Clone()) != objects || hasher.Sum64() == last {
			b.Fatal("solo-kit missed the change")
		}
		last = hasher.Sum64()
	}
}

// ourSnapshots runs the real emitter, and reads the delta too.
func ourSnapshots(b *testing.B) func() {
	client := kubernetes.NewPodClientWithBase(
		memory.NewResourceClient(memory.NewInMemoryResourceCache(), &kubernetes.Pod{}))
	var changing *kubernetes.Pod
	for i := range objects {
		changing = must(client.Write(ourPod(i), clients.WriteOpts{}))
	}
	snapshots, _, err := snapshot.NewEmitter(client).Snapshots(nil, clients.WatchOpts{Ctx: b.Context()})
	if err != nil {
		b.Fatal(err)
	}
	last := (<-snapshots).Hash()
	return func() {
		changing.Status.ContainerStatuses[0].RestartCount++
		changing = must(client.Write(changing, clients.WriteOpts{OverwriteExisting: true}))
		s := <-snapshots
		if pods := snapshot.Of[*kubernetes.Pod](s); pods.Len() != objects || len(pods.Delta().Updated) != 1 ||
			s.Hash() == last {
			b.Fatal("the emitter missed the change")
		}
		last = s.Hash()
	}
}
