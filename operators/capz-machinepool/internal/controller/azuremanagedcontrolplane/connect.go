package azuremanagedcontrolplane

import (
	"context"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// connect signs in to Azure. It adds the finalizers that keep the identity and its Secret.
func (r *Reconciler) connect(ctx context.Context, state *state, request aks.Request) error {
	plane := request.ControlPlane
	_, err := shared.Connect(ctx, r.deps, &state.resource, plane, r.accessOf(plane), request.Ref().Subscription)
	return err
}

func (r *Reconciler) accessOf(plane *controlPlane) infrav1.Access {
	return infrav1.Access{
		IdentityRef:      site.Qualified(plane.Spec.IdentityRef, r.deps.Group, plane.Namespace),
		AzureEnvironment: plane.Spec.AzureEnvironment,
	}
}
