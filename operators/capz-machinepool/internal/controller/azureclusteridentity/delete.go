package azureclusteridentity

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identitysecret"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identityusers"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// ReconcileDelete waits for the identity's users to go, and then releases its Secret.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *identityScope) error {
	object := scope.Object
	identity := site.NewIdentity(r.deps.Group, object, object.Spec)
	users, err := identityusers.Find(ctx, r.deps, identity)
	if err != nil {
		return err
	}
	if len(users.Active) > 0 && !capi.IsMoved(object) {
		message := "waiting for " + capi.JoinNames(users.Active)
		r.deps.Recorder.Eventf(object, nil, corev1.EventTypeNormal, "InUse", "Delete", "%s", message)
		return reconcile.Wait(0, "InUse", "%s", message)
	}
	// The Secret goes first, because the operator may be uninstalled as soon as the identity has gone.
	return identitysecret.Sync(ctx, r.deps, identity.SecretKey())
}

// Release removes the finalizers of an identity whose CRD is being deleted, and of its Secret.
// It is for an operator that runs no controllers.
func Release(ctx context.Context, deps shared.Deps, identity *clusterIdentity) error {
	key := client.ObjectKey{Namespace: identity.Namespace, Name: identity.Spec.ClientSecret.Name}
	err := identitysecret.Release(ctx, deps, key)
	if err != nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, deps.Client, identity, infrav1.InUseFinalizer)
}
