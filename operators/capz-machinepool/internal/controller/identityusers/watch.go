package identityusers

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/microoperators/microoperators/common/mapper"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// PoolToIdentity maps a pool to the identity that it last signed in with, if that is in the operator's API group.
func PoolToIdentity(group string) mapper.Mapper[*infrav1.AzureMachinePool] {
	return mapper.ByReference(func(pool *infrav1.AzureMachinePool) client.ObjectKey {
		return shared.OwnIdentityKey(group, shared.LastIdentity(pool))
	})
}

// PoolChanged passes the changes that start or end a pool's use of an identity.
func PoolChanged() predicate.TypedPredicate[*infrav1.AzureMachinePool] {
	return predicate.Or(mapper.Changed(shared.LastIdentity), mapper.Changed((*infrav1.AzureMachinePool).GetFinalizers))
}

// ControlPlaneToIdentity maps a control plane to its identity, if that is in the operator's API group.
func ControlPlaneToIdentity(group string) mapper.Mapper[*infrav1.AzureManagedControlPlane] {
	return mapper.ByReference(func(plane *infrav1.AzureManagedControlPlane) client.ObjectKey {
		return shared.OwnIdentityKey(group, site.Qualified(plane.Spec.IdentityRef, group, plane.Namespace))
	})
}
