package v1

import corev1 "k8s.io/api/core/v1"

// Component holds changes to one workload's pods.
type Component struct {
	// Resources by the container's name. They replace the manifest's.
	// +optional
	Resources map[string]corev1.ResourceRequirements `json:"resources,omitempty"`

	// Tolerations to add to those of the manifest.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}
