package privateendpoint

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/consume"
	"github.com/microoperators/microoperators/operators/psc/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/psc/internal/crd"
	"github.com/microoperators/microoperators/operators/psc/internal/region"
)

// ReconcileDelete takes one step towards deleting the object's Service, rule and address, in that order.
// It returns nil once they have gone or are to be retained, and the loop then removes the finalizer.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *Scope) error {
	keepStatus(scope)
	retain, err := shared.ShouldRetain(ctx, r.apiReader, scope.Object.Spec.DeletionPolicy, crd.Endpoints)
	if err != nil {
		return err
	}
	observed, err := r.observeDeletion(ctx, scope.Object, retain)
	if err != nil {
		return err
	}

	servicePlan := consume.NewServiceDeletePlan(scope.Object, observed.children)
	plan := consume.NewDeletePlan(observed.input)

	err = r.applyService(ctx, scope.Object, servicePlan)
	if err != nil {
		return err
	}
	err = r.apply(ctx, scope, observed, plan)
	switch {
	case retain && isFailure(err):
		// Retain must work without the cloud, so a trial that cannot be deleted does not hold up the object.
		r.recorder.Eventf(scope.Object, nil, corev1.EventTypeWarning, shared.EventLeftInCloud, "Delete",
			"Cannot delete the trial address and forwarding rule %s; delete them by hand", observed.input.Trial.Name())
	case err != nil:
		return err
	}

	scope.AfterWrite(func(context.Context, error) error {
		observed.region.Operations.Forget(observed.input.Own.Refs()...)
		observed.region.Operations.Forget(observed.input.Trial.Refs()...)
		if observed.hasLeftovers {
			r.recorder.Eventf(scope.Object, nil, corev1.EventTypeNormal, shared.EventLeftInCloud, "Delete",
				"Retained, or not this object's to delete: the address or forwarding rule %s", observed.input.Own.Name())
		}
		return nil
	})
	return nil
}

// observeDeletion reads afresh what the deletion must remove. With retain, that is only the children and the trial.
func (r *Reconciler) observeDeletion(
	ctx context.Context, object *pscv1.PrivateEndpoint, retain bool,
) (observation, error) {
	observed, err := r.newObservation(object)
	if err != nil {
		return observation{}, err
	}
	if retain {
		observed.input = r.readTrialToDelete(ctx, observed.region, observed.input)
		observed.hasLeftovers = true
	} else {
		observed.input, observed.hasLeftovers = r.readAllToDelete(ctx, observed.region, observed.input)
	}
	// The cache lacks an EndpointSlice whose label has been removed.
	observed.children = readChildren(ctx, r.apiReader, object)
	return observed, nil
}

// readAllToDelete returns the input with the next resources to delete, or with Err set.
// It also reports whether someone else's resource has the endpoint's name.
func (r *Reconciler) readAllToDelete(
	ctx context.Context, region *region.Region, in consume.Input,
) (_ consume.Input, foundForeign bool) {
	in.Err = r.checkIdle(ctx, region, in)
	if in.Err != nil {
		return in, false
	}
	in.Own, in.Err = readResources(ctx, region, in.Own)
	foundForeign = r.checkOwned(in) != nil
	in.Own = r.ownedResources(in)
	if in.Err == nil && in.Own.Address == nil && in.Own.Rule == nil {
		in.Trial, in.Err = readResources(ctx, region, in.Trial)
		in.Trial = ownedTrial(in.Trial)
	}
	return in, foundForeign
}

// readTrialToDelete returns the input with the trial's resources, or with Err set.
// It calls the cloud only if the status shows a trial and the object is not paused.
func (r *Reconciler) readTrialToDelete(ctx context.Context, region *region.Region, in consume.Input) consume.Input {
	if in.Object.Status.TrialName == "" || reconcile.Paused(in.Object) {
		return in
	}
	in.Err = r.checkIdle(ctx, region, in)
	if in.Err != nil {
		return in
	}
	in.Trial, in.Err = readResources(ctx, region, in.Trial)
	in.Trial = ownedTrial(in.Trial)
	return in
}

// readResources is findResources without the cache, because a deletion must not trust a list that lags.
func readResources(ctx context.Context, region *region.Region, resources consume.Resources) (consume.Resources, error) {
	var err error
	resources.Rule, err = region.Endpoints.Read(ctx, resources.Name())
	if err != nil {
		return resources, err
	}
	resources.Address, err = region.Addresses.Read(ctx, resources.Name())
	return resources, err
}

// isFailure tells a failed step from one that is still in progress.
func isFailure(err error) bool {
	return err != nil && !reconcile.IsInconclusive(err) && reconcile.Classify(err).Class != reconcile.ClassWait
}

// Uninstall deletes every object's children, removes psc's finalizer, and retains the cloud resources.
// It runs without a manager.
func Uninstall(ctx context.Context, c client.Client, namespace string) error {
	var list pscv1.PrivateEndpointList
	if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return err
	}
	r := &Reconciler{client: c, apiReader: c}
	for i := range list.Items {
		object := &list.Items[i]
		plan := consume.NewServiceDeletePlan(object, readChildren(ctx, c, object))
		err := r.applyService(ctx, object, plan)
		if err != nil {
			return err
		}
		err = reconcile.RemoveFinalizer(ctx, c, object, finalizer)
		if err != nil {
			return err
		}
	}
	return nil
}
