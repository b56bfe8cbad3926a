// Package model holds the operator's own types for Azure's resources, so that only package azure imports the SDK.
package model

import (
	"fmt"
	"regexp"
	"strings"
)

// Ref names a resource in a resource group. Azure compares each part without regard to case.
type Ref struct {
	Subscription, Group, Name string
}

func (r Ref) String() string { return r.Group + "/" + r.Name }

// Is reports whether both name the same resource.
func (r Ref) Is(other Ref) bool { return strings.EqualFold(r.id(""), other.id("")) }

func (r Ref) id(kind string) string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/%s/%s", r.Subscription, r.Group, kind, r.Name)
}

// ScaleSetID returns the ID of the scale set of that name.
func (r Ref) ScaleSetID() string { return r.id("Microsoft.Compute/virtualMachineScaleSets") }

// ClusterID returns the ID of the AKS cluster of that name.
func (r Ref) ClusterID() string { return r.id("Microsoft.ContainerService/managedClusters") }

// NetworkID returns the ID of the virtual network of that name.
func (r Ref) NetworkID() string { return r.id("Microsoft.Network/virtualNetworks") }

// SubnetID returns the ID of a subnet of that network.
func (r Ref) SubnetID(subnet string) string { return r.NetworkID() + "/subnets/" + subnet }

// BackendPoolID returns the ID of a backend pool of the load balancer of that name.
func (r Ref) BackendPoolID(pool string) string {
	return r.id("Microsoft.Network/loadBalancers") + "/backendAddressPools/" + pool
}

// ImageID returns the ID of an image version in the gallery of that name.
func (r Ref) ImageID(image, version string) string {
	return r.id("Microsoft.Compute/galleries") + "/images/" + image + "/versions/" + version
}

const providerScheme = "azure://"

var (
	groupInID    = regexp.MustCompile(`(?i)^(/subscriptions/[^/]+)/resourceGroups/([^/]+)(.*)$`)
	scaleSetInID = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)` +
		`/providers/Microsoft\.Compute/virtualMachineScaleSets/([^/]+)(/|$)`)
)

// ProviderID returns a resource's ID as cloud-provider-azure writes it on a Node: with the group's name, and nothing
// else, in lower case. Cluster API compares these exactly.
func ProviderID(resourceID string) string {
	if parts := groupInID.FindStringSubmatch(resourceID); parts != nil {
		resourceID = parts[1] + "/resourceGroups/" + strings.ToLower(parts[2]) + parts[3]
	}
	return providerScheme + resourceID
}

// ResourceID returns the ID in a provider ID. CAPZ's manifests hold both forms, and the first slash may be missing.
func ResourceID(providerID string) string {
	return "/" + strings.TrimPrefix(strings.TrimPrefix(providerID, providerScheme), "/")
}

// ScaleSetOf returns the scale set that a provider ID names or lies in.
func ScaleSetOf(providerID string) (Ref, bool) {
	parts := scaleSetInID.FindStringSubmatch(providerID)
	if parts == nil {
		return Ref{}, false
	}
	return Ref{Subscription: parts[1], Group: parts[2], Name: parts[3]}, true
}

// LastSegment returns the name at the end of an ID.
func LastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Region returns a location as Azure's replies have it: West Europe is westeurope.
func Region(location string) string { return strings.ToLower(strings.ReplaceAll(location, " ", "")) }
