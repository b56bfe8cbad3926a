// Package region ties together one region's cloud client, its cached reads and its running operations.
// All objects in a region share them. Attachments are always in the cluster's region, and an endpoint is in the
// region of the attachment that it connects to.
package region

import (
	"context"
	"sync"
	"time"

	"github.com/microoperators/microoperators/operators/psc/internal/gce"
	"github.com/microoperators/microoperators/operators/psc/internal/inventory"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
)

// Region is psc's view of one region.
type Region struct {
	Cloud      gce.Region
	Operations *operations.Tracker

	Attachments   *inventory.Table[model.Attachment]
	LoadBalancers *inventory.Table[model.LoadBalancer]
	Endpoints     *inventory.Table[model.Endpoint]
	Addresses     *inventory.Table[model.Address]
}

// Start is Tracker.Start. When a change has ended, it invalidates the cached resource and calls wake.
func (r *Region) Start(ctx context.Context, wake func(), changes ...operations.Change) error {
	return r.Operations.Start(ctx, r.onEnd(wake), changes...)
}

// CheckIdle is Tracker.CheckIdle for each resource. When an operation has ended, it does the same as Start.
func (r *Region) CheckIdle(ctx context.Context, wake func(), resources ...model.Ref) error {
	for _, resource := range resources {
		if err := r.Operations.CheckIdle(ctx, resource, r.onEnd(wake)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Region) onEnd(wake func()) func(model.Ref) {
	return func(resource model.Ref) {
		switch resource.Collection {
		case model.Attachments:
			r.Attachments.Invalidate(resource.Name)
		case model.Rules:
			r.Endpoints.Invalidate(resource.Name)
		case model.Addresses:
			r.Addresses.Invalidate(resource.Name)
		}
		wake()
	}
}

// Set creates each Region on first use.
type Set struct {
	lifetime       context.Context
	cloud          *gce.Client
	period         time.Duration
	endpointPrefix string

	mu     sync.Mutex
	byName map[string]*Region
}

// NewSet returns an empty set. Its regions list only the endpoints and addresses whose names have the prefix.
// They follow operations until lifetime ends.
func NewSet(lifetime context.Context, cloud *gce.Client, period time.Duration, endpointPrefix string) *Set {
	return &Set{
		lifetime:       lifetime,
		cloud:          cloud,
		period:         period,
		endpointPrefix: endpointPrefix,
		byName:         map[string]*Region{},
	}
}

// Get returns the region of that name.
func (s *Set) Get(name string) *Region {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		s.byName[name] = s.newRegion(s.cloud.Region(name))
	}
	return s.byName[name]
}

func (s *Set) newRegion(cloud gce.Region) *Region {
	attachments := inventory.Source[model.Attachment]{List: cloud.Attachments, Get: cloud.Attachment}
	loadBalancers := inventory.Source[model.LoadBalancer]{List: cloud.LoadBalancers}
	endpoints := inventory.Source[model.Endpoint]{
		List: func(ctx context.Context) (map[string]model.Endpoint, error) {
			return cloud.Endpoints(ctx, s.endpointPrefix)
		},
		Get: cloud.Endpoint,
	}
	addresses := inventory.Source[model.Address]{
		List: func(ctx context.Context) (map[string]model.Address, error) {
			return cloud.Addresses(ctx, s.endpointPrefix)
		},
		Get: cloud.Address,
	}
	return &Region{
		Cloud:         cloud,
		Operations:    operations.NewTracker(s.lifetime, cloud, s.period),
		Attachments:   inventory.NewTable(attachments, s.period),
		LoadBalancers: inventory.NewTable(loadBalancers, s.period),
		Endpoints:     inventory.NewTable(endpoints, s.period),
		Addresses:     inventory.NewTable(addresses, s.period),
	}
}
