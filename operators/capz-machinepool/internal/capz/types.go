// Package capz holds the fields that the operator reads of cluster-api-provider-azure's own objects. They are never
// written.
//
// +kubebuilder:object:generate=true
// +kubebuilder:skip
package capz

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// GroupVersion is that of CAPZ's kinds.
var GroupVersion = schema.GroupVersion{Group: infrav1.CAPZGroup, Version: "v1beta1"}

// AddToScheme registers CAPZ's kinds, except those that the operator serves itself when its group is CAPZ's.
func AddToScheme(scheme *runtime.Scheme, ownGroup string) {
	scheme.AddKnownTypes(GroupVersion, &AzureCluster{}, &AzureClusterList{})
	if ownGroup != GroupVersion.Group {
		scheme.AddKnownTypes(GroupVersion, &AzureClusterIdentity{}, &AzureClusterIdentityList{},
			&AzureMachinePool{}, &AzureMachinePoolList{}, &AzureManagedControlPlane{}, &AzureManagedControlPlaneList{})
		metav1.AddToGroupVersion(scheme, GroupVersion)
	}
}

// AzureCluster gives pools their network and identity.
//
// +kubebuilder:object:root=true
type AzureCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              infrav1.AzureNetworkSpec `json:"spec"`
}

// AzureClusterList is a list of AzureCluster objects.
//
// +kubebuilder:object:root=true
type AzureClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AzureCluster `json:"items"`
}

// AzureClusterIdentity may have a type that the operator lacks.
//
// +kubebuilder:object:root=true
type AzureClusterIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              infrav1.AzureClusterIdentitySpec `json:"spec"`
}

// AzureClusterIdentityList is a list of AzureClusterIdentity objects.
//
// +kubebuilder:object:root=true
type AzureClusterIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AzureClusterIdentity `json:"items"`
}

// AzureMachinePool may still be running a scale set.
//
// +kubebuilder:object:root=true
type AzureMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Claim `json:"spec"`
}

// AzureMachinePoolList is a list of AzureMachinePool objects.
//
// +kubebuilder:object:root=true
type AzureMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AzureMachinePool `json:"items"`
}

// AzureManagedControlPlane may still be running an AKS cluster.
//
// +kubebuilder:object:root=true
type AzureManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Claim `json:"spec"`
}

// AzureManagedControlPlaneList is a list of AzureManagedControlPlane objects.
//
// +kubebuilder:object:root=true
type AzureManagedControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AzureManagedControlPlane `json:"items"`
}

// Claim is the part of a spec that says which Azure resource an object stands for.
type Claim struct {
	ProviderID        string `json:"providerID"`
	SubscriptionID    string `json:"subscriptionID"`
	ResourceGroupName string `json:"resourceGroupName"`
}
