package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/microoperators/microoperators/common/apply"
)

// LocationsIn returns a location for each kind that deleting a namespace would delete.
func (c *Cluster) LocationsIn(namespace string) (locations []Location, err error) {
	lists, err := discovery.ServerPreferredNamespacedResources(c.discovery)
	if err != nil {
		return nil, err
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			location := Location{version.WithKind(resource.Kind), version.WithResource(resource.Name), namespace}
			locations = append(locations, location)
		}
	}
	return locations, nil
}

// LocationsOf returns the one location that covers a kind in every namespace.
func (c *Cluster) LocationsOf(kind schema.GroupKind) ([]Location, error) {
	mapping, err := c.Mapping(kind)
	if err != nil {
		return nil, err
	}
	return []Location{{Kind: mapping.GroupVersionKind, Resource: mapping.Resource}}, nil
}

// ClaimsIn returns the location of a namespace's PersistentVolumeClaims. The namespace "" is all of them.
func ClaimsIn(namespace string) Location {
	version := corev1.SchemeGroupVersion
	return Location{version.WithKind("PersistentVolumeClaim"), version.WithResource("persistentvolumeclaims"), namespace}
}

// FindReason gives the metadata of the objects in the locations to a function, which may be called concurrently, and
// returns the first reason other than "". It returns the error of a failed list only if there is no such answer.
func (c *Cluster) FindReason(
	ctx context.Context, locations []Location, reasonFor func(apply.Key, metav1.Object) string,
) (string, error) {
	locations = slices.SortedFunc(slices.Values(locations), func(a, b Location) int {
		return strings.Compare(a.Resource.String(), b.Resource.String())
	})
	reasons, errs := make([]string, len(locations)), make([]error, len(locations))
	var group errgroup.Group
	group.SetLimit(Concurrency)
	for i, location := range locations {
		group.Go(func() error {
			reasons[i], errs[i] = c.findReasonIn(ctx, location, reasonFor)
			return nil
		})
	}
	_ = group.Wait()
	if reason := cmp.Or(reasons...); reason != "" {
		return reason, nil
	}
	return "", cmp.Or(errs...)
}

func (c *Cluster) findReasonIn(
	ctx context.Context, location Location, reasonFor func(apply.Key, metav1.Object) string,
) (string, error) {
	options := metav1.ListOptions{Limit: 500}
	for {
		page, err := c.metadata.Resource(location.Resource).Namespace(location.Namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			// The kind's CRD has just gone.
			return "", nil
		}
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", location.Resource.GroupResource(), err)
		}
		for i := range page.Items {
			item := &page.Items[i]
			key := apply.Key{GroupKind: location.Kind.GroupKind(), Namespace: item.Namespace, Name: item.Name}
			if reason := reasonFor(key, item); reason != "" {
				return reason, nil
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return "", nil
		}
	}
}

// ListKind returns every object of a kind in a namespace. A kind that is not served has none.
func (c *Cluster) ListKind(
	ctx context.Context, kind schema.GroupKind, namespace string,
) ([]*unstructured.Unstructured, error) {
	mapping, err := c.Mapping(kind)
	if errors.Is(err, ErrNotServed) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return c.list(ctx, Location{mapping.GroupVersionKind, mapping.Resource, namespace})
}
