package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AzureMachinePoolMachine is one VM of a scale set. The pool creates it, and Cluster API gives it a Machine. To replace
// the VM, delete that Machine.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ampm
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="microoperators.io/operator=capz-machinepool";"cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".status.nodeRef.name"
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=".status.ready"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Latest",type=boolean,JSONPath=".status.latestModelApplied"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AzureMachinePoolMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AzureMachinePoolMachineSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status AzureMachinePoolMachineStatus `json:"status,omitzero"`
}

// AzureMachinePoolMachineSpec names a VM.
type AzureMachinePoolMachineSpec struct {
	// The provider ID, as on the VM's Node.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="providerID cannot change: to replace the VM, delete its Machine"
	ProviderID string `json:"providerID"`
	// The last part of the provider ID.
	// +optional
	InstanceID string `json:"instanceID,omitempty"`
}

// AzureMachinePoolMachineStatus is the state of a VM and its Node.
type AzureMachinePoolMachineStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// Whether the Node is ready. The Ready condition describes the VM.
	// +optional
	Ready bool `json:"ready"`
	// +optional
	NodeRef *corev1.ObjectReference `json:"nodeRef,omitempty"`
	// The kubelet's version.
	// +optional
	Version string `json:"version,omitempty"`
	// The VM's provisioning state in Azure.
	// +optional
	ProvisioningState string `json:"provisioningState,omitempty"`
	// The VM's computer name.
	// +optional
	InstanceName string `json:"instanceName,omitempty"`
	// Whether the VM was made from the scale set's current model, ignoring tags and bootstrap data.
	// +optional
	LatestModelApplied bool `json:"latestModelApplied"`
}

// AzureMachinePoolMachineList is a list of AzureMachinePoolMachines.
//
// +kubebuilder:object:root=true
type AzureMachinePoolMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AzureMachinePoolMachine `json:"items"`
}
