package controller

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// identityUsers names the pools and control planes that sign in as an identity.
type identityUsers struct {
	// active ones have a finalizer, so they need the identity to finish their deletion.
	active []string
	// pending ones have created nothing in Azure yet.
	pending []string
}

// identityClaim is a pool or a control plane with the identities that it names.
type identityClaim struct {
	object    client.Object
	finalizer string
	refs      []infrav1.IdentityReference
}

// usersOf leaves out objects in namespaces that the identity does not allow, since they cannot sign in with it.
func (b base) usersOf(ctx context.Context, identities ...site.Identity) (users identityUsers, err error) {
	if len(identities) == 0 {
		return users, nil
	}
	claims, err := b.identityClaims(ctx)
	if err != nil {
		return users, err
	}
	for _, identity := range identities {
		uninstalled, err := b.beingUninstalled(ctx, identity)
		if err != nil {
			return users, err
		}
		if uninstalled {
			continue
		}
		for _, claim := range claims {
			if !slices.ContainsFunc(claim.refs, identity.Is) {
				continue
			}
			allowed, err := b.Sites.Allows(ctx, identity, claim.object.GetNamespace())
			switch {
			case err != nil:
				return users, err
			case !allowed:
			case controllerutil.ContainsFinalizer(claim.object, claim.finalizer):
				users.active = append(users.active, owner.Mark(claim.object))
			default:
				users.pending = append(users.pending, owner.Mark(claim.object))
			}
		}
	}
	return users, nil
}

// beingUninstalled reports whether the identity is being deleted with its CRD, which must not wait for any pool.
func (b base) beingUninstalled(ctx context.Context, identity site.Identity) (bool, error) {
	if !identity.Deleting || identity.Group != b.Group {
		return false, nil
	}
	return reconcile.CRDDeleting(ctx, b.APIReader, "azureclusteridentities."+b.Group)
}

// identityClaims reads past the cache, which lacks other shards' objects. A kind whose CRD has gone has no objects.
func (b base) identityClaims(ctx context.Context) (claims []identityClaim, err error) {
	var pools infrav1.AzureMachinePoolList
	var planes infrav1.AzureManagedControlPlaneList
	for _, list := range []client.ObjectList{&pools, &planes} {
		err := b.APIReader.List(ctx, list, client.InNamespace(b.Namespace))
		if err != nil && !site.IsMissing(err) {
			return nil, err
		}
	}
	for _, pool := range pools.Items {
		refs, err := b.identitiesOfPool(ctx, &pool)
		if err != nil {
			return nil, err
		}
		claims = append(claims, identityClaim{&pool, infrav1.MachinePoolFinalizer, refs})
	}
	for _, plane := range planes.Items {
		ref := site.Qualified(plane.Spec.IdentityRef, b.Group, plane.Namespace)
		claims = append(claims, identityClaim{&plane, infrav1.ControlPlaneFinalizer, []infrav1.IdentityReference{ref}})
	}
	return claims, nil
}

// identitiesOfPool returns the identity that last reached the scale set, and the one that the network names now.
// The pool falls back on the first when its network has been deleted.
func (b base) identitiesOfPool(ctx context.Context, pool *infrav1.AzureMachinePool) ([]infrav1.IdentityReference, error) {
	refs := []infrav1.IdentityReference{shared.LastIdentity(pool)}
	cluster, err := b.Related.Cluster(ctx, pool)
	if cluster == nil {
		return refs, err
	}
	network, err := b.Sites.ForPool(ctx, pool, cluster)
	switch {
	case err == nil:
		return append(refs, network.IdentityRef), nil
	case reconcile.Classify(err).Class == reconcile.ClassTransient:
		return nil, err
	default:
		return refs, nil
	}
}

func (b base) poolToIdentity() mapper.Mapper[*infrav1.AzureMachinePool] {
	return mapper.ByReference(func(pool *infrav1.AzureMachinePool) client.ObjectKey {
		return shared.OwnIdentityKey(b.Group, shared.LastIdentity(pool))
	})
}

func poolIdentityChanged() predicate.TypedPredicate[*infrav1.AzureMachinePool] {
	return predicate.Or(mapper.Changed(shared.LastIdentity), mapper.Changed((*infrav1.AzureMachinePool).GetFinalizers))
}

func (b base) controlPlaneToIdentity() mapper.Mapper[*infrav1.AzureManagedControlPlane] {
	return mapper.ByReference(func(plane *infrav1.AzureManagedControlPlane) client.ObjectKey {
		return shared.OwnIdentityKey(b.Group, site.Qualified(plane.Spec.IdentityRef, b.Group, plane.Namespace))
	})
}
