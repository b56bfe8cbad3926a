package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AntreaInstallStatus is the observed state of the install.
type AntreaInstallStatus struct {
	// The version that was last rolled out in full.
	// +optional
	Version string `json:"version,omitempty"`

	// The version of the last spec that was accepted.
	// +optional
	TargetVersion string `json:"targetVersion,omitempty"`

	// The MTU of new pods.
	// +optional
	PodMTU int32 `json:"podMTU,omitempty"`

	// How far the controller and the agents have rolled out.
	// +listType=atomic
	// +optional
	Workloads []WorkloadProgress `json:"workloads,omitempty"`

	// The generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The manual lists each type and reason.
	// +listType=atomic
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`
}

// WorkloadProgress tells a rollout from a node that joins, and a slow rollout from one that hangs.
type WorkloadProgress struct {
	// The Deployment or DaemonSet.
	Name string `json:"name"`

	// The workload's UID and generation.
	// +optional
	Revision string `json:"revision,omitempty"`

	// True once the revision has been rolled out.
	// +optional
	Settled bool `json:"settled,omitempty"`

	// The lowest count so far of pods to update plus pods to become available.
	// +optional
	Remaining int32 `json:"remaining,omitempty"`

	// When remaining last fell.
	// +optional
	Since metav1.Time `json:"since,omitzero"`
}

// Condition converts to metav1.Condition.
// Its schema is looser, because the replaced operator stored conditions with no reason.
type Condition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	// +optional
	ObservedGeneration int64       `json:"observedGeneration,omitempty"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
}
