package versus_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	kitclients "github.com/solo-io/solo-kit/pkg/api/v1/clients"
	kitmemory "github.com/solo-io/solo-kit/pkg/api/v1/clients/memory"
	kit "github.com/solo-io/solo-kit/pkg/api/v1/resources/common/kubernetes"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
)

const objects = 10_000

// Neither library keeps a hash in the object, so every call reads all of it.
func BenchmarkPodHash(b *testing.B) {
	theirs, ours := theirPod(1), ourPod(1)
	compare(b, 20, side{repeat: 500, call: func() { theirs.MustHash() }},
		side{repeat: 20_000, call: func() { ours.MustHash() }})
}

// Each call sorts the same shuffled list, and finds 100 Pods spread through it.
func BenchmarkSortAndFind(b *testing.B) {
	var theirs kit.PodList
	var ours kubernetes.PodList
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(objects) {
		theirs, ours = append(theirs, theirPod(i)), append(ours, ourPod(i))
	}
	wanted := ours[:100]
	var theirList kit.PodList
	var ourList kubernetes.PodList
	compare(b, 50,
		side{1, func() { theirList = slices.Clone(theirs) }, func() {
			theirList.Sort()
			wanted.Each(func(p *kubernetes.Pod) { must(theirList.Find(p.Namespace, p.Name)) })
		}},
		side{20, func() { ourList = slices.Clone(ours) }, func() {
			ourList.Sort()
			wanted.Each(func(p *kubernetes.Pod) { must(ourList.Find(p.Namespace, p.Name)) })
		}})
	if !slices.Equal(theirList.NamespacesDotNames(), ourList.NamespacesDotNames()) {
		b.Error("the orders differ")
	}
}

// The sort alone, since the figure above depends on how many finds follow it.
func BenchmarkSort(b *testing.B) {
	var theirs, theirList kit.PodList
	var ours, ourList kubernetes.PodList
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(objects) {
		theirs, ours = append(theirs, theirPod(i)), append(ours, ourPod(i))
	}
	compare(b, 50,
		side{1, func() { theirList = slices.Clone(theirs) }, func() { theirList.Sort() }},
		side{20, func() { ourList = slices.Clone(ours) }, func() { ourList.Sort() }})
}

// Both are on their memory back ends, with a nil transition, after a first reconcile has made the objects.
func BenchmarkReconcileWithNoChange(b *testing.B) {
	var theirs kit.ConfigMapList
	var ours kubernetes.ConfigMapList
	selector := map[string]string{"owner": "shop"}
	for i := range objects {
		name := fmt.Sprintf("settings-%05d", i)
		their, our := kit.NewConfigMap("shop", name), kubernetes.NewConfigMap("shop", name)
		our.Labels = map[string]string{"owner": "shop", "app.kubernetes.io/name": name}
		our.Data = map[string]string{
			"level":       "info",
			"endpoint":    "https://" + name + ".example.com",
			"config.yaml": fmt.Sprintf("%0256d", i),
		}
		their.Labels, their.Data = our.Labels, our.Data
		theirs, ours = append(theirs, their), append(ours, our)
	}
	cache := kitmemory.NewInMemoryResourceCache()
	theirReconciler := kit.NewConfigMapReconciler(
		kit.NewConfigMapClientWithBase(kitmemory.NewResourceClient(cache, &kit.ConfigMap{})), nil)
	ourClient := kubernetes.NewConfigMapClientWithBase(
		memory.NewResourceClient(memory.NewInMemoryResourceCache(), &kubernetes.ConfigMap{}))
	ourReconciler := kubernetes.NewConfigMapReconciler(ourClient, nil)
	theirPass := func() {
		must(0, theirReconciler.Reconcile("shop", theirs, nil, kitclients.ListOpts{Selector: selector}))
	}
	ourPass := func() { must(0, ourReconciler.Reconcile("shop", ours, nil, clients.ListOpts{Selector: selector})) }
	theirPass()
	ourPass()

	theirWrites, before := cache.Subscribe(), must(ourClient.List("shop", clients.ListOpts{}))
	compare(b, 15, side{repeat: 1, call: theirPass}, side{repeat: 20, call: ourPass})
	same := func(x, y *kubernetes.ConfigMap) bool { return x.ResourceVersion == y.ResourceVersion }
	if len(theirWrites) > 0 || len(before) != objects ||
		!slices.EqualFunc(before, must(ourClient.List("shop", clients.ListOpts{})), same) {
		b.Error("a reconcile wrote something")
	}
}
