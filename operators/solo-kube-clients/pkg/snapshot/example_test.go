package snapshot_test

import (
	"context"
	"fmt"
	"log"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

func Example() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cache := memory.NewInMemoryResourceCache()
	pods := kubernetes.NewPodClientWithBase(memory.NewResourceClient(cache, &kubernetes.Pod{}))
	services := kubernetes.NewServiceClientWithBase(memory.NewResourceClient(cache, &kubernetes.Service{}))

	snapshots, _, err := snapshot.NewEmitter(pods, services).Snapshots([]string{"shop"}, clients.WatchOpts{Ctx: ctx})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(snapshot.Of[*kubernetes.Pod](<-snapshots).Len(), "pods")

	if _, err := pods.Write(kubernetes.NewPod("shop", "web"), clients.WriteOpts{}); err != nil {
		log.Print(err)
		return
	}
	fmt.Println("added", snapshot.Of[*kubernetes.Pod](<-snapshots).Delta().Added.Names())
	// Output:
	// 0 pods
	// added [web]
}
