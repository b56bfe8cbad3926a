package privateendpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/consume"
	"github.com/microoperators/microoperators/operators/psc/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
)

// ReasonServiceRefused means that the API server does not accept the endpoint's Service or EndpointSlice.
const ReasonServiceRefused = "ServiceRefused"

// apply executes the plan for the cloud, and guards its writes.
// It returns nil only if nothing is left to do.
func (r *Reconciler) apply(ctx context.Context, scope *Scope, observed observation, plan consume.Plan) error {
	if observed.input.Err != nil {
		return observed.input.Err
	}
	// The finalizer comes after the first successful read, so that an object in an unknown region can be deleted.
	err := scope.EnsureFinalizer(ctx)
	if err != nil {
		return err
	}
	if plan.SaveReplacement {
		err = saveReplacement(ctx, scope, plan.Progress.Replacement)
		if err != nil {
			return err
		}
	}
	observed.region.Operations.Forget(plan.Converged...)
	if len(plan.Actions) == 0 {
		return plan.Err
	}
	err = r.start(ctx, observed, plan.Actions)
	if plan.Actions[0].IsTrial {
		return explainTrial(err)
	}
	return err
}

// saveReplacement stores the working settings ahead of the cloud writes that would lose them.
func saveReplacement(ctx context.Context, scope *Scope, replacement *pscv1.Replacement) error {
	err := scope.SaveStatus(ctx, func() { scope.Object.Status.Replacement = replacement.DeepCopy() })
	if err != nil {
		return err
	}
	if scope.Object.Status.Replacement == nil {
		return shared.OutdatedCRDError("PrivateEndpoint")
	}
	return nil
}

// start starts the first action that is not backing off. Its error describes the write, and is never nil.
func (r *Reconciler) start(ctx context.Context, observed observation, actions []consume.Action) error {
	if err := shared.CheckCurrent(ctx, r.apiReader, observed.input.Object); err != nil {
		return err
	}
	changes := make([]operations.Change, len(actions))
	for i, action := range actions {
		changes[i] = operations.Change{
			ID:          action.ID(),
			Reason:      action.Reason,
			Description: action.Description,
			Start:       func(ctx context.Context) (model.Operation, error) { return send(ctx, observed, action) },
		}
	}
	return observed.region.Start(ctx, r.wake(observed.input.Object), changes...)
}

// send makes the cloud calls for an action. Its reads can fail the write, but never choose another.
//
// They are not in observe, because subnets have no cached list: here they run once per attempt and share the write's
// back-off. A failed check also counts as the write's refusal, which makes the next plan roll a replacement back.
func send(ctx context.Context, observed observation, action consume.Action) (model.Operation, error) {
	if action.ChecksDestination() {
		if err := checkDestination(ctx, observed, action.Desired); err != nil {
			return model.Operation{}, err
		}
	}
	cloud, current, desired := observed.region.Cloud, action.Current, action.Desired
	switch action.Step {
	case consume.ReserveAddress:
		return cloud.CreateAddress(ctx, desired.Address(current.Name(), current.Mark))
	case consume.Connect:
		subnet, err := cloud.Subnet(ctx, current.Address.Subnet)
		if err != nil {
			return model.Operation{}, err
		}
		return cloud.CreateEndpoint(ctx, current.Name(), desired.Endpoint(subnet.Network, current.Mark))
	case consume.SetGlobalAccess:
		return cloud.SetGlobalAccess(ctx, *current.Rule, desired.GlobalAccess)
	case consume.SetLabels:
		return cloud.SetEndpointLabels(ctx, *current.Rule, desired.LabelsFor(*current.Rule))
	case consume.Disconnect, consume.DisconnectToMove, consume.DeleteRule:
		return cloud.DeleteEndpoint(ctx, current.Name())
	case consume.ReleaseAddressToMove, consume.ReleaseAddress:
		return cloud.DeleteAddress(ctx, current.Name())
	default:
		return model.Operation{}, fmt.Errorf("unknown action %q", action.Step)
	}
}

// checkDestination fails if the desired subnet is unsuitable, or the desired IP is taken.
func checkDestination(ctx context.Context, observed observation, desired consume.Desired) error {
	if err := desired.RequireSubnet(); err != nil {
		return err
	}
	subnet, err := observed.region.Cloud.Subnet(ctx, desired.Subnet)
	if err != nil {
		return err
	}
	if err := desired.CheckSubnet(subnet); err != nil {
		return err
	}
	if !desired.IP.IsValid() {
		return nil
	}
	holders, err := observed.region.Cloud.AddressesAt(ctx, desired.IP)
	if err != nil {
		return err
	}
	// The trial may have held the IP, and a list may still show that.
	delete(holders, observed.input.Trial.Name())
	return desired.CheckFree(observed.input.Own.Name(), holders)
}

// explainTrial tells the user that a refused write was only a trial.
func explainTrial(err error) error {
	if !model.IsRefused(err) {
		return err
	}
	return fmt.Errorf("the current endpoint is kept, because a trial of its replacement failed: %w", err)
}

// applyService executes the plan for the Service and the EndpointSlice.
func (r *Reconciler) applyService(ctx context.Context, object *pscv1.PrivateEndpoint, plan consume.ServicePlan) error {
	var errs []error
	for _, action := range plan.Actions {
		if action.Desired == nil {
			// Deleting either child stops the traffic, so one failure does not hold up the other deletion.
			err := r.deleteChild(ctx, action.Current)
			errs = append(errs, err)
			continue
		}
		err := r.writeChild(ctx, object, action)
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			return reconcile.NeedsUser(ReasonServiceRefused, "%s: %w", action.Description, err)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(errors.Join(errs...), plan.Err)
}

func (r *Reconciler) writeChild(
	ctx context.Context, object *pscv1.PrivateEndpoint, action consume.ServiceAction,
) error {
	if action.Current != nil {
		patch := client.MergeFromWithOptions(action.Current, client.MergeFromWithOptimisticLock{})
		return r.client.Patch(ctx, action.Desired, patch)
	}
	// A foreground deletion removes the Service, and the cache may show that before it shows the object's deletion.
	if err := shared.CheckCurrent(ctx, r.apiReader, object); err != nil {
		return err
	}
	return r.client.Create(ctx, action.Desired)
}

func (r *Reconciler) deleteChild(ctx context.Context, child client.Object) error {
	unchanged := client.Preconditions{UID: new(child.GetUID()), ResourceVersion: new(child.GetResourceVersion())}
	err := r.client.Delete(ctx, child, unchanged)
	return client.IgnoreNotFound(err)
}
