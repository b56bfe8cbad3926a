package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AzureManagedMachinePool is the AKS agent pool behind a MachinePool, which gives it replicas and version.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ammp
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="microoperators.io/operator=capz-machinepool";"cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=".spec.mode"
// +kubebuilder:printcolumn:name="VMs",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AzureManagedMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AzureManagedMachinePoolSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status AzureManagedMachinePoolStatus `json:"status,omitzero"`
}

// AzureManagedMachinePoolSpec is an AgentPoolSpec, and what the provider writes for Cluster API.
type AzureManagedMachinePoolSpec struct {
	AgentPoolSpec `json:",inline"`

	// The provider IDs of the VMs. Written by the provider.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// AgentPoolMode says whether a pool runs AKS's own pods.
//
// +kubebuilder:validation:Enum=System;User
type AgentPoolMode string

// The modes of an agent pool.
const (
	SystemPool AgentPoolMode = "System"
	UserPool   AgentPoolMode = "User"
)

// AgentPoolSpec describes an agent pool.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)",message="name cannot change in place: create another pool",fieldPath=".name"
// +kubebuilder:validation:XValidation:rule="self.sku == oldSelf.sku",message="sku cannot change in place: create another pool",fieldPath=".sku"
// +kubebuilder:validation:XValidation:rule="has(self.availabilityZones) ? has(oldSelf.availabilityZones) && self.availabilityZones == oldSelf.availabilityZones : !has(oldSelf.availabilityZones)",message="availabilityZones cannot change in place: create another pool",fieldPath=".availabilityZones"
// +kubebuilder:validation:XValidation:rule="has(self.maxPods) ? has(oldSelf.maxPods) && self.maxPods == oldSelf.maxPods : !has(oldSelf.maxPods)",message="maxPods cannot change in place: create another pool",fieldPath=".maxPods"
// +kubebuilder:validation:XValidation:rule="has(self.osDiskSizeGB) ? has(oldSelf.osDiskSizeGB) && self.osDiskSizeGB == oldSelf.osDiskSizeGB : !has(oldSelf.osDiskSizeGB)",message="osDiskSizeGB cannot change in place: create another pool",fieldPath=".osDiskSizeGB"
// +kubebuilder:validation:XValidation:rule="has(self.subnetName) ? has(oldSelf.subnetName) && self.subnetName == oldSelf.subnetName : !has(oldSelf.subnetName)",message="subnetName cannot change in place: create another pool",fieldPath=".subnetName"
// +kubebuilder:validation:XValidation:rule="(self.?osDiskType.orValue('Managed') == 'Managed') == (oldSelf.?osDiskType.orValue('Managed') == 'Managed')",message="osDiskType cannot change in place: create another pool",fieldPath=".osDiskType"
// +kubebuilder:validation:XValidation:rule="(self.?osType.orValue('Linux') == 'Linux') == (oldSelf.?osType.orValue('Linux') == 'Linux')",message="osType cannot change in place: create another pool",fieldPath=".osType"
// +kubebuilder:validation:XValidation:rule="(self.?scaleSetPriority.orValue('Regular') == 'Regular') == (oldSelf.?scaleSetPriority.orValue('Regular') == 'Regular')",message="scaleSetPriority cannot change in place: create another pool",fieldPath=".scaleSetPriority"
// +kubebuilder:validation:XValidation:rule="self.mode == 'User' || self.?osType.orValue('Linux') == 'Linux' && self.?scaleSetPriority.orValue('Regular') == 'Regular'",message="a System pool must be Linux, and cannot be Spot"
// +kubebuilder:validation:XValidation:rule="self.mode == 'User' || !has(self.scaling) || self.scaling.minSize > 0",message="a System pool cannot scale to zero"
// +kubebuilder:validation:XValidation:rule="self.?osType.orValue('Linux') == 'Linux' || !has(self.name) || self.name.size() <= 6",message="the name of a Windows pool has at most 6 characters"
// +kubebuilder:validation:XValidation:rule="!has(self.spotMaxPrice) || self.?scaleSetPriority.orValue('Regular') == 'Spot'",message="spotMaxPrice needs scaleSetPriority Spot"
type AgentPoolSpec struct {
	// A cluster needs at least one System pool.
	Mode AgentPoolMode `json:"mode"`
	// The VM size.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	SKU string `json:"sku"`
	// The agent pool's name. By default the object's, which must then fit the same pattern.
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*$`
	// +optional
	Name string `json:"name,omitempty"`
	// Turns AKS's autoscaler on. The MachinePool's replicas then follow the pool.
	// +optional
	Scaling *Scaling `json:"scaling,omitempty"`
	// Labels of the pool's Nodes.
	// +kubebuilder:validation:MaxProperties=100
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('kubernetes.azure.com'))",message="labels of kubernetes.azure.com are AKS's own"
	// +optional
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`
	// Taints of the pool's Nodes.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Taints []Taint `json:"taints,omitempty"`
	// The zones to spread over, such as "1".
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=8
	// +optional
	AvailabilityZones []string `json:"availabilityZones,omitempty"`
	// The maximum number of pods on one Node. By default AKS chooses.
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=250
	// +optional
	MaxPods int32 `json:"maxPods,omitempty"`
	// The size of the OS disk. If it is unset or 0, AKS chooses.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2048
	// +optional
	OSDiskSizeGB *int32 `json:"osDiskSizeGB,omitempty"`
	// The default is Managed.
	// +kubebuilder:validation:Enum=Managed;Ephemeral
	// +optional
	OSDiskType string `json:"osDiskType,omitempty"`
	// The default is Linux.
	// +optional
	OSType OSType `json:"osType,omitempty"`
	// The default is Regular.
	// +kubebuilder:validation:Enum=Regular;Spot
	// +optional
	ScaleSetPriority string `json:"scaleSetPriority,omitempty"`
	// The maximum hourly price, in US dollars. If it is unset or -1, the limit is the regular price. It cannot change
	// after the pool is created.
	// +optional
	SpotMaxPrice *resource.Quantity `json:"spotMaxPrice,omitempty"`
	// An existing subnet of the cluster's network. The default is the cluster's subnet.
	// +optional
	SubnetName ResourceName `json:"subnetName,omitempty"`
	// +optional
	AdditionalTags Tags `json:"additionalTags,omitempty"`
	// Retain leaves the agent pool in AKS when this object is deleted. The default is the control plane's policy.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Only Delete is supported.
	// +kubebuilder:validation:Enum=Delete
	// +optional
	ScaleDownMode string `json:"scaleDownMode,omitempty"`

	// +optional
	ASOManagedClustersAgentPoolPatches []UnsupportedText `json:"asoManagedClustersAgentPoolPatches,omitempty"`
	// +optional
	KubeletConfig *Unsupported `json:"kubeletConfig,omitempty"`
	// +optional
	KubeletDiskType UnsupportedText `json:"kubeletDiskType,omitempty"`
	// +optional
	LinuxOSConfig *Unsupported `json:"linuxOSConfig,omitempty"`
	// +optional
	EnableFIPS UnsupportedFlag `json:"enableFIPS,omitempty"`
	// +optional
	EnableUltraSSD UnsupportedFlag `json:"enableUltraSSD,omitempty"`
	// +optional
	EnableEncryptionAtHost UnsupportedFlag `json:"enableEncryptionAtHost,omitempty"`
	// +optional
	EnableNodePublicIP UnsupportedFlag `json:"enableNodePublicIP,omitempty"`
	// +optional
	NodePublicIPPrefixID UnsupportedText `json:"nodePublicIPPrefixID,omitempty"`
}

// Scaling bounds AKS's autoscaler.
//
// +kubebuilder:validation:XValidation:rule="self.minSize <= self.maxSize",message="minSize cannot be above maxSize"
type Scaling struct {
	// The minimum number of VMs.
	// +kubebuilder:validation:Minimum=0
	MinSize int32 `json:"minSize"`
	// The maximum number of VMs.
	// +kubebuilder:validation:Maximum=1000
	MaxSize int32 `json:"maxSize"`
}

// Taint is put on a pool's Nodes.
type Taint struct {
	// The key that a toleration names.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^[-./_0-9A-Za-z]+$`
	Key string `json:"key"`
	// The taint's value, which may be empty.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-._0-9A-Za-z]*$`
	Value string `json:"value"`
	// What happens to pods that do not tolerate it.
	// +kubebuilder:validation:Enum=NoSchedule;NoExecute;PreferNoSchedule
	Effect string `json:"effect"`
}

// AzureManagedMachinePoolStatus is what was last read from Azure.
type AzureManagedMachinePoolStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// True once spec.providerIDList holds what Azure has, which is when Cluster API may copy it. For health, see the
	// Ready condition.
	// +optional
	Ready bool `json:"ready,omitempty"`
	// The number of VMs.
	// +optional
	Replicas int32 `json:"replicas"`
	// The Kubernetes version that runs.
	// +optional
	Version string `json:"version,omitempty"`
}

// AzureManagedMachinePoolList is a list of AzureManagedMachinePools.
//
// +kubebuilder:object:root=true
type AzureManagedMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AzureManagedMachinePool `json:"items"`
}
