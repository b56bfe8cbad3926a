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

	// The agents, by node.
	// +optional
	Agents *AgentsStatus `json:"agents,omitempty"`

	// Present while a change is rolled out with canaries.
	// +optional
	Canary *CanaryStatus `json:"canary,omitempty"`

	// The generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The manual lists each type and reason.
	// +listType=atomic
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`
}

// AgentsStatus counts the agents, and names the nodes that need attention. Each list has at most 20 names.
type AgentsStatus struct {
	// How many Ready nodes should run an agent.
	Nodes int32 `json:"nodes"`

	// How many of those nodes have an agent of the DaemonSet's current template.
	Updated int32 `json:"updated"`

	// How many of those nodes have an available agent.
	Available int32 `json:"available"`

	// The limit, as a number of agents.
	MaxUnavailable int32 `json:"maxUnavailable"`

	// How many nodes are NotReady or unreachable.
	// +optional
	Down int32 `json:"down,omitempty"`

	// Ready nodes whose agent is not available.
	// +listType=atomic
	// +optional
	UnavailableNodes []string `json:"unavailableNodes,omitempty"`

	// Nodes that are NotReady or unreachable. They hold no rollout up.
	// +listType=atomic
	// +optional
	DownNodes []string `json:"downNodes,omitempty"`

	// Nodes that keep an outdated agent for now, because they are down or a new pod would not tolerate their taints.
	// +listType=atomic
	// +optional
	SkippedNodes []string `json:"skippedNodes,omitempty"`
}

// CanaryStatus is how far a change has got on the canary nodes.
type CanaryStatus struct {
	// The name of the change. To approve it, copy this to spec.rollout.canary.approved.
	Change string `json:"change"`

	// Updating, Soaking, AwaitingApproval, Passed or Failed.
	Phase CanaryPhase `json:"phase"`

	// When the soak ends, if the canaries stay healthy.
	// +optional
	SoakEnds *metav1.Time `json:"soakEnds,omitempty"`
}

// CanaryPhase is a stage of a change on the canary nodes.
type CanaryPhase string

// The phases.
const (
	CanaryUpdating         CanaryPhase = "Updating"
	CanarySoaking          CanaryPhase = "Soaking"
	CanaryAwaitingApproval CanaryPhase = "AwaitingApproval"
	CanaryPassed           CanaryPhase = "Passed"
	CanaryFailed           CanaryPhase = "Failed"
)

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
