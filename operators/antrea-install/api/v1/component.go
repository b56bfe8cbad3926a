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

	// Node labels to add to the manifest's node selector.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// The pods' affinity. It replaces the manifest's.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// The pods' PriorityClass. Empty: the manifest's.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$`
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// Labels to add to the pods.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to add to the pods. One that the manifest has gets this value.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Changes to the manifest's containers and init containers, by name.
	// +optional
	Containers map[string]Container `json:"containers,omitempty"`

	// A strategic merge patch of the DaemonSet or the Deployment, in YAML, as kubectl patch takes it.
	// It is applied after the other fields.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Patch string `json:"patch,omitempty"`
}

// Container holds changes to one container.
type Container struct {
	// Arguments to add after the manifest's.
	// +listType=atomic
	// +optional
	Args []string `json:"args,omitempty"`

	// Environment variables. Each replaces the manifest's variable of its name, or is added at the end.
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Linux capabilities. They replace the manifest's, so {} removes those.
	// +optional
	Capabilities *corev1.Capabilities `json:"capabilities,omitempty"`

	// Whether the container is privileged. By default, as in the manifest.
	// +optional
	Privileged *bool `json:"privileged,omitempty"`
}

// Patch changes one object of the manifest, other than the two workloads.
type Patch struct {
	// The object's kind.
	// +kubebuilder:validation:Enum=Service;ServiceAccount;ClusterRole;ClusterRoleBinding;MutatingWebhookConfiguration;ValidatingWebhookConfiguration
	Kind string `json:"kind"`

	// The object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// A strategic merge patch, in YAML, as kubectl patch takes it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Patch string `json:"patch"`
}
