package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PrivateEndpoint connects this cluster's network to a service attachment.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=psc
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="microoperators.io/operator=psc"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.service) || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",message="with spec.service, the name must suit a Service: at most 63 letters, digits and dashes, starting with a letter"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".status.connectionStatus"
// +kubebuilder:printcolumn:name="IP",type=string,JSONPath=".status.ipAddress"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Attachment",type=string,JSONPath=".spec.serviceAttachment",priority=1
type PrivateEndpoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PrivateEndpointSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status PrivateEndpointStatus `json:"status,omitzero"`
}

// PrivateEndpointList is a list of PrivateEndpoints.
//
// +kubebuilder:object:root=true
type PrivateEndpointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PrivateEndpoint `json:"items"`
}

// PrivateEndpointSpec says what to connect to, and from where.
type PrivateEndpointSpec struct {
	// The attachment's path, projects/PROJECT/regions/REGION/serviceAttachments/NAME, or its URL.
	// The endpoint is created in that region.
	// A change replaces the connection once the producer has accepted a trial endpoint, and keeps the IP address.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https://[^/]+/compute/[a-z0-9_]+/)?projects/[a-z0-9]([-a-z0-9.:]*[a-z0-9])?/regions/[a-z]([-a-z0-9]*[a-z0-9])?/serviceAttachments/[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",message="must be projects/PROJECT/regions/REGION/serviceAttachments/NAME, or that attachment's URL"
	// +kubebuilder:validation:XValidation:rule="self.find('/regions/[^/]+/serviceAttachments/') == oldSelf.find('/regions/[^/]+/serviceAttachments/')",message="the region cannot change: make another PrivateEndpoint"
	ServiceAttachment string `json:"serviceAttachment"`

	// The ordinary subnet that the address is taken from, as a name, path or URL. The default is psc's --subnetwork.
	// A change replaces the connection and the IP address.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Subnetwork string `json:"subnetwork,omitempty"`

	// The IPv4 address to reserve. By default any free one of the subnet.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address"
	// +optional
	IPAddress string `json:"ipAddress,omitempty"`

	// Let clients in other regions use the endpoint. The producer's load balancer must allow global access too.
	// +optional
	GlobalAccess bool `json:"globalAccess,omitempty"`

	// Create no Cloud DNS zone for the attachment's domain. A change replaces the connection, and keeps the IP address.
	// +optional
	NoAutomateDNSZone bool `json:"noAutomateDNSZone,omitempty"`

	// Cloud labels of the endpoint's forwarding rule. Any others are removed, except Google's own, which start with goog-.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Publish a Service of the same name, which leads to the endpoint.
	// +optional
	Service *EndpointService `json:"service,omitempty"`

	// Retain leaves the address and the connection in the cloud when this object is deleted. The default is Delete.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// EndpointService describes the Service that leads to an endpoint.
type EndpointService struct {
	// The ports of a ClusterIP Service. With none it is headless, and its name resolves to the endpoint's address.
	// +kubebuilder:validation:MaxItems=100
	// +listType=map
	// +listMapKey=port
	// +listMapKey=protocol
	// +optional
	Ports []EndpointPort `json:"ports,omitempty"`
}

// EndpointPort is a port that the producer serves.
type EndpointPort struct {
	// By default the protocol and the port, as in tcp-443.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	// +optional
	Name string `json:"name,omitempty"`

	// The producer's port, and the Service's.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// +kubebuilder:validation:Enum=TCP;UDP
	// +kubebuilder:default=TCP
	// +optional
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// PrivateEndpointStatus is the last observed state of the endpoint.
type PrivateEndpointStatus struct {
	// The address that clients connect to.
	// +optional
	IPAddress string `json:"ipAddress,omitempty"`

	// +optional
	ConnectionStatus ConnectionStatus `json:"connectionStatus,omitempty"`

	// The connection's id, which the producer sees too.
	// +optional
	ConnectionID string `json:"connectionID,omitempty"`

	// The reserved address.
	// +optional
	AddressURL string `json:"addressURL,omitempty"`

	// The endpoint's forwarding rule.
	// +optional
	ForwardingRuleURL string `json:"forwardingRuleURL,omitempty"`

	// True once the address has been placed with spec.subnetwork left out. A new default subnet then does not move it.
	// +optional
	DefaultSubnetworkApplied bool `json:"defaultSubnetworkApplied,omitempty"`

	// The noAutomateDNSZone that the rule is assumed to have, if its description does not say.
	// Google does not return the field.
	// +optional
	AssumedNoAutomateDNSZone *bool `json:"assumedNoAutomateDNSZone,omitempty"`

	// The name of the temporary address and forwarding rule with which psc is trying out a change.
	// +optional
	TrialName string `json:"trialName,omitempty"`

	// Set while a working address or connection is replaced, and after the cloud has refused the replacement.
	// +optional
	Replacement *Replacement `json:"replacement,omitempty"`

	// The generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The manual lists each type and reason.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Replacement holds what is needed to undo the replacement of an address or a connection.
type Replacement struct {
	// A digest of the settings that the spec asks for.
	Digest string `json:"digest"`

	// The settings that worked before.
	Previous PreviousEndpoint `json:"previous"`

	// Set if the cloud refused the replacement, so that psc went back to the previous settings.
	// +optional
	Refusal *Refusal `json:"refusal,omitempty"`
}

// PreviousEndpoint is an address, and the connection that it had.
type PreviousEndpoint struct {
	// The address's subnet.
	Subnetwork string `json:"subnetwork"`

	// The address.
	IPAddress string `json:"ipAddress"`

	// The attachment that it was connected to. Empty if no connection worked.
	// +optional
	ServiceAttachment string `json:"serviceAttachment,omitempty"`

	// Whether the connection served other regions.
	// +optional
	GlobalAccess bool `json:"globalAccess,omitempty"`

	// Whether the connection had no automatic DNS zone.
	// +optional
	NoAutomateDNSZone bool `json:"noAutomateDNSZone,omitempty"`
}
