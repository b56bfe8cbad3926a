package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout limits how agents are replaced.
//
// +kubebuilder:validation:XValidation:rule="!has(self.strategy) || self.strategy != 'OnDelete' || !has(self.canary) && !(has(self.oneZoneAtATime) && self.oneZoneAtATime)",message="canary and oneZoneAtATime need the strategy RollingUpdate"
type Rollout struct {
	// With RollingUpdate, the default, the operator replaces outdated agents.
	// With OnDelete, it waits for you to delete them.
	// +optional
	Strategy Strategy `json:"strategy,omitempty"`

	// How many agents on Ready nodes may be unavailable at once: a number, or a share such as 10%. By default 1.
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

	// Nodes that get each change before the others.
	// +optional
	Canary *Canary `json:"canary,omitempty"`

	// Finish each zone before starting the next. The nodes' label topology.kubernetes.io/zone gives their zones.
	// +optional
	OneZoneAtATime bool `json:"oneZoneAtATime,omitempty"`
}

// Strategy says who replaces outdated agents.
//
// +kubebuilder:validation:Enum=RollingUpdate;OnDelete
type Strategy string

// The strategies.
const (
	StrategyRollingUpdate Strategy = "RollingUpdate"
	StrategyOnDelete      Strategy = "OnDelete"
)

// Canary holds a change back from most nodes until it has worked on a few.
//
// +kubebuilder:validation:XValidation:rule="!has(self.approved) || has(self.manualApproval) && self.manualApproval",message="approved needs manualApproval"
type Canary struct {
	// The canary nodes. At least one of them must be Ready.
	// +kubebuilder:validation:XValidation:rule="has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0",message="must have matchLabels or matchExpressions"
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`

	// How long every canary must stay healthy before the other nodes follow.
	// +kubebuilder:validation:Minimum=0
	// +optional
	SoakSeconds int32 `json:"soakSeconds,omitempty"`

	// After the soak, wait until approved names the change.
	// +optional
	ManualApproval bool `json:"manualApproval,omitempty"`

	// The change that may go on to the other nodes. Copy it from status.canary.change.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Approved string `json:"approved,omitempty"`

	// If a canary fails, return to the spec that was last rolled out in full.
	// +optional
	AutoRevert bool `json:"autoRevert,omitempty"`
}
