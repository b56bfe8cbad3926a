// Package v1beta1 holds the provider's kinds. They are served in the group azure.microoperators.io or, where CAPZ has
// been removed, in infrastructure.cluster.x-k8s.io. The version is CAPZ's, so that a manifest changes only its group;
// the contract is Cluster API's v1beta2.
//
// +kubebuilder:object:generate=true
// +groupName=azure.microoperators.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CAPZGroup is the group of cluster-api-provider-azure's kinds.
const CAPZGroup = "infrastructure.cluster.x-k8s.io"

// GroupVersion is the default group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "azure.microoperators.io", Version: "v1beta1"}

// AddToScheme registers this package's types in the default group.
func AddToScheme(scheme *runtime.Scheme) error { return AddToSchemeAs(scheme, GroupVersion.Group) }

// AddToSchemeAs registers this package's types in the group that --api-group names. Use one group per scheme.
func AddToSchemeAs(scheme *runtime.Scheme, group string) error {
	version := schema.GroupVersion{Group: group, Version: GroupVersion.Version}
	scheme.AddKnownTypes(version,
		&AzureClusterIdentity{}, &AzureClusterIdentityList{},
		&AzureNetwork{}, &AzureNetworkList{},
		&AzureMachinePool{}, &AzureMachinePoolList{},
		&AzureMachinePoolMachine{}, &AzureMachinePoolMachineList{},
		&AzureMachinePoolTemplate{}, &AzureMachinePoolTemplateList{},
		&AzureManagedCluster{}, &AzureManagedClusterList{},
		&AzureManagedClusterTemplate{}, &AzureManagedClusterTemplateList{},
		&AzureManagedControlPlane{}, &AzureManagedControlPlaneList{},
		&AzureManagedControlPlaneTemplate{}, &AzureManagedControlPlaneTemplateList{},
		&AzureManagedMachinePool{}, &AzureManagedMachinePoolList{},
		&AzureManagedMachinePoolTemplate{}, &AzureManagedMachinePoolTemplateList{},
	)
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
