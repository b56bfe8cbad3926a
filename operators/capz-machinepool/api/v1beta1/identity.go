package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureClusterIdentity is an Entra principal for the provider to act as, and the namespaces that may use it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="microoperators.io/operator=capz-machinepool";"cluster.x-k8s.io/v1beta2=v1beta1";"clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=".spec.type"
// +kubebuilder:printcolumn:name="Client",type=string,JSONPath=".spec.clientID"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AzureClusterIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AzureClusterIdentitySpec `json:"spec"`
}

// IdentityType says how a principal signs in.
type IdentityType string

// The identity types. ManualServicePrincipal is an old name of ServicePrincipal.
const (
	WorkloadIdentity       IdentityType = "WorkloadIdentity"
	ServicePrincipal       IdentityType = "ServicePrincipal"
	ManualServicePrincipal IdentityType = "ManualServicePrincipal"
	UserAssignedMSI        IdentityType = "UserAssignedMSI"
)

// AzureClusterIdentitySpec describes a principal.
//
// +kubebuilder:validation:XValidation:rule="!self.type.endsWith('ServicePrincipal') || has(self.clientSecret) && has(self.clientSecret.name)",message="a service principal needs clientSecret.name"
type AzureClusterIdentitySpec struct {
	// How the principal signs in. ServicePrincipalCertificate and UserAssignedIdentityCredential are not supported.
	// +kubebuilder:validation:Enum=WorkloadIdentity;ServicePrincipal;ManualServicePrincipal;UserAssignedMSI
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="type cannot change in place: create another identity"
	Type IdentityType `json:"type"`
	// The Entra tenant.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-.0-9A-Za-z]+$`
	TenantID string `json:"tenantID"`
	// The client ID of the application or the managed identity.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ClientID string `json:"clientID"`
	// A Secret in the identity's namespace, whose key clientSecret holds a service principal's password.
	// +optional
	ClientSecret SecretReference `json:"clientSecret,omitzero"`
	// The namespaces that may use the identity. Absent allows none, not even its own, and {} allows all.
	// +nullable
	// +optional
	AllowedNamespaces *AllowedNamespaces `json:"allowedNamespaces,omitempty"`

	// +optional
	CertPath UnsupportedText `json:"certPath,omitempty"`
	// +optional
	ResourceID UnsupportedText `json:"resourceID,omitempty"`
	// +optional
	UserAssignedIdentityCredentialsPath UnsupportedText `json:"userAssignedIdentityCredentialsPath,omitempty"`
	// +optional
	UserAssignedIdentityCredentialsCloudType UnsupportedText `json:"userAssignedIdentityCredentialsCloudType,omitempty"`
}

// SecretReference names a Secret.
type SecretReference struct {
	// The Secret.
	// +optional
	Name string `json:"name,omitempty"`
	// If set, it must be the identity's own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// AllowedNamespaces allows those that are listed and those that are selected. With neither field, it allows all.
type AllowedNamespaces struct {
	// Namespaces by name. An empty list names none.
	// +nullable
	// +optional
	List []string `json:"list,omitzero"`
	// Namespaces by label. An empty selector selects none.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// IdentityReference names an AzureClusterIdentity.
type IdentityReference struct {
	// With CAPZ's group, the identity is CAPZ's. By default it is in the group of the object that refers to it.
	// +kubebuilder:validation:MaxLength=316
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Optional, since there is only one value.
	// +kubebuilder:validation:Enum=AzureClusterIdentity
	// +optional
	Kind string `json:"kind,omitempty"`
	// The AzureClusterIdentity.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// By default that of the object that refers to it.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// AzureClusterIdentityList is a list of AzureClusterIdentities.
//
// +kubebuilder:object:root=true
type AzureClusterIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AzureClusterIdentity `json:"items"`
}
