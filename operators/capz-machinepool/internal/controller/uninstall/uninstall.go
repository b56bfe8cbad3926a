// Package uninstall ends the deletion of the operator's CRDs when the operator cannot start its controllers.
package uninstall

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
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremachinepool"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremachinepoolmachine"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremanagedmachinepool"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identitysecret"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
)

// Finish releases the objects of each CRD that is being deleted, as with Retain, and does not call Azure.
//
// It is for an operator that cannot start because one of its CRDs has gone already. The deletion of the others would
// otherwise never end. The client in deps must have no cache.
func Finish(ctx context.Context, deps shared.Deps) error {
	var errs []error
	for _, each := range []struct {
		kind schema.GroupKind
		list client.ObjectList
	}{
		{deps.Kinds.Pool, &infrav1.AzureMachinePoolList{}},
		{deps.Kinds.Machine, &infrav1.AzureMachinePoolMachineList{}},
		{deps.Kinds.ManagedPool, &infrav1.AzureManagedMachinePoolList{}},
		{deps.Kinds.ControlPlane, &infrav1.AzureManagedControlPlaneList{}},
		{deps.Kinds.Identity, &infrav1.AzureClusterIdentityList{}},
	} {
		err := releaseKind(ctx, deps, each.kind, each.list)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func releaseKind(ctx context.Context, deps shared.Deps, kind schema.GroupKind, list client.ObjectList) error {
	uninstalling, err := deps.Related.AnyCRDDeleting(ctx, kind)
	if err != nil || !uninstalling {
		return err
	}
	err = deps.APIReader.List(ctx, list, client.InNamespace(deps.Namespace))
	if err != nil {
		return capi.IgnoreMissing(err)
	}
	var errs []error
	err = meta.EachListItem(list, func(object runtime.Object) error {
		err := releaseObject(ctx, deps, object)
		errs = append(errs, err)
		return nil
	})
	return errors.Join(append(errs, err)...)
}

func releaseObject(ctx context.Context, deps shared.Deps, object runtime.Object) error {
	err := identitysecret.Release(ctx, deps, identitysecret.RecordedKey(object))
	if err != nil {
		return err
	}
	switch object := object.(type) {
	case *infrav1.AzureMachinePool:
		return azuremachinepool.Release(ctx, deps, object)
	case *infrav1.AzureMachinePoolMachine:
		return azuremachinepoolmachine.Release(ctx, deps, object)
	case *infrav1.AzureManagedMachinePool:
		return azuremanagedmachinepool.Release(ctx, deps, object)
	case *infrav1.AzureManagedControlPlane:
		return reconcile.RemoveFinalizer(ctx, deps.Client, object, infrav1.ControlPlaneFinalizer)
	case *infrav1.AzureClusterIdentity:
		return azureclusteridentity.Release(ctx, deps, object)
	default:
		return nil
	}
}
