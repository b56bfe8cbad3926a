// Package cleanup deletes the empty Cloud Map services and namespaces that an operator of ours created.
//
// It is a controller of its own so that it holds up no export's finalizer. Its keys name Cloud Map services, or
// namespaces if they have no name. No Kubernetes object stands behind a key.
package cleanup

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Cloud is the part of *cloudmap.Client that a Reconciler uses.
type Cloud interface {
	RemoveIfEmpty(ctx context.Context, key model.Key) error
}

// noObject fills the loop's type parameter. It is always nil.
type noObject = *metav1.PartialObjectMetadata

// Reconciler cleans up one service at a time.
type Reconciler struct {
	Cloud   Cloud
	Members *clusterset.Membership
	// Enabled is the --cleanup flag.
	Enabled bool
}

// SetupWithManager adds the controller. The trigger brings all of its keys.
func (r *Reconciler) SetupWithManager(mgr manager.Manager, trigger *controller.Trigger) error {
	loop := &controller.Loop[noObject]{
		Name:    "cleanup",
		Workers: 2,
		Get:     func(context.Context, model.Key) (noObject, error) { return nil, nil },
		Missing: r.Reconcile,
	}
	_, err := loop.Register(mgr, trigger)
	return err
}

// Reconcile deletes the key's service, and then its namespace, if each is empty.
func (r *Reconciler) Reconcile(ctx context.Context, scope *controller.Scope[noObject]) error {
	isExported := r.Members.OwnHint(scope.Key) != ""
	if !r.Enabled || !r.Members.State().Writable() || isExported {
		return nil
	}
	err := r.Cloud.RemoveIfEmpty(ctx, scope.Key)
	if reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		// No object can carry a condition, so the log is the only report. The next resync tries again.
		log.FromContext(ctx).Error(err, "Cannot clean up")
		return nil
	}
	return err
}
