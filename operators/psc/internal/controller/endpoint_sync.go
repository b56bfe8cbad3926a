package controller

import (
	"context"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/consume"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
	"github.com/microoperators/microoperators/operators/psc/internal/publish"
)

// sync returns nil if the address and the rule are as the spec says.
func (p *endpointPass) sync(ctx context.Context) error {
	if err := p.observe(ctx); err != nil {
		return err
	}
	// Only now, so that an object in a region that does not exist can be deleted.
	if err := reconcile.AddFinalizer(ctx, p.client, p.object, endpointFinalizer); err != nil {
		return err
	}
	desired, err := consume.Desire(p.object.Spec, p.Site)
	if err != nil {
		return err
	}
	desired.DefaultApplied = p.defaultApplied
	p.defaultApplied = desired.AppliesDefault(p.address)
	var changes []operations.Change
	for _, step := range desired.Next(p.address, p.rule) {
		changes = append(changes, p.change(step, desired))
	}
	if len(changes) == 0 {
		p.region.operations.Settle(p.addressRef, p.ruleRef)
		return nil
	}
	if err := p.confirm(ctx, p.object); err != nil {
		return err
	}
	return p.region.try(ctx, p.wake, changes...)
}

func (p *endpointPass) observe(ctx context.Context) (err error) {
	if err := p.idle(ctx); err != nil {
		return err
	}
	if p.address, err = p.region.addresses.Find(ctx, p.recently(), p.name); err != nil {
		return err
	}
	if p.rule, err = p.region.endpoints.Find(ctx, p.recently(), p.name); err != nil {
		return err
	}
	if p.address != nil && !p.owns(p.address.Description) {
		return notOwned(p.addressRef, p.address.Description)
	}
	if p.rule != nil && !p.owns(p.rule.Description) {
		return notOwned(p.ruleRef, p.rule.Description)
	}
	p.observed = true
	return nil
}

// idle returns nil if the address and the rule may be read.
func (p *endpointPass) idle(ctx context.Context) error {
	if was, err := model.ParseRef(p.object.Status.AddressURL, p.addressRef); err == nil && was.Name == p.name && !was.Matches(p.addressRef) {
		return publish.Elsewhere(was)
	}
	return p.region.busy(ctx, p.wake, p.addressRef, p.ruleRef)
}

func (p *endpointPass) owns(description string) bool {
	return p.Cluster.OwnsEndpoint(p.key, description)
}

func notOwned(resource model.Ref, description string) error {
	return reconcile.NeedsUser(publish.ReasonNotOwned, "%s is left alone, because its description gives it to another cluster or object: %q; check --gke-cluster-name", resource, description)
}

type startFunc = func(context.Context) (model.Operation, error)

func (p *endpointPass) change(step consume.Step, desired consume.Desired) operations.Change {
	cloud, mark := p.region.cloud, p.Cluster.EndpointMark(p.key)
	change := func(target model.Ref, reason, summary string, start startFunc) operations.Change {
		return operations.Change{Target: target, Reason: reason, Summary: summary, Content: summary + content(desired), Start: start}
	}
	checked := func(start startFunc) startFunc {
		return func(ctx context.Context) (model.Operation, error) {
			if err := p.checkDestination(ctx, desired); err != nil {
				return model.Operation{}, err
			}
			return start(ctx)
		}
	}
	switch step {
	case consume.ReserveAddress:
		return change(p.addressRef, operations.ReasonCreating, "reserving address "+p.name, checked(func(ctx context.Context) (model.Operation, error) {
			return cloud.CreateAddress(ctx, desired.Address(p.name, mark))
		}))
	case consume.Connect:
		return change(p.ruleRef, operations.ReasonCreating, "creating forwarding rule "+p.name, func(ctx context.Context) (model.Operation, error) {
			subnet, err := cloud.Subnet(ctx, p.address.Subnet)
			if err != nil {
				return model.Operation{}, err
			}
			return cloud.CreateEndpoint(ctx, p.name, desired.Endpoint(subnet.Network, mark))
		})
	case consume.Disconnect:
		return change(p.ruleRef, operations.ReasonUpdating, "replacing forwarding rule "+p.name, p.deleteRule)
	case consume.DisconnectToMove:
		return change(p.ruleRef, operations.ReasonUpdating, "moving forwarding rule "+p.name, checked(p.deleteRule))
	case consume.ReleaseAddressToMove:
		return change(p.addressRef, operations.ReasonUpdating, "moving address "+p.name+" from "+p.address.IP.String(), checked(p.deleteAddress))
	case consume.SetGlobalAccess:
		return change(p.ruleRef, operations.ReasonUpdating, "changing global access of forwarding rule "+p.name, func(ctx context.Context) (model.Operation, error) {
			return cloud.SetGlobalAccess(ctx, *p.rule, desired.GlobalAccess)
		})
	default:
		return change(p.ruleRef, operations.ReasonUpdating, "labelling forwarding rule "+p.name, func(ctx context.Context) (model.Operation, error) {
			return cloud.SetEndpointLabels(ctx, *p.rule, desired.LabelsFor(*p.rule))
		})
	}
}

func (p *endpointPass) checkDestination(ctx context.Context, desired consume.Desired) error {
	if err := desired.NeedSubnet(); err != nil {
		return err
	}
	subnet, err := p.region.cloud.Subnet(ctx, desired.Subnet)
	if err != nil {
		return err
	}
	if err := desired.CheckSubnet(subnet); err != nil || !desired.IP.IsValid() {
		return err
	}
	holders, err := p.region.cloud.AddressesAt(ctx, desired.IP)
	if err != nil {
		return err
	}
	return desired.CheckFree(p.name, holders)
}

func (p *endpointPass) deleteRule(ctx context.Context) (model.Operation, error) {
	return p.region.cloud.DeleteEndpoint(ctx, p.name)
}

func (p *endpointPass) deleteAddress(ctx context.Context) (model.Operation, error) {
	return p.region.cloud.DeleteAddress(ctx, p.name)
}
