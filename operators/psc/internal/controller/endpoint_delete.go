package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
)

// remove returns nil once the object has been let go.
func (p *endpointPass) remove(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.object, endpointFinalizer) {
		return nil
	}
	if err := p.withdrawService(ctx); err != nil {
		return err
	}
	retain := p.object.Spec.DeletionPolicy == pscv1.Retain
	if !retain {
		if err := p.deleteOwn(ctx); err != nil {
			return err
		}
	}
	if err := reconcile.RemoveFinalizer(ctx, p.client, p.object, endpointFinalizer); err != nil {
		return err
	}
	p.region.operations.Settle(p.addressRef, p.ruleRef)
	if retain || p.address != nil || p.rule != nil {
		p.recorder.Eventf(p.object, nil, corev1.EventTypeNormal, reasonLeftInCloud, "Delete", "Retained, or not this object's to delete: the address or forwarding rule %s", p.name)
	}
	return nil
}

// deleteOwn returns nil once fresh reads find nothing that is the object's. The rule goes first, because it holds the address.
func (p *endpointPass) deleteOwn(ctx context.Context) (err error) {
	if err := p.idle(ctx); err != nil {
		return err
	}
	if p.rule, err = p.region.endpoints.Read(ctx, p.name); err != nil {
		return err
	}
	if p.address, err = p.region.addresses.Read(ctx, p.name); err != nil {
		return err
	}
	change := operations.Change{Reason: operations.ReasonDeleting}
	switch {
	case p.rule != nil && p.owns(p.rule.Description):
		change.Target, change.Summary, change.Start = p.ruleRef, "deleting forwarding rule "+p.name, p.deleteRule
	case p.address != nil && p.owns(p.address.Description):
		change.Target, change.Summary, change.Start = p.addressRef, "releasing address "+p.name, p.deleteAddress
	default:
		return nil
	}
	if err := p.confirm(ctx, p.object); err != nil {
		return err
	}
	return p.region.try(ctx, p.wake, change)
}
