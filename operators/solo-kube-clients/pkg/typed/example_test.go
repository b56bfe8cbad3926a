package typed_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

func ExampleNewClient() {
	f := &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
	secrets, err := typed.NewClient[*corev1.Secret](context.Background(), f,
		corev1.SchemeGroupVersion.WithResource("secrets"))
	if err != nil {
		log.Fatal(err)
	}
	secret, err := secrets.Write(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "token"}}, clients.WriteOpts{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(secret.Namespace, secret.Name, secret.ResourceVersion)
	// Output: default token 1
}

// Widget is a custom resource with no generated code.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec"`
}

var widgets = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

func ExampleNewReconciler() {
	f := &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
	client, err := typed.NewClient[*Widget](context.Background(), f, widgets)
	if err != nil {
		log.Fatal(err)
	}
	desired := typed.List[*Widget]{{ObjectMeta: metav1.ObjectMeta{Name: "gear"}, Spec: map[string]any{"teeth": 12}}}
	if err := typed.NewReconciler(client).Reconcile("shop", desired, nil, clients.ListOpts{}); err != nil {
		log.Fatal(err)
	}
	gear, err := client.Read("shop", "gear", clients.ReadOpts{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gear.Spec)
	// Output: map[teeth:12]
}
