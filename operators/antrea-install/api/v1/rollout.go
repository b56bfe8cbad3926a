package v1

import "k8s.io/apimachinery/pkg/util/intstr"

// Rollout limits how agents are replaced.
type Rollout struct {
	// How many agents may be down at once: a number, or a share such as 10%. By default 1.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a number above 0, or from 1% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// How long a new agent must stay ready before the next is replaced.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`

	// How long a rollout may make no progress before it is reported as hung. By default 600.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds,omitempty"`
}
