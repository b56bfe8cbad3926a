package mcscloudmap

import (
	"context"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
)

// Slices returns an import's EndpointSlices.
func Slices(ctx context.Context, c client.Reader, key client.ObjectKey) ([]discoveryv1.EndpointSlice, error) {
	var list discoveryv1.EndpointSliceList
	err := c.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{mcs.LabelServiceName: key.Name})
	return list.Items, err
}

// ReadyAddresses returns the ready addresses in some slices, sorted.
func ReadyAddresses(endpointSlices ...discoveryv1.EndpointSlice) []string {
	addresses := []string{}
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses = append(addresses, endpoint.Addresses...)
			}
		}
	}
	slices.Sort(addresses)
	return addresses
}
