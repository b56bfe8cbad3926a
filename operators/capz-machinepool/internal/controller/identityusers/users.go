// Package identityusers finds the pools and control planes that sign in with an identity, for the controllers of
// identities and of their Secrets. It reads past the cache, which lacks the objects of other shards.
//
// The operator never writes CAPZ's objects, so no finalizer of its own holds one of CAPZ's identities. Pools and
// control planes record such an identity in their status instead. The record serves only a deletion, which touches
// nothing that lacks the object's owner tag.
package identityusers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// Users names pools and control planes, as NAMESPACE/NAME.
type Users struct {
	// Active users have a finalizer, so they need the identity to finish their deletion.
	Active []string
	// Pending users have created nothing in Azure yet.
	Pending []string
}

// candidate is a pool or a control plane, with the identities that it names.
type candidate struct {
	object       client.Object
	hasFinalizer bool
	refs         []infrav1.IdentityReference
}

// Find returns the users of the identities. It leaves out objects in namespaces that an identity does not allow,
// since they cannot sign in with it.
func Find(ctx context.Context, deps shared.Deps, identities ...site.Identity) (users Users, err error) {
	if len(identities) == 0 {
		return users, nil
	}
	candidates, err := listCandidates(ctx, deps)
	if err != nil {
		return users, err
	}
	for _, identity := range identities {
		found, err := usersOf(ctx, deps, identity, candidates)
		if err != nil {
			return users, err
		}
		users.Active = append(users.Active, found.Active...)
		users.Pending = append(users.Pending, found.Pending...)
	}
	return users, nil
}

func usersOf(
	ctx context.Context, deps shared.Deps, identity site.Identity, candidates []candidate,
) (users Users, err error) {
	if identity.Deleting && identity.Group == deps.Group {
		// The deletion of the identity's CRD must not wait for any pool.
		uninstalling, err := reconcile.CRDDeleting(ctx, deps.APIReader, "azureclusteridentities."+deps.Group)
		if err != nil || uninstalling {
			return users, err
		}
	}
	for _, user := range candidates {
		if !slices.ContainsFunc(user.refs, identity.Is) {
			continue
		}
		allowed, err := deps.Sites.Allows(ctx, identity, user.object.GetNamespace())
		switch {
		case err != nil:
			return users, err
		case !allowed:
		case user.hasFinalizer:
			users.Active = append(users.Active, owner.Mark(user.object))
		default:
			users.Pending = append(users.Pending, owner.Mark(user.object))
		}
	}
	return users, nil
}

// OfLostIdentities names the active users that need the Secret for a CAPZ identity that no longer exists.
func OfLostIdentities(ctx context.Context, deps shared.Deps, secret client.ObjectKey) (users []string, err error) {
	candidates, err := listCandidates(ctx, deps)
	if err != nil {
		return nil, err
	}
	for _, user := range candidates {
		identity, lost, err := deps.Sites.LostIdentity(ctx, shared.RecordedAccess(user.object))
		if err != nil {
			return nil, err
		}
		if lost && identity.SecretKey() == secret && user.hasFinalizer {
			users = append(users, owner.Mark(user.object))
		}
	}
	return users, nil
}

// listCandidates lists all pools and control planes. A kind whose CRD has gone has no objects.
func listCandidates(ctx context.Context, deps shared.Deps) (candidates []candidate, err error) {
	var pools infrav1.AzureMachinePoolList
	var planes infrav1.AzureManagedControlPlaneList
	for _, list := range []client.ObjectList{&pools, &planes} {
		err := deps.APIReader.List(ctx, list, client.InNamespace(deps.Namespace))
		if capi.IgnoreMissing(err) != nil {
			return nil, err
		}
	}
	for _, pool := range pools.Items {
		refs, err := identitiesOfPool(ctx, deps, &pool)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, candidate{
			object:       &pool,
			hasFinalizer: controllerutil.ContainsFinalizer(&pool, infrav1.MachinePoolFinalizer),
			refs:         refs,
		})
	}
	for _, plane := range planes.Items {
		candidates = append(candidates, candidate{
			object:       &plane,
			hasFinalizer: controllerutil.ContainsFinalizer(&plane, infrav1.ControlPlaneFinalizer),
			refs:         []infrav1.IdentityReference{site.Qualified(plane.Spec.IdentityRef, deps.Group, plane.Namespace)},
		})
	}
	return candidates, nil
}

// identitiesOfPool returns the identity that last reached the scale set, and the one that the network names now.
// The pool falls back on the first when its network has been deleted.
func identitiesOfPool(
	ctx context.Context, deps shared.Deps, pool *infrav1.AzureMachinePool,
) ([]infrav1.IdentityReference, error) {
	refs := []infrav1.IdentityReference{shared.LastIdentity(pool)}
	cluster, err := deps.Related.Cluster(ctx, pool)
	if cluster == nil {
		return refs, err
	}
	network, err := deps.Sites.ForPool(ctx, pool, cluster)
	switch {
	case err == nil:
		return append(refs, network.IdentityRef), nil
	case reconcile.Classify(err).Class == reconcile.ClassTransient:
		return nil, err
	default:
		return refs, nil
	}
}
