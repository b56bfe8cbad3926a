package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// identityReconciler lets a deleted identity go once no pool or control plane needs it.
// kubectl delete -f, and the deletion of a namespace, delete them all at once.
type identityReconciler struct{ base }

func setupIdentities(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	err := b.newController(mgr, "azureclusteridentity",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureClusterIdentity]()),
		mapper.Watch(informers, b.poolToIdentity(), poolIdentityChanged()),
		mapper.Watch(informers, b.controlPlaneToIdentity(), mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	).Complete(ctrl.AsReconciler(b.Client, identityReconciler{b}))
	return errors.Join(err, setupIdentitySecrets(mgr, b))
}

func (r identityReconciler) Reconcile(ctx context.Context, identity *infrav1.AzureClusterIdentity) (ctrl.Result, error) {
	if !capi.IsDeleting(identity) || !controllerutil.ContainsFinalizer(identity, infrav1.InUseFinalizer) {
		return ctrl.Result{}, nil
	}
	err := r.release(ctx, identity)
	return r.result(ctx, time.Time{}, err)
}

func (r identityReconciler) release(ctx context.Context, identity *infrav1.AzureClusterIdentity) error {
	described := site.NewIdentity(r.Group, identity, identity.Spec)
	users, err := r.usersOf(ctx, described)
	if err != nil {
		return err
	}
	if len(users.active) > 0 && !capi.IsMoved(identity) {
		r.Recorder.Eventf(identity, nil, corev1.EventTypeNormal, "InUse", "Delete", "waiting for %s", capi.JoinNames(users.active))
		return reconcile.Wait(0, "InUse", "in use")
	}
	// The Secret goes first, because the operator may be uninstalled as soon as the identity has gone.
	err = identitySecretReconciler(r).reconcileFinalizer(ctx, described.SecretKey())
	if err != nil && reconcile.Classify(err).Class != reconcile.ClassWait {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, r.Client, identity, infrav1.InUseFinalizer)
}
