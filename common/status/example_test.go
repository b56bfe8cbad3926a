package status_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

func ExampleConditions_MarkNotReady() {
	service := &corev1.Service{}
	service.Generation = 3

	status.For(service, &service.Status.Conditions).
		MarkNotReady(reconcile.NeedsUser("NoSubnet", "create subnet %q", "nat"))

	for _, c := range service.Status.Conditions {
		fmt.Printf("%s=%s at generation %d, %s: %s\n", c.Type, c.Status, c.ObservedGeneration, c.Reason, c.Message)
	}
	// Output:
	// Ready=False at generation 3, NoSubnet: create subnet "nat"
	// Stalled=True at generation 3, NoSubnet: create subnet "nat"
}
