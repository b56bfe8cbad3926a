package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
)

// The operator never writes CAPZ's objects, so no finalizer of its own holds one of CAPZ's identities. Pools and
// control planes record such an identity in their status instead. The record serves only a deletion, which touches
// nothing that lacks the object's owner tag.

// recordedSecret names the Secret of the identity of CAPZ's that an object has a record of. It is zero for none.
func recordedSecret[T runtime.Object](object T) client.ObjectKey {
	identity, _ := site.RecordedIdentity(shared.RecordedAccess(object))
	return identity.SecretKey()
}

// releaseRecordedSecret is for an operator that is being uninstalled, and runs no controller that would do it.
func (b base) releaseRecordedSecret(ctx context.Context, object runtime.Object) error {
	key := recordedSecret(object)
	if key.Name == "" {
		return nil
	}
	secret, err := reconcile.Find[corev1.Secret](ctx, b.APIReader, key)
	if secret == nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, b.Client, secret, infrav1.InUseFinalizer)
}

// usersOfLostIdentities names the objects that need the Secret for an identity of CAPZ's that no longer exists.
func (b base) usersOfLostIdentities(ctx context.Context, secret client.ObjectKey) (users []string, err error) {
	claims, err := b.identityClaims(ctx)
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		identity, lost, err := b.Sites.LostIdentity(ctx, shared.RecordedAccess(claim.object))
		if err != nil {
			return nil, err
		}
		if lost && identity.SecretKey() == secret && controllerutil.ContainsFinalizer(claim.object, claim.finalizer) {
			users = append(users, client.ObjectKeyFromObject(claim.object).String())
		}
	}
	return users, nil
}

// storeAccess records an identity of CAPZ's before the control plane gets its finalizer.
func (p *planePass) storeAccess(ctx context.Context) error {
	plane := p.ControlPlane
	ref := site.Qualified(plane.Spec.IdentityRef, p.Group, plane.Namespace)
	record, err := p.Sites.RecordIdentity(ctx, ref, plane.Namespace)
	if err != nil {
		return err
	}
	return reconcile.WriteStatus(ctx, p.Client, plane, func() {
		plane.Status.Access = nil
		if record != nil {
			plane.Status.Access = &infrav1.Access{IdentityRef: ref, AzureEnvironment: plane.Spec.AzureEnvironment, Identity: record}
		}
	})
}
