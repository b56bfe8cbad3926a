package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AzureManagedControlPlane is an AKS cluster of the same name, with its resource group and network.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=amcp
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="microoperators.io/operator=capz-machinepool";"cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",message="the name of an AKS cluster has at most 63 characters, and no dot"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.version) || int(self.spec.version.split('.')[1]) * 10000 + int((self.spec.version + '.9999').split('.')[2]) >= int(oldSelf.spec.version.split('.')[1]) * 10000 + int((oldSelf.spec.version + '.9999').split('.')[2]) || int(self.spec.version.split('.')[1]) * 10000 + int((self.spec.version + '.9999').split('.')[2]) >= int(oldSelf.status.version.split('.')[1]) * 10000 + int((oldSelf.status.version + '.9999').split('.')[2])",message="spec.version cannot go below the version that runs"
// +kubebuilder:validation:XValidation:rule="(has(self.spec.virtualNetwork) ? has(oldSelf.spec.virtualNetwork) && self.spec.virtualNetwork == oldSelf.spec.virtualNetwork : !has(oldSelf.spec.virtualNetwork)) || has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Ready' && c.reason == 'NetworkNotFound')",message="virtualNetwork cannot change, except while the Ready condition has the reason NetworkNotFound",fieldPath=".spec.virtualNetwork"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.controlPlaneEndpoint.host",priority=1
type AzureManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AzureManagedControlPlaneSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status AzureManagedControlPlaneStatus `json:"status,omitzero"`
}

// AzureManagedControlPlaneSpec is an AKSSpec, and what a template cannot hold.
type AzureManagedControlPlaneSpec struct {
	AKSSpec `json:",inline"`

	// The minimum Kubernetes version, such as v1.33.2. AKS raises it by one minor version at a time, and never lowers it.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^v?[0-9]{1,3}\.[0-9]{1,3}(\.[0-9]{1,4})?$`
	Version string `json:"version"`
	// The API server's address. Written by the provider.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}

// AzureManagedControlPlaneStatus is what was last read from Azure.
type AzureManagedControlPlaneStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization ControlPlaneInitialization `json:"initialization,omitzero"`
	// The same as the Available condition.
	// +optional
	Ready bool `json:"ready,omitempty"`
	// The same as initialization.controlPlaneInitialized.
	// +optional
	Initialized bool `json:"initialized,omitempty"`
	// Always true. It makes Cluster API drain the Nodes of scale-set pools.
	// +optional
	ExternalManagedControlPlane bool `json:"externalManagedControlPlane,omitempty"`
	// The version that runs. It changes when an upgrade has ended.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Version string `json:"version,omitempty"`
	// The version that runs, in the form of Cluster API's contract.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Versions []clusterv1.StatusVersion `json:"versions,omitempty"`
	// The version that runs, if that is above spec.version.
	// +optional
	AutoUpgradeVersion string `json:"autoUpgradeVersion,omitempty"`
	// +optional
	OIDCIssuerProfile OIDCIssuerStatus `json:"oidcIssuerProfile,omitzero"`
	// The group that holds the cluster's VMs, as Azure gives it.
	// +optional
	NodeResourceGroupName string `json:"nodeResourceGroupName,omitempty"`
	// How the cluster was last reached, if that was with an identity of CAPZ's.
	// +optional
	Access *Access `json:"access,omitempty"`
}

// ControlPlaneInitialization tells Cluster API that the API server has been created.
type ControlPlaneInitialization struct {
	// True once the API server can be used. It stays true.
	// +optional
	ControlPlaneInitialized bool `json:"controlPlaneInitialized,omitempty"`
}

// OIDCIssuerStatus says where a cluster's service-account tokens can be verified.
type OIDCIssuerStatus struct {
	// What a federated credential names as its issuer.
	// +optional
	IssuerURL string `json:"issuerURL,omitempty"`
}

// AzureManagedControlPlaneList is a list of AzureManagedControlPlanes.
//
// +kubebuilder:object:root=true
type AzureManagedControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AzureManagedControlPlane `json:"items"`
}
