package controller

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
)

// janitor removes the empty services and namespaces that we created, where that is turned on. It holds up no finalizer.
type janitor struct{ *shared }

func (j *janitor) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("cleanup").WithOptions(workers(2)).WatchesRawSource(&j.cleanups).Complete(j)
}

func (j *janitor) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if !j.Cleanup || !j.members.State().Writable() || j.members.Announced(request.NamespacedName) != "" {
		return ctrl.Result{}, nil
	}
	err := j.cloud.RemoveIfEmpty(ctx, request.NamespacedName)
	if reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		// There is no object to carry a condition. The next resync tries again.
		log.FromContext(ctx).Error(err, "Cannot clean up")
		return ctrl.Result{}, nil
	}
	return reconcile.Result(ctx, err)
}
