// Package v1beta1 serves ServiceAttachment's deprecated version, which has v1's schema.
//
// +kubebuilder:object:generate=true
// +groupName=networking.gke.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
)

// ServiceAttachment publishes an internal load balancer through Private Service Connect.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=psc
// +kubebuilder:subresource:status
// +kubebuilder:deprecatedversion
// +kubebuilder:metadata:labels="microoperators.io/operator=psc"
type ServiceAttachment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec v1.ServiceAttachmentSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":0}
	Status v1.ServiceAttachmentStatus `json:"status,omitzero"`
}
