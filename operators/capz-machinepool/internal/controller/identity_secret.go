package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// identitySecretReconciler keeps a finalizer on a Secret for as long as an identity that is in use names it.
// Without the password, a pool or a cluster that is deleted with its namespace could not be removed from Azure.
//
// Signing in adds the finalizer too, so that it is there before anything is created.
type identitySecretReconciler struct{ base }

func setupIdentitySecrets(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	identityToSecret := mapper.ByReference(func(identity *infrav1.AzureClusterIdentity) client.ObjectKey {
		return site.NewIdentity(b.Group, identity, identity.Spec).SecretKey()
	})
	heldSecret := mapper.ByReference(func(secret *metav1.PartialObjectMetadata) client.ObjectKey {
		if !controllerutil.ContainsFinalizer(secret, infrav1.InUseFinalizer) {
			return client.ObjectKey{}
		}
		return client.ObjectKeyFromObject(secret)
	})
	return b.newController(mgr, "identitysecret",
		shared.WatchSecrets(informers, heldSecret),
		mapper.Watch(informers, identityToSecret),
		mapper.Watch(informers, mapper.Chain(b.Client, b.poolToIdentity(), identityToSecret), poolIdentityChanged()),
		mapper.Watch(informers, mapper.Chain(b.Client, b.controlPlaneToIdentity(), identityToSecret),
			mapper.Edited[*infrav1.AzureManagedControlPlane]()),
		mapper.Watch(informers, mapper.ByReference(recordedSecret[*infrav1.AzureMachinePool]), poolIdentityChanged()),
		mapper.Watch(informers, mapper.ByReference(recordedSecret[*infrav1.AzureManagedControlPlane]),
			mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	).Complete(identitySecretReconciler{b})
}

func (r identitySecretReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	err := r.reconcileFinalizer(ctx, request.NamespacedName)
	return r.result(ctx, time.Time{}, err)
}

// reconcileFinalizer returns a wait for as long as the Secret is in use.
func (r identitySecretReconciler) reconcileFinalizer(ctx context.Context, key client.ObjectKey) error {
	if key.Name == "" || r.Namespace != "" && key.Namespace != r.Namespace {
		return nil
	}
	secret, err := r.Secrets.Get(ctx, key)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	identities, err := r.Sites.IdentitiesWithSecret(ctx, key)
	if err != nil {
		return err
	}
	users, err := r.usersOf(ctx, identities...)
	if err != nil {
		return err
	}
	held := controllerutil.ContainsFinalizer(secret, infrav1.InUseFinalizer)
	if held && len(users.active) == 0 {
		users.active, err = r.usersOfLostIdentities(ctx, key)
		if err != nil {
			return err
		}
	}
	switch {
	case capi.IsMoved(secret), len(users.active) == 0 && (capi.IsDeleting(secret) || len(users.pending) == 0):
		return r.Secrets.Release(ctx, secret)
	case capi.IsDeleting(secret) && held:
		r.Recorder.Eventf(secret, nil, corev1.EventTypeNormal, "InUse", "Delete", "waiting for %s", capi.JoinNames(users.active))
		return reconcile.Wait(0, "InUse", "in use")
	case len(users.active) > 0:
		if err := r.Secrets.Hold(ctx, secret); err != nil {
			return err
		}
	}
	// No event tells of a change to one of CAPZ's identities, or to another shard's pools.
	return reconcile.Wait(r.Intervals.Sync, "InUse", "in use")
}
