package serviceimport

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/importplan"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// cloudObservation is what a reconcile knows of a service in Cloud Map.
type cloudObservation struct {
	// active is false if the operator may write nothing, or the namespace cannot have imports. Nothing was read then.
	active     bool
	membership clusterset.State
	// view is nil until the service has been read.
	view *mirror.View
	// unreachableErr says why the view may be out of date.
	unreachableErr error
}

func (c cloudObservation) isExported() bool { return c.view != nil && len(c.view.Exports) > 0 }

func (c cloudObservation) isUnreadable() bool { return c.view == nil && c.unreachableErr != nil }

// observeCloudMap has the mirror read the service if it differs from the index, and sets the timer for the next read.
func (r *Reconciler) observeCloudMap(ctx context.Context, scope *importScope) (cloudObservation, error) {
	key := scope.Key
	membership := r.Members.State()
	if !membership.Active || !r.watches(key.Namespace) {
		return cloudObservation{}, nil
	}
	canImport, err := r.CanImportInto(ctx, key.Namespace)
	if !canImport {
		r.Mirror.Forget(key)
		return cloudObservation{}, err
	}

	observed := cloudObservation{active: true, membership: membership, unreachableErr: membership.Unreachable}
	if !membership.Joined {
		if reconcile.Classify(membership.Unwritable).Class == reconcile.ClassNeedsUser {
			observed.unreachableErr = membership.Unwritable
		}
		return observed, nil
	}

	before := r.Mirror.View(key)
	result := r.Mirror.Observe(ctx, mirror.Query{
		Key:        key,
		ClusterSet: membership.ClusterSet,
		Hints:      r.Members.Hints(key),
		Imported:   scope.Object != nil,
	})
	if result.Fresh {
		r.ServiceRead(key, before != nil && result.View.Total < before.Total)
	}
	if result.RetryAfter > 0 {
		scope.RequeueAfter(result.RetryAfter)
	}
	observed.view = result.View
	if observed.unreachableErr == nil && result.Failing > r.Timing.Heartbeat {
		observed.unreachableErr = result.Err
	}
	return observed, nil
}

// CanImportInto reports whether the namespace exists and is not being deleted.
func (r *Reconciler) CanImportInto(ctx context.Context, name string) (bool, error) {
	namespace, err := reconcile.Find[corev1.Namespace](ctx, r.Client, model.Key{Name: name})
	return namespace != nil && namespace.DeletionTimestamp.IsZero(), err
}

// observation is what a reconcile knows of an exported service, in Cloud Map and in the cluster.
type observation = importplan.Input

func (r *Reconciler) observe(ctx context.Context, scope *importScope, cloud cloudObservation) (observation, error) {
	imported := importOrEmpty(scope)
	children, err := r.observeChildren(ctx, imported)
	if err != nil {
		return observation{}, err
	}
	serviceKey := model.Key{Namespace: imported.Namespace, Name: importplan.ServiceNameFor(imported, children.Services)}
	service, err := reconcile.Find[corev1.Service](ctx, r.Client, serviceKey)
	if err != nil {
		return observation{}, err
	}
	foreignSlices, err := derived.FindForeignSlices(ctx, r.Client, serviceKey)
	if err != nil {
		return observation{}, err
	}
	return observation{
		Import:              imported,
		Children:            children,
		ServiceName:         serviceKey.Name,
		Service:             service,
		ForeignSlices:       foreignSlices,
		Exports:             cloud.view.Exports,
		Cluster:             cloud.membership.Cluster,
		Lost:                cloud.membership.Lost,
		ExpireLast:          r.ExpireLast,
		AbandonIPs:          controller.StateOf[ipReuse](scope).abandoned,
		UnsupportedFamilies: r.unsupportedFamilies.list(),
	}, nil
}

func (r *Reconciler) observeChildren(ctx context.Context, imported *mcs.ServiceImport) (importplan.Children, error) {
	services, err := derived.FindServices(ctx, r.Client, imported)
	if err != nil {
		return importplan.Children{}, err
	}
	endpointSlices, err := derived.FindSlices(ctx, r.Client, imported)
	return importplan.Children{Services: services, Slices: endpointSlices}, err
}

func importOrEmpty(scope *importScope) *mcs.ServiceImport {
	if scope.Object != nil {
		return scope.Object
	}
	return &mcs.ServiceImport{ObjectMeta: metav1.ObjectMeta{Namespace: scope.Key.Namespace, Name: scope.Key.Name}}
}
