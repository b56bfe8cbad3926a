package serviceimport

import (
	"context"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/importplan"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
)

// ReconcileDelete only reads the service. Imports have no finalizer, and the garbage collector deletes their children.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *importScope) error {
	scope.SkipStatus()
	_, err := r.observeCloudMap(ctx, scope)
	return err
}

// reconcileUnexported deletes what the cluster holds of a service with no known export. The view is nil if unread.
func (r *Reconciler) reconcileUnexported(ctx context.Context, scope *importScope, view *mirror.View) error {
	children, err := r.observeChildren(ctx, importOrEmpty(scope))
	if err != nil {
		return err
	}
	var actions []importplan.Action
	switch {
	case scope.Object == nil:
		actions = importplan.DeleteLeftovers(children)
	case view == nil:
		// Only a successful read shows that the exports have gone.
	case view.Opaque:
		// A cluster on a later release still exports the service, with no endpoints.
		actions = importplan.DeleteSlices(children)
	default:
		actions = importplan.DeleteImport(scope.Object, children)
	}
	return r.execute(ctx, actions)
}
