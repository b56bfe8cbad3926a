package identitysecret

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
)

func (r *Reconciler) apply(ctx context.Context, observed observation, next action) error {
	switch next {
	case addFinalizer:
		return r.deps.Secrets.Hold(ctx, observed.secret)
	case removeFinalizer:
		return r.deps.Secrets.Release(ctx, observed.secret)
	case blockDeletion:
		r.deps.Recorder.Eventf(observed.secret, nil, corev1.EventTypeNormal, "InUse", "Delete",
			"waiting for %s", capi.JoinNames(observed.users.Active))
	case leaveAsIs:
	}
	return nil
}

// Release removes a Secret's finalizer whoever uses it. It is for an operator that is being uninstalled, and runs no
// controllers. The key may be zero.
func Release(ctx context.Context, deps shared.Deps, key client.ObjectKey) error {
	secret, err := reconcile.Find[corev1.Secret](ctx, deps.APIReader, key)
	if secret == nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, deps.Client, secret, infrav1.InUseFinalizer)
}
