package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AzureManagedCluster is the infrastructure of an AKS Cluster. It creates nothing in Azure: the
// AzureManagedControlPlane does.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=amc
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="microoperators.io/operator=capz-machinepool";"cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.controlPlaneEndpoint.host"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AzureManagedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AzureManagedClusterSpec `json:"spec,omitzero"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status AzureManagedClusterStatus `json:"status,omitzero"`
}

// AzureManagedClusterSpec holds nothing for a user to set.
type AzureManagedClusterSpec struct {
	// Copied from the control plane.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}

// AzureManagedClusterStatus is ready at once, because Cluster API starts on the control plane only after the
// infrastructure.
type AzureManagedClusterStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// The same as initialization.provisioned, for older clients.
	// +optional
	Ready bool `json:"ready,omitempty"`
}

// AzureManagedClusterList is a list of AzureManagedClusters.
//
// +kubebuilder:object:root=true
type AzureManagedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AzureManagedCluster `json:"items"`
}
