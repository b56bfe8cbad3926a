package controller

import (
	"context"
	"sync"

	"github.com/microoperators/microoperators/operators/psc/internal/gce"
	"github.com/microoperators/microoperators/operators/psc/internal/inventory"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
)

// region is what is known of one region. Attachments are only ever in the cluster's; an endpoint is in that of its attachment.
type region struct {
	cloud         gce.Region
	operations    *operations.Tracker
	attachments   *inventory.Table[model.Attachment]
	loadBalancers *inventory.Table[model.LoadBalancer]
	endpoints     *inventory.Table[model.Endpoint]
	addresses     *inventory.Table[model.Address]
}

type regions struct {
	lifetime context.Context
	cloud    *gce.Client
	options  Options

	mu     sync.Mutex
	byName map[string]*region
}

func (r *regions) named(name string) *region {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.byName[name]; known != nil {
		return known
	}
	cloud, period, prefix := r.cloud.Region(name), r.options.Period, r.options.Cluster.EndpointPrefix()
	r.byName[name] = &region{
		cloud:         cloud,
		operations:    operations.NewTracker(r.lifetime, cloud, period),
		attachments:   inventory.NewTable(inventory.Source[model.Attachment]{List: cloud.Attachments, Get: cloud.Attachment}, period),
		loadBalancers: inventory.NewTable(inventory.Source[model.LoadBalancer]{List: cloud.LoadBalancers}, period),
		endpoints: inventory.NewTable(inventory.Source[model.Endpoint]{Get: cloud.Endpoint, List: func(ctx context.Context) (map[string]model.Endpoint, error) {
			return cloud.Endpoints(ctx, prefix)
		}}, period),
		addresses: inventory.NewTable(inventory.Source[model.Address]{Get: cloud.Address, List: func(ctx context.Context) (map[string]model.Address, error) {
			return cloud.Addresses(ctx, prefix)
		}}, period),
	}
	return r.byName[name]
}

// try starts one of the changes, as Tracker.Try does. When it has ended, its resource is read again and wake is called.
func (r *region) try(ctx context.Context, wake func(), changes ...operations.Change) error {
	return r.operations.Try(ctx, func(target model.Ref) {
		r.doubt(target)
		wake()
	}, changes...)
}

// busy is Tracker.Busy for each target in turn.
func (r *region) busy(ctx context.Context, wake func(), targets ...model.Ref) error {
	for _, target := range targets {
		if err := r.operations.Busy(ctx, target, func() {
			r.doubt(target)
			wake()
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *region) doubt(target model.Ref) {
	switch target.Collection {
	case model.Attachments:
		r.attachments.Doubt(target.Name)
	case model.Rules:
		r.endpoints.Doubt(target.Name)
	case model.Addresses:
		r.addresses.Doubt(target.Name)
	}
}
