package controller

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azureclusteridentity"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremanagedmachinepool"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identitysecret"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// FinishUninstall releases the objects of each CRD that is being deleted, as with Retain, and does not call Azure.
//
// It is for an operator that cannot start because one of its CRDs has gone already. The deletion of the others would
// otherwise never end. The client must have no cache.
func FinishUninstall(ctx context.Context, c client.Client, options Options) error {
	b := base{shared.NewDeps(c, c, nil, nil, options)}
	var errs []error
	for _, each := range []struct {
		kind schema.GroupKind
		list client.ObjectList
	}{
		{b.Kinds.Pool, &infrav1.AzureMachinePoolList{}},
		{b.Kinds.Machine, &infrav1.AzureMachinePoolMachineList{}},
		{b.Kinds.ManagedPool, &infrav1.AzureManagedMachinePoolList{}},
		{b.Kinds.ControlPlane, &infrav1.AzureManagedControlPlaneList{}},
		{b.Kinds.Identity, &infrav1.AzureClusterIdentityList{}},
	} {
		errs = append(errs, b.releaseKind(ctx, each.kind, each.list))
	}
	return errors.Join(errs...)
}

func (b base) releaseKind(ctx context.Context, kind schema.GroupKind, list client.ObjectList) error {
	uninstalling, err := b.Related.AnyCRDDeleting(ctx, kind)
	if err != nil || !uninstalling {
		return err
	}
	err = b.APIReader.List(ctx, list, client.InNamespace(b.Namespace))
	if err != nil {
		return capi.IgnoreMissing(err)
	}
	var errs []error
	err = meta.EachListItem(list, func(object runtime.Object) error {
		errs = append(errs, b.releaseObject(ctx, object))
		return nil
	})
	return errors.Join(append(errs, err)...)
}

func (b base) releaseObject(ctx context.Context, object runtime.Object) error {
	err := identitysecret.Release(ctx, b.Deps, identitysecret.RecordedKey(object))
	if err != nil {
		return err
	}
	switch object := object.(type) {
	case *infrav1.AzureMachinePool:
		owners, err := b.Related.Uncached().Owners(ctx, object)
		if err != nil {
			return err
		}
		p := &poolPass{AzureMachinePoolReconciler: &AzureMachinePoolReconciler{base: b}, Request: scaleset.Request{Pool: object}}
		return p.release(ctx, owners, keepNodes)
	case *infrav1.AzureMachinePoolMachine:
		return b.releaseRecord(ctx, object)
	case *infrav1.AzureManagedMachinePool:
		return azuremanagedmachinepool.Release(ctx, b.Deps, object)
	case *infrav1.AzureManagedControlPlane:
		return reconcile.RemoveFinalizer(ctx, b.Client, object, infrav1.ControlPlaneFinalizer)
	case *infrav1.AzureClusterIdentity:
		return azureclusteridentity.Release(ctx, b.Deps, object)
	default:
		return nil
	}
}
