package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// identityReconciler lets a deleted identity go once no pool or control plane needs it. kubectl delete -f deletes them all at once.
type identityReconciler struct{ base }

func setupIdentities(mgr manager.Manager, b base) error {
	return b.newController(mgr, "azureclusteridentity", mapper.Watch(mgr.GetCache(), mapper.Self[*infrav1.AzureClusterIdentity]())).
		Complete(ctrl.AsReconciler(b.client, identityReconciler{b}))
}

func (r identityReconciler) Reconcile(ctx context.Context, identity *infrav1.AzureClusterIdentity) (ctrl.Result, error) {
	if !deleting(identity) || !controllerutil.ContainsFinalizer(identity, infrav1.InUseFinalizer) {
		return ctrl.Result{}, nil
	}
	users, err := r.users(ctx, identity)
	switch {
	case err != nil:
	case len(users) > 0 && !moved(identity):
		r.recorder.Eventf(identity, nil, corev1.EventTypeNormal, "InUse", "Delete", "waiting for %s", some(users))
		err = reconcile.Wait(0, "InUse", "in use")
	default:
		err = reconcile.RemoveFinalizer(ctx, r.client, identity, infrav1.InUseFinalizer)
	}
	return r.result(ctx, time.Time{}, err)
}

// users reads past the cache, which lacks other shards' objects.
func (r identityReconciler) users(ctx context.Context, identity *infrav1.AzureClusterIdentity) (users []string, err error) {
	var pools infrav1.AzureMachinePoolList
	var planes infrav1.AzureManagedControlPlaneList
	if err := errors.Join(r.live.List(ctx, &pools, client.InNamespace(r.Namespace)), r.live.List(ctx, &planes, client.InNamespace(r.Namespace))); err != nil {
		return nil, err
	}
	note := func(user client.Object, finalizer string, ref infrav1.IdentityReference) {
		ref = site.Qualified(ref, r.Group, user.GetNamespace())
		if controllerutil.ContainsFinalizer(user, finalizer) && site.GroupOf(ref) == r.Group && ref.Namespace == identity.Namespace && ref.Name == identity.Name {
			users = append(users, owner.Mark(user))
		}
	}
	for _, pool := range pools.Items {
		note(&pool, infrav1.MachinePoolFinalizer, ptr.Deref(pool.Status.Access, infrav1.Access{}).IdentityRef)
	}
	for _, plane := range planes.Items {
		note(&plane, infrav1.ControlPlaneFinalizer, plane.Spec.IdentityRef)
	}
	return users, nil
}
