package lab

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
)

// terminatingCRDInterval is how long a CRD may stay terminating between two updates by touchTerminatingCRDs.
const terminatingCRDInterval = 3 * time.Second

// touchTerminatingCRDs keeps updating an annotation on any CRD that stays terminating. On a busy machine the
// API server sometimes overlooks a deleted CRD until its resync five minutes later, and an update wakes it.
func touchTerminatingCRDs(mgr manager.Manager) error {
	touch := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		crd := reconcile.CRDMetadata()
		err := mgr.GetClient().Get(ctx, request.NamespacedName, crd)
		if err != nil || crd.DeletionTimestamp == nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if intervals := time.Since(crd.DeletionTimestamp.Time) / terminatingCRDInterval; intervals > 0 {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"lab.microoperators.io/nudge":"%d"}}}`, intervals)
			err = mgr.GetClient().Patch(ctx, crd, client.RawPatch(types.MergePatchType, patch))
		}
		return ctrl.Result{RequeueAfter: terminatingCRDInterval}, client.IgnoreNotFound(err)
	}
	return builder.ControllerManagedBy(mgr).For(reconcile.CRDMetadata()).Complete(ctrl.Func(touch))
}
