package privateendpoint

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/consume"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
	"github.com/microoperators/microoperators/operators/psc/internal/region"
)

// observation is everything that one reconcile reads.
// input and children each hold their own read error, because either part can be reconciled without the other.
type observation struct {
	// region is that of the attachment which the endpoint connects to.
	region   *region.Region
	input    consume.Input
	children consume.Children
	// hasLeftovers is true in a deletion if the cloud has resources of the endpoint's name that psc will not delete.
	hasLeftovers bool
}

// observe reads the object's cloud resources and its children. It writes nothing.
func (r *Reconciler) observe(ctx context.Context, object *pscv1.PrivateEndpoint) (observation, error) {
	observed, err := r.newObservation(object)
	if err != nil {
		return observation{}, err
	}
	observed.input = r.observeCloud(ctx, observed.region, observed.input)
	if reconcile.IsInconclusive(observed.input.Err) {
		return observation{}, observed.input.Err
	}
	observed.children = r.observeChildren(ctx, object)
	return observed, nil
}

// newObservation returns the part of an observation that needs no read: the region, and the resources' names.
func (r *Reconciler) newObservation(object *pscv1.PrivateEndpoint) (observation, error) {
	target, err := consume.Target(object.Spec)
	if err != nil {
		return observation{}, err
	}
	region := r.regions.Get(target.Region)
	resources := func(name string, mark owner.Mark) consume.Resources {
		return consume.Resources{
			AddressRef: region.Cloud.Ref(model.Addresses, name),
			RuleRef:    region.Cloud.Ref(model.Rules, name),
			Mark:       mark,
		}
	}
	cluster, key := r.options.Cluster, client.ObjectKeyFromObject(object)
	return observation{region: region, input: consume.Input{
		Object: object,
		Site:   r.options.Site,
		Period: r.options.Period,
		Own:    resources(cluster.EndpointName(key), cluster.EndpointMark(key)),
		Trial:  resources(cluster.TrialEndpointName(key), cluster.EndpointMark(key).ForTrial()),
	}}, nil
}

// observeCloud returns the input with the cached cloud resources filled in, or with Err set.
func (r *Reconciler) observeCloud(ctx context.Context, region *region.Region, in consume.Input) consume.Input {
	in.Err = r.checkIdle(ctx, region, in)
	if in.Err != nil {
		return in
	}
	in.Own, in.Err = r.findResources(ctx, region, in.Own)
	if in.Err != nil {
		return in
	}
	in.Err = r.checkOwned(in)
	if in.Err != nil {
		return in
	}
	in.Trial, in.Err = r.findResources(ctx, region, in.Trial)
	in.Trial = ownedTrial(in.Trial)
	in.History = region.Operations.History(in.Own.Refs()...)
	return in
}

// checkIdle returns nil if a read would show the true state. An insert that is still running would not show.
func (r *Reconciler) checkIdle(ctx context.Context, region *region.Region, in consume.Input) error {
	reported, err := model.ParseRef(in.Object.Status.AddressURL, in.Own.AddressRef)
	if err == nil && reported.Name == in.Own.Name() && !reported.Matches(in.Own.AddressRef) {
		return owner.ElsewhereError(reported)
	}
	if err := region.CheckIdle(ctx, r.wake(in.Object), in.Own.Refs()...); err != nil {
		return err
	}
	return explainTrial(region.CheckIdle(ctx, r.wake(in.Object), in.Trial.Refs()...))
}

// findResources fills in the address and the rule from the cached lists, whoever owns them.
func (r *Reconciler) findResources(
	ctx context.Context, region *region.Region, resources consume.Resources,
) (consume.Resources, error) {
	var err error
	resources.Address, err = region.Addresses.Find(ctx, r.options.StaleBefore(), resources.Name())
	if err != nil {
		return resources, err
	}
	resources.Rule, err = region.Endpoints.Find(ctx, r.options.StaleBefore(), resources.Name())
	return resources, err
}

