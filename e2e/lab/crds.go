package lab

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// terminatingCRDInterval is how long a CRD may stay terminating between two updates by touchTerminatingCRDs.
const terminatingCRDInterval = 3 * time.Second

// touchTerminatingCRDs keeps updating an annotation on any CRD that stays terminating. On a busy machine the
// API server sometimes overlooks a deleted CRD until its resync five minutes later, and an update wakes it.
func touchTerminatingCRDs(mgr manager.Manager) error {
	kind := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
	touch := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		crd := kind.DeepCopy()
		err := mgr.GetClient().Get(ctx, request.NamespacedName, crd)
		if err != nil || crd.DeletionTimestamp == nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if intervals := time.Since(crd.DeletionTimestamp.Time) / terminatingCRDInterval; intervals > 0 {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"lab.microoperators.io/nudge":"%d"}}}`, intervals)
			err = mgr.GetClient().Patch(ctx, crd, client.RawPatch(types.MergePatchType, patch))
		}
		return reconcile.Result{RequeueAfter: terminatingCRDInterval}, client.IgnoreNotFound(err)
	}
	return builder.ControllerManagedBy(mgr).For(kind).Complete(reconcile.Func(touch))
}
