package operator_test

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/operator"
)

func ExampleOperator() {
	greeter := operator.Operator{
		Name:    "greeter",
		Summary: "Greets each ConfigMap.",
		Setup: func(_ context.Context, mgr manager.Manager, _ operator.Environment) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(
				reconcile.Func(func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
					fmt.Println("hello,", request.Name)
					return reconcile.Result{}, nil
				}))
		},
	}

	// A binary calls greeter.Main() instead.
	fmt.Println("exit code", greeter.Run(context.Background(), []string{"--namespace", "a,b"}, os.Stdout, os.Stdout))
	// Output:
	// greeter: --namespace takes the name of one namespace, not "a,b"; see greeter --help
	// exit code 2
}