// checkOwned fails if someone else's address or rule has the endpoint's name.
func (r *Reconciler) checkOwned(in consume.Input) error {
	owned := r.ownedResources(in)
	switch {
	case owned.Address != in.Own.Address:
		return notOwnedError(in.Own.AddressRef, in.Own.Address.Description)
	case owned.Rule != in.Own.Rule:
		return notOwnedError(in.Own.RuleRef, in.Own.Rule.Description)
	default:
		return nil
	}
}

func notOwnedError(resource model.Ref, description string) error {
	return reconcile.NeedsUser(owner.ReasonNotOwned,
		"%s is left alone, because its description gives it to another cluster or object: %q; "+
			"check --gke-cluster-name", resource, description)
}

// ownedResources returns in.Own without any resource that is someone else's.
func (r *Reconciler) ownedResources(in consume.Input) consume.Resources {
	return in.Own.Filter(func(description string) bool {
		return r.options.Cluster.OwnsEndpoint(client.ObjectKeyFromObject(in.Object), description)
	})
}

// ownedTrial returns the trial without any resource that is someone else's.
func ownedTrial(trial consume.Resources) consume.Resources {
	return trial.Filter(func(description string) bool {
		return owner.ParseMark(description).Resource == trial.Mark.Resource
	})
}

// observeChildren reads the objects that have the names of the endpoint's Service and EndpointSlice.
func (r *Reconciler) observeChildren(ctx context.Context, object *pscv1.PrivateEndpoint) consume.Children {
	if object.Spec.Service == nil {
		return readChildren(ctx, r.client, object)
	}
	var children consume.Children
	children.Service, children.Err = findChild[corev1.Service](ctx, r, object, client.ObjectKeyFromObject(object))
	if children.Err != nil || children.Service != nil && !consume.IsChild(object, children.Service) {
		return children
	}
	children.Slice, children.Err = findChild[discoveryv1.EndpointSlice](ctx, r, object, consume.SliceKey(object))
	return children
}

// findChild asks the API server unless the cache has the endpoint's child. The cache lacks field managers,
// objects that have only just been created, and any EndpointSlice whose label has been removed.
func findChild[T any, P mapper.Pointer[T]](
	ctx context.Context, r *Reconciler, object *pscv1.PrivateEndpoint, key client.ObjectKey,
) (P, error) {
	child, err := reconcile.Find[T, P](ctx, r.client, key)
	if err != nil || child != nil && consume.IsChild(object, child) {
		return child, err
	}
	return reconcile.Find[T, P](ctx, r.apiReader, key)
}

// readChildren reads both children through one reader.
func readChildren(ctx context.Context, reader client.Reader, object *pscv1.PrivateEndpoint) consume.Children {
	slice, sliceErr := reconcile.Find[discoveryv1.EndpointSlice](ctx, reader, consume.SliceKey(object))
	service, serviceErr := reconcile.Find[corev1.Service](ctx, reader, client.ObjectKeyFromObject(object))
	return consume.Children{Service: service, Slice: slice, Err: errors.Join(sliceErr, serviceErr)}
}

// refresh lists the rules and the addresses of each region that has an endpoint, for the poller.
func (r *Reconciler) refresh(ctx context.Context) ([]client.ObjectKey, error) {
	var list pscv1.PrivateEndpointList
	if err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	keys := make([]client.ObjectKey, len(list.Items))
	names := sets.New[string]()
	for i := range list.Items {
		keys[i] = client.ObjectKeyFromObject(&list.Items[i])
		if target, err := consume.Target(list.Items[i].Spec); err == nil {
			names.Insert(target.Region)
		}
	}
	var errs []error
	for name := range names {
		region := r.regions.Get(name)
		errs = append(errs, region.Endpoints.Refresh(ctx, time.Now()))
		errs = append(errs, region.Addresses.Refresh(ctx, time.Now()))
	}
	return keys, errors.Join(errs...)
}
