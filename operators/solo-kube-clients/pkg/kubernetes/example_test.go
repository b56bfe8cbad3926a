package kubernetes_test

import (
	"context"
	"fmt"
	"log"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
)

func Example() {
	ctx := context.Background()
	// For a cluster: &factory.KubeResourceClientFactory{Cfg: restConfig}
	f := &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
	client, err := kubernetes.NewConfigMapClient(ctx, f)
	if err != nil {
		log.Fatal(err)
	}
	reconciler := kubernetes.NewConfigMapReconciler(client, nil)
	ours := clients.ListOpts{Ctx: ctx, Selector: map[string]string{"owner": "shop"}}

	prices, banner := kubernetes.NewConfigMap("shop", "prices"), kubernetes.NewConfigMap("shop", "banner")
	prices.Data = map[string]string{"tea": "3"}
	for _, desired := range []kubernetes.ConfigMapList{{prices, banner}, {prices}} {
		if err := reconciler.Reconcile("shop", desired, nil, ours); err != nil {
			log.Fatal(err)
		}
		list, err := client.List("shop", ours)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(list.Names())
	}
	// Output:
	// [banner prices]
	// [prices]
}
