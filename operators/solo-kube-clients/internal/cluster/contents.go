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

// PlacesIn returns a place for each kind that deleting a namespace would delete.
func (c *Cluster) PlacesIn(namespace string) (places []Place, err error) {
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
			places = append(places, Place{version.WithKind(resource.Kind), version.WithResource(resource.Name), namespace})
		}
	}
	return places, nil
}

// PlacesOf returns the one place that covers a kind in every namespace.
func (c *Cluster) PlacesOf(kind schema.GroupKind) ([]Place, error) {
	mapping, err := c.Mapping(kind)
	if err != nil {
		return nil, err
	}
	return []Place{{Kind: mapping.GroupVersionKind, Resource: mapping.Resource}}, nil
}

// ClaimsIn returns the place of a namespace's PersistentVolumeClaims. The namespace "" is all of them.
func ClaimsIn(namespace string) Place {
	version := corev1.SchemeGroupVersion
	return Place{version.WithKind("PersistentVolumeClaim"), version.WithResource("persistentvolumeclaims"), namespace}
}

// Describe gives the metadata of the objects in the places to a function, which may be called concurrently, and
// returns its first answer other than "". It returns the error of a failed list only if there is no such answer.
func (c *Cluster) Describe(
	ctx context.Context, places []Place, describe func(apply.Key, metav1.Object) string,
) (string, error) {
	places = slices.SortedFunc(slices.Values(places), func(a, b Place) int {
		return strings.Compare(a.Resource.String(), b.Resource.String())
	})
	answers, errs := make([]string, len(places)), make([]error, len(places))
	var group errgroup.Group
	group.SetLimit(Concurrency)
	for i, place := range places {
		group.Go(func() error {
			answers[i], errs[i] = c.describeFirst(ctx, place, describe)
			return nil
		})
	}
	_ = group.Wait()
	if answer := cmp.Or(answers...); answer != "" {
		return answer, nil
	}
	return "", cmp.Or(errs...)
}

func (c *Cluster) describeFirst(
	ctx context.Context, place Place, describe func(apply.Key, metav1.Object) string,
) (string, error) {
	options := metav1.ListOptions{Limit: 500}
	for {
		page, err := c.metadata.Resource(place.Resource).Namespace(place.Namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			// The kind's CRD has just gone.
			return "", nil
		}
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", place.Resource.GroupResource(), err)
		}
		for i := range page.Items {
			item := &page.Items[i]
			key := apply.Key{GroupKind: place.Kind.GroupKind(), Namespace: item.Namespace, Name: item.Name}
			if answer := describe(key, item); answer != "" {
				return answer, nil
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
	return c.list(ctx, Place{mapping.GroupVersionKind, mapping.Resource, namespace})
}
