package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// Above so many objects in one location, a list of everything there is cheaper than a read of each.
const maxSingleReads = 10

// Location is one kind in one namespace, or in none if the kind has none.
type Location struct {
	Kind      schema.GroupVersionKind
	Resource  schema.GroupVersionResource
	Namespace string
}

// Locations returns where a record says that members may be. A kind that has gone has no objects.
func (c *Cluster) Locations(record membership.Record) (locations []Location, err error) {
	for kind := range record.Kinds {
		mapping, err := c.Mapping(schema.ParseGroupKind(kind))
		if errors.Is(err, ErrNotServed) {
			continue
		} else if err != nil {
			return nil, err
		}
		namespaces := sets.New("")
		if isNamespaced(mapping) {
			namespaces = record.Namespaces
		}
		for namespace := range namespaces {
			locations = append(locations, Location{mapping.GroupVersionKind, mapping.Resource, namespace})
		}
	}
	return locations, nil
}

// Objects holds objects by key.
type Objects = map[apply.Key]*unstructured.Unstructured

// Find returns those of the wanted objects that exist, and all that have the set's label in their locations or in the
// others given. If any read fails it returns nothing.
func (c *Cluster) Find(
	ctx context.Context, wanted []*unstructured.Unstructured, set membership.Set, others []Location,
) (Objects, error) {
	searches, err := c.searches(wanted, others)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	all := Objects{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for _, s := range searches {
		group.Go(func() error {
			found, err := c.search(ctx, s, set)
			if err != nil {
				return fmt.Errorf("reading %s: %w", s.Resource.GroupResource(), err)
			}
			mu.Lock()
			defer mu.Unlock()
			for _, object := range found {
				all[apply.KeyOf(object)] = object
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all, nil
}

type search struct {
	Location
	names sets.Set[string]
}

// searches reads an object at its manifest's version if that is served, because its fields are compared with the
// manifest's.
func (c *Cluster) searches(wanted []*unstructured.Unstructured, others []Location) (map[apply.Key]search, error) {
	searches := map[apply.Key]search{}
	for _, object := range wanted {
		kind := object.GroupVersionKind()
		at := apply.Key{GroupKind: kind.GroupKind(), Namespace: object.GetNamespace()}
		if _, known := searches[at]; !known {
			mapping, err := c.closestMapping(kind)
			if errors.Is(err, ErrNotServed) {
				continue
			} else if err != nil {
				return nil, err
			}
			searches[at] = search{Location{mapping.GroupVersionKind, mapping.Resource, at.Namespace}, sets.New[string]()}
		}
		searches[at].names.Insert(object.GetName())
	}
	for _, location := range others {
		if at := (apply.Key{GroupKind: location.Kind.GroupKind(), Namespace: location.Namespace}); searches[at].names == nil {
			searches[at] = search{Location: location}
		}
	}
	return searches, nil
}

func (c *Cluster) closestMapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if mapping, err := c.Mapping(kind.GroupKind(), kind.Version); !errors.Is(err, ErrNotServed) {
		return mapping, err
	}
	return c.Mapping(kind.GroupKind())
}

func (c *Cluster) search(
	ctx context.Context, s search, set membership.Set,
) (found []*unstructured.Unstructured, err error) {
	missing := s.names.Clone()
	if set.Exists() {
		if found, err = c.list(ctx, s.Location, client.MatchingLabels{membership.PartOfLabel: set.ID()}); err != nil {
			return nil, err
		}
	}
	for _, object := range found {
		missing.Delete(object.GetName())
	}
	if len(missing) > maxSingleReads {
		everything, err := c.list(ctx, s.Location)
		unwanted := func(o *unstructured.Unstructured) bool { return !missing.Has(o.GetName()) }
		return append(found, slices.DeleteFunc(everything, unwanted)...), err
	}
	for name := range missing {
		object, err := c.Read(ctx, s.Kind, s.Namespace, name)
		if err != nil {
			return nil, err
		} else if object != nil {
			found = append(found, object)
		}
	}
	return found, nil
}

// Read returns nil if there is no such object.
func (c *Cluster) Read(
	ctx context.Context, kind schema.GroupVersionKind, namespace, name string,
) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

func (c *Cluster) list(
	ctx context.Context, location Location, options ...client.ListOption,
) (objects []*unstructured.Unstructured, err error) {
	for next := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(location.Kind.GroupVersion().WithKind(location.Kind.Kind + "List"))
		paging := &client.ListOptions{Namespace: location.Namespace, Limit: 500, Continue: next}
		if err := c.List(ctx, &page, append(options, paging)...); err != nil {
			return nil, err
		}
		for i := range page.Items {
			objects = append(objects, &page.Items[i])
		}
		if next = page.GetContinue(); next == "" {
			return objects, nil
		}
	}
}
