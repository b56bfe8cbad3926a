// This program exists twice: once for solo-kit, and once ported. The two differ only in their imports.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	kubepod "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// With an argument, it keeps its objects in that folder.
func main() {
	var f factory.ResourceClientFactory = &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
	if len(os.Args) > 1 {
		f = &factory.FileResourceClientFactory{RootDir: os.Args[1]}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	pods := must(kubernetes.NewPodClient(ctx, f))
	writePods(ctx, pods)

	lists, _, err := pods.Watch("shop", clients.WatchOpts{Ctx: ctx, Selector: map[string]string{"tier": "web"}})
	check(err)
	web := <-lists
	fmt.Println("watched:", web.NamespacesDotNames(), web.Clone().AsResources().Names())
	describe(ctx, must(kubernetes.NewConfigMapClient(ctx, f)), web)
}

func writePods(ctx context.Context, pods kubernetes.PodClient) {
	for name, tier := range map[string]string{"web-2": "web", "db": "db", "web-1": "web"} {
		pod := &kubernetes.Pod{Pod: kubepod.Pod(corev1.Pod{Spec: corev1.PodSpec{NodeName: "node-of-" + name}})}
		pod.SetMetadata(&core.Metadata{Namespace: "shop", Name: name, Labels: map[string]string{"tier": tier}})
		must(pods.Write(pod, clients.WriteOpts{Ctx: ctx}))
	}
	_, err := pods.Write(kubernetes.NewPod("shop", "db"), clients.WriteOpts{})
	fmt.Println("exists:", errors.IsExist(err))
	err = pods.Delete("shop", "absent", clients.DeleteOpts{})
	fmt.Println("absent:", errors.IsNotExist(err), kubernetes.NewPod("", "a").Namespace)

	db := must(must(pods.List("shop", clients.ListOpts{})).Sort().Find("shop", "db"))
	clone := db.Clone().(*kubernetes.Pod)
	fmt.Println("found:", db.Name, db.GetMetadata().Ref().Key(), corev1.Pod(db.Pod).Spec.NodeName, db.GroupVersionKind(),
		resources.Kind(db))
	fmt.Println("clone:", clone.MustHash() == db.MustHash(), clone.Equal(&db.Pod))
	resources.UpdateMetadata(clone, func(meta *core.Metadata) { meta.Labels["tier"] = "cache" })
	fmt.Println("edited:", clone.MustHash() == db.MustHash(), clone.Equal(&db.Pod), db.GetMetadata().GetLabels())
}

// describe keeps a ConfigMap for each Pod, and then for the first alone.
func describe(ctx context.Context, client kubernetes.ConfigMapClient, pods kubernetes.PodList) {
	var transition kubernetes.TransitionConfigMapFunc = func(original, desired *kubernetes.ConfigMap) (bool, error) {
		desired.Data["was"] = original.Data["node"]
		return true, nil
	}
	for _, described := range []kubernetes.PodList{pods, pods[:1]} {
		var desired kubernetes.ConfigMapList
		described.Each(func(pod *kubernetes.Pod) {
			configMap := kubernetes.NewConfigMap("reports", pod.GetMetadata().Name)
			configMap.Data = map[string]string{"node": pod.Spec.NodeName}
			desired = append(desired, configMap)
		})
		check(
			kubernetes.NewConfigMapReconciler(client, nil).
				Reconcile("reports", desired, transition, clients.ListOpts{Ctx: ctx}),
		)
		list := must(client.List("reports", clients.ListOpts{}))
		fmt.Println("reconciled:", list.Names(), list[0].Data)
	}
}
