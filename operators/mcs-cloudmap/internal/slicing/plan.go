package slicing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
)

// maxEndpoints is the size at which Kubernetes' own controller starts another slice.
const maxEndpoints = 100

// Changes are to be made in this order, in which an endpoint that moves is never missing.
type Changes struct {
	Create, Update, Delete []*discoveryv1.EndpointSlice
}

// Plan leaves each endpoint in the slice that has it, and fills gaps before it starts another.
// The template gives the slices' namespace, labels and owner, and the start of their names.
// Names are derived, not random, so that a stale cache leads to a refused write and not to a second slice.
func Plan(template metav1.ObjectMeta, groups []Group, existing []*discoveryv1.EndpointSlice) Changes {
	var changes Changes
	var last []*discoveryv1.EndpointSlice
	unused := map[string]*discoveryv1.EndpointSlice{}
	for _, slice := range existing {
		unused[slice.Name] = slice
	}
	// A slice that hands an address over is written last, so it must not be the one to take an address in.
	handsOver := handovers(template, groups, existing)
	for _, group := range groups {
		contents := place(group.prefix(template), group.Endpoints, existing, handsOver)
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			old := unused[name]
			delete(unused, name)
			switch slice := fill(old, name, template, group, contents[name]); {
			case old == nil:
				changes.Create = append(changes.Create, slice)
			case handsOver[name]:
				last = append(last, slice)
			case !equality.Semantic.DeepEqual(old, slice):
				changes.Update = append(changes.Update, slice)
			}
		}
	}
	changes.Update = append(changes.Update, last...)
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		changes.Delete = append(changes.Delete, unused[name])
	}
	return changes
}

func (g Group) prefix(template metav1.ObjectMeta) string { return template.Name + "-" + g.key() + "-" }

// handovers tells for each slice whether it has an address that now belongs in another group.
func handovers(template metav1.ObjectMeta, groups []Group, existing []*discoveryv1.EndpointSlice) map[string]bool {
	prefixes := map[string][]string{}
	for _, group := range groups {
		prefix := group.prefix(template)
		for _, e := range group.Endpoints {
			prefixes[e.Addresses[0]] = append(prefixes[e.Addresses[0]], prefix)
		}
	}
	handsOver := map[string]bool{}
	for _, slice := range existing {
		handsOver[slice.Name] = slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool {
			wantedPrefixes := prefixes[e.Addresses[0]]
			return len(wantedPrefixes) > 0 &&
				!slices.ContainsFunc(wantedPrefixes, func(prefix string) bool { return strings.HasPrefix(slice.Name, prefix) })
		})
	}
	return handsOver
}

// place returns the endpoints of each of a group's slices, by name.
func place(
	prefix string, endpoints []discoveryv1.Endpoint, existing []*discoveryv1.EndpointSlice, closed map[string]bool,
) map[string][]discoveryv1.Endpoint {
	sliceOf := map[string]string{}
	for _, slice := range existing {
		for _, e := range slice.Endpoints {
			if address := e.Addresses[0]; strings.HasPrefix(slice.Name, prefix) {
				sliceOf[address] = max(sliceOf[address], slice.Name)
			}
		}
	}
	contents := map[string][]discoveryv1.Endpoint{}
	var unplaced []discoveryv1.Endpoint
	for _, e := range endpoints {
		if name, found := sliceOf[e.Addresses[0]]; found {
			contents[name] = append(contents[name], e)
		} else {
			unplaced = append(unplaced, e)
		}
	}
	for n := 0; len(unplaced) > 0; n++ {
		name := fmt.Sprint(prefix, n)
		if count := min(len(unplaced), maxEndpoints-len(contents[name])); count > 0 && !closed[name] {
			contents[name], unplaced = append(contents[name], unplaced[:count]...), unplaced[count:]
		}
	}
	return contents
}

func fill(
	old *discoveryv1.EndpointSlice,
	name string,
	template metav1.ObjectMeta,
	group Group,
	endpoints []discoveryv1.Endpoint,
) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: template.Namespace, Name: name}}
	if old != nil {
		slice = old.DeepCopy()
	}
	for key, value := range template.Labels {
		metav1.SetMetaDataLabel(&slice.ObjectMeta, key, value)
	}
	metav1.SetMetaDataLabel(&slice.ObjectMeta, mcs.LabelSourceCluster, group.Cluster)
	slice.OwnerReferences = template.OwnerReferences
	slice.AddressType, slice.Ports = group.AddressType, group.Ports
	slice.Endpoints = slices.SortedFunc(
		slices.Values(endpoints),
		func(a, b discoveryv1.Endpoint) int { return cmp.Compare(a.Addresses[0], b.Addresses[0]) },
	)
	return slice
}
