// Package identitysecret keeps a finalizer on a Secret for as long as an identity that is in use names it.
// Without the password, a pool or a cluster that is deleted with its namespace could not be removed from Azure.
//
// Signing in adds the finalizer too, so that it is there before anything is created. The finalizer is removed when
// the last user has gone, even from a Secret that is not being deleted. So it is not the loop's finalizer.
package identitysecret

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identityusers"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

type secretScope = controller.Scope[*corev1.Secret]

// Reconciler reconciles the Secrets of identities.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	r := &Reconciler{deps: deps}
	loop := shared.NewLoop(deps, "identitysecret", r)
	loop.Get = r.getSecret

	identityToSecret := mapper.ByReference(func(identity *infrav1.AzureClusterIdentity) client.ObjectKey {
		return site.NewIdentity(deps.Group, identity, identity.Spec).SecretKey()
	})
	poolToSecret := mapper.Chain(deps.Client, identityusers.PoolToIdentity(deps.Group), identityToSecret)
	planeToSecret := mapper.Chain(deps.Client, identityusers.ControlPlaneToIdentity(deps.Group), identityToSecret)
	planeChanged := mapper.Edited[*infrav1.AzureManagedControlPlane]()
	informers := mgr.GetCache()
	_, err := loop.Register(mgr,
		shared.WatchSecrets(informers, mapper.ByReference(keyIfHeld)),
		mapper.Watch(informers, identityToSecret),
		mapper.Watch(informers, poolToSecret, identityusers.PoolChanged()),
		mapper.Watch(informers, planeToSecret, planeChanged),
		mapper.Watch(informers, mapper.ByReference(RecordedKey[*infrav1.AzureMachinePool]), identityusers.PoolChanged()),
		mapper.Watch(informers, mapper.ByReference(RecordedKey[*infrav1.AzureManagedControlPlane]), planeChanged),
	)
	return err
}

// keyIfHeld returns the zero key for a Secret that lacks the finalizer.
func keyIfHeld(secret *metav1.PartialObjectMetadata) client.ObjectKey {
	if !controllerutil.ContainsFinalizer(secret, infrav1.InUseFinalizer) {
		return client.ObjectKey{}
	}
	return client.ObjectKeyFromObject(secret)
}

// RecordedKey names the Secret of the CAPZ identity that a pool or a control plane has recorded. It is zero for none.
func RecordedKey[T runtime.Object](object T) client.ObjectKey {
	identity, _ := site.RecordedIdentity(shared.RecordedAccess(object))
	return identity.SecretKey()
}

// Reconcile adds or removes the finalizer.
func (r *Reconciler) Reconcile(ctx context.Context, scope *secretScope) error {
	observed, err := r.observe(ctx, scope.Object)
	if err != nil {
		return err
	}
	next := plan(observed)
	err = r.apply(ctx, observed, next)
	if err != nil {
		return err
	}
	switch next {
	case blockDeletion:
		scope.RequeueAfter(r.deps.Intervals.Pending())
	case addFinalizer, leaveAsIs:
		// No event tells of a change to one of CAPZ's identities, or to another shard's pools.
		scope.RequeueAfter(r.deps.Intervals.Sync)
	case removeFinalizer:
	}
	return nil
}

// ReconcileDelete is Reconcile, whose plan covers a Secret that is being deleted.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *secretScope) error {
	return r.Reconcile(ctx, scope)
}

// Sync reconciles a Secret once, from outside the loop. The key may be zero.
func Sync(ctx context.Context, deps shared.Deps, key client.ObjectKey) error {
	r := &Reconciler{deps: deps}
	secret, err := r.getSecret(ctx, key)
	if secret == nil {
		return err
	}
	observed, err := r.observe(ctx, secret)
	if err != nil {
		return err
	}
	return r.apply(ctx, observed, plan(observed))
}
