package antreainstall

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:groups=scheduling.k8s.io,resources=priorityclasses,verbs=get

// observePlacement reads what decides whether an install's pods can take the place of the running ones.
func (r *Reconciler) observePlacement(
	ctx context.Context, workloads plan.Workloads, install *render.Install,
) (plan.Placement, error) {
	var nodes corev1.NodeList
	if err := r.cached.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return plan.Placement{}, fmt.Errorf("listing Nodes: %w", err)
	}
	placement := plan.Placement{Nodes: nodes.Items}
	for _, name := range plan.NewPriorityClasses(workloads, install) {
		class, err := reconcile.Find[schedulingv1.PriorityClass](ctx, r.live, client.ObjectKey{Name: name})
		if err != nil {
			return plan.Placement{}, err
		}
		if class == nil {
			placement.MissingPriorityClasses = append(placement.MissingPriorityClasses, name)
		}
	}
	return placement, nil
}
