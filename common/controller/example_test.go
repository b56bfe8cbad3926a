package controller_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/controller"
)

// dnsReconciler pretends to keep a DNS record for each Service.
type dnsReconciler struct{}

func (dnsReconciler) Reconcile(ctx context.Context, scope *controller.Scope[*corev1.Service]) error {
	if err := scope.EnsureFinalizer(ctx); err != nil {
		return err
	}
	fmt.Println("creating the record of", scope.Key)
	return nil
}

func (dnsReconciler) ReconcileDelete(_ context.Context, scope *controller.Scope[*corev1.Service]) error {
	fmt.Println("deleting the record of", scope.Key)
	return nil
}

// An operator calls Register, and the manager then calls Reconcile. This example calls Reconcile itself.
func ExampleLoop() {
	ctx := context.Background()
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	c := fake.NewFakeClient(service)
	loop := &controller.Loop[*corev1.Service]{
		Name:       "dns",
		Reconciler: dnsReconciler{},
		Client:     c,
		Finalizer:  "example.com/dns",
	}
	request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(service)}

	_, _ = loop.Reconcile(ctx, request)
	_ = c.Delete(ctx, service)
	_, _ = loop.Reconcile(ctx, request)
	fmt.Println(c.Get(ctx, request.NamespacedName, service))
	// Output:
	// creating the record of shop/web
	// deleting the record of shop/web
	// services "web" not found
}
