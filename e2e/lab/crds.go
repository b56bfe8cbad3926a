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

// nudgeDeletedCRDs touches a CRD that stays terminating. On a busy machine the API server now and then overlooks one until its resync, five minutes later.
func nudgeDeletedCRDs(mgr manager.Manager) error {
	const patience = 3 * time.Second
	kind := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	return builder.ControllerManagedBy(mgr).For(kind).Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		crd := kind.DeepCopy()
		err := mgr.GetClient().Get(ctx, request.NamespacedName, crd)
		if err != nil || crd.DeletionTimestamp == nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if rounds := time.Since(crd.DeletionTimestamp.Time) / patience; rounds > 0 {
			err = mgr.GetClient().Patch(ctx, crd, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"lab.microoperators.io/nudge":"%d"}}}`, rounds)))
		}
		return reconcile.Result{RequeueAfter: patience}, client.IgnoreNotFound(err)
	}))
}
