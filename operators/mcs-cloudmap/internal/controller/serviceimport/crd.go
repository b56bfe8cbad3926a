package serviceimport

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/importplan"
)

// An uninstall deletes the CRDs in any order, and the ServiceImport CRD usually goes first, since imports have no
// finalizer. The operator runs without it, so that it can still withdraw the exports.

const missingImportCRD = "the cluster does not serve the CRD serviceimports.multicluster.x-k8s.io at v1beta1, " +
	"so nothing is imported: install or upgrade the mcs-cloudmap chart with crds.enabled=true"

// watchImports has the controller watch ServiceImports, now or as soon as their CRD is served.
func (r *Reconciler) watchImports(mgr manager.Manager, registered runtimecontroller.Controller) error {
	imports := mapper.Watch(mgr.GetCache(), mapper.Self[*mcs.ServiceImport]())
	checkServed := func() error {
		_, err := mgr.GetRESTMapper().RESTMapping(derived.ImportKind, mcs.GroupVersion.Version)
		return err
	}
	err := checkServed()
	if err == nil {
		return registered.Watch(imports)
	}
	if !meta.IsNoMatchError(err) {
		return err
	}
	mgr.GetLogger().Error(nil, missingImportCRD)
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for cloudmap.Sleep(ctx, r.Timing.Heartbeat) == nil {
			if checkServed() == nil {
				return registered.Watch(imports)
			}
		}
		return nil
	}))
}

// isImportCRDGone reports whether an import could not be created because its CRD is being deleted, or has been.
func isImportCRDGone(err error) bool {
	if meta.IsNoMatchError(err) || apierrors.IsMethodNotSupported(err) {
		return true
	}
	if apierrors.IsForbidden(err) {
		return strings.Contains(err.Error(), "custom resource definition is terminating")
	}
	// This also covers a namespace that has just gone, which leaves nothing to import into either.
	return apierrors.IsNotFound(err)
}

// awaitImportCRD deletes what is left of an import that cannot be created, and says when to try again.
func (r *Reconciler) awaitImportCRD(ctx context.Context, children importplan.Children) error {
	actions := importplan.DeleteLeftovers(children)
	err := r.execute(ctx, actions)
	if err != nil {
		return err
	}
	return reconcile.Wait(r.Timing.Heartbeat, string(mcs.ServiceImportReasonPending), missingImportCRD)
}
