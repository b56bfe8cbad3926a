package v1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Only the AntreaInstall of this name is acted on, by default in this namespace.
const (
	InstallName      = "antrea-install"
	DefaultNamespace = "antrea-operator"
)

// The platforms.
const (
	Kubernetes = "kubernetes"
	OpenShift  = "openshift"
)

// AntreaInstall says which Antrea a cluster runs, and how. Deleting it leaves Antrea running.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".status.targetVersion"
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=".status.conditions[?(@.type=='Available')].status"
// +kubebuilder:printcolumn:name="Progressing",type=string,JSONPath=".status.conditions[?(@.type=='Progressing')].status"
// +kubebuilder:printcolumn:name="Degraded",type=string,JSONPath=".status.conditions[?(@.type=='Degraded')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AntreaInstall struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AntreaInstallSpec `json:"spec"`
	// +optional
	Status AntreaInstallStatus `json:"status,omitzero"`
}

// AntreaInstallList is a list of AntreaInstalls.
//
// +kubebuilder:object:root=true
type AntreaInstallList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AntreaInstall `json:"items"`
}

// AntreaInstallSpec keeps the replaced operator's five fields free of rules and defaults,
// because OLM refuses a CRD update that adds any.
type AntreaInstallSpec struct {
	// Keys of antrea-agent.conf, in YAML. They are laid over the release's own file,
	// so a key that is left out keeps the release's value.
	// +optional
	AntreaAgentConfig string `json:"antreaAgentConfig,omitempty"`

	// Keys of antrea-controller.conf, in YAML. They are laid over the release's own file.
	// +optional
	AntreaControllerConfig string `json:"antreaControllerConfig,omitempty"`

	// The whole of antrea-cni.conflist, in JSON. Empty: the release's own file.
	// +optional
	AntreaCNIConfig string `json:"antreaCNIConfig,omitempty"`

	// kubernetes or openshift. Empty: openshift if the cluster serves OpenShift's API.
	// +optional
	AntreaPlatform string `json:"antreaPlatform,omitempty"`

	// One image for every container. Only releases before 2.0 have such an image.
	// +optional
	AntreaImage string `json:"antreaImage,omitempty"`

	// The release to run. Nothing is installed or changed without one.
	// +optional
	Release *Release `json:"release,omitempty"`

	// The namespace that Antrea runs in. Empty: kube-system. It must exist, and it cannot change once Antrea runs.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// +optional
	Images Images `json:"images,omitzero"`

	// Changes to the agents' pods.
	// +optional
	Agent Component `json:"agent,omitzero"`

	// Changes to the controller's pod.
	// +optional
	Controller Component `json:"controller,omitzero"`

	// The kubelet's root folder on the nodes. Empty: the manifest's, which is /var/lib/kubelet.
	// +kubebuilder:validation:Pattern=`^(/.*)?$`
	// +optional
	KubeletRoot string `json:"kubeletRoot,omitempty"`

	// Patches of the manifest's objects other than the two workloads. They are applied in order.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// The MTU of the nodes' own interfaces. By default, the MTU of the operator's node.
	// A defaultMTU that does not fit is refused. If defaultMTU is 0, status.podMTU is calculated from this field.
	// +kubebuilder:validation:Minimum=576
	// +optional
	LinkMTU int32 `json:"linkMTU,omitempty"`

	// Delete CRDs that the release no longer has, and so every object of their kinds.
	// +optional
	PruneCRDs bool `json:"pruneCRDs,omitempty"`

	// The safety checks to skip. Remove each one after the change that needed it.
	// +listType=set
	// +optional
	Overrides []Override `json:"overrides,omitempty"`
}

// AntreaNamespace returns the namespace that Antrea runs in.
func (s *AntreaInstallSpec) AntreaNamespace() string {
	return cmp.Or(s.Namespace, metav1.NamespaceSystem)
}

// Release is a version of Antrea and its official manifest.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.url) && has(self.configMap))",message="set url or configMap, not both"
// +kubebuilder:validation:XValidation:rule="has(self.sha256) || has(self.configMap)",message="a manifest that is downloaded needs its sha256"
type Release struct {
	// The manifest's version, such as 2.7.0. Its images get that tag.
	// +kubebuilder:validation:Pattern=`^v?[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}$`
	Version string `json:"version"`

	// Where to download the manifest. By default antrea.yml of that release on GitHub.
	// +kubebuilder:validation:Pattern=`^https?://`
	// +optional
	URL string `json:"url,omitempty"`

	// The manifest's SHA-256, in hexadecimal.
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{64}$`
	// +optional
	SHA256 string `json:"sha256,omitempty"`

	// A ConfigMap in this namespace that holds the manifest, in place of a download.
	// +optional
	ConfigMap *ConfigMapKey `json:"configMap,omitempty"`
}

// ConfigMapKey names a value, which may be compressed with gzip.
type ConfigMapKey struct {
	// The ConfigMap, in the AntreaInstall's namespace.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// The key that holds the manifest. By default, the ConfigMap's only key.
	// +optional
	Key string `json:"key,omitempty"`
}

// Images replaces the images of the manifest.
type Images struct {
	// The image of the agent's containers.
	// +optional
	Agent string `json:"agent,omitempty"`

	// The image of antrea-controller.
	// +optional
	Controller string `json:"controller,omitempty"`

	// A registry, and perhaps a path in it, that takes the place of the registry in the manifest's images.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9._]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*/?$`
	// +optional
	Mirror string `json:"mirror,omitempty"`

	// The names of image pull Secrets in Antrea's namespace.
	// +listType=atomic
	// +optional
	PullSecrets []corev1.LocalObjectReference `json:"pullSecrets,omitempty"`
}

// Override skips one safety check. Except for UnreadyAgents, it is also the reason that the check reports.
//
// +kubebuilder:validation:Enum=UnknownKeys;DisruptiveChange;VersionJump;Downgrade;StoredVersions;UnreadyAgents;DroppedSettings;ReusedManifest;AgentsRemoved
type Override string

// The overrides.
const (
	// UnknownKeys allows config keys and feature gates that the release does not list.
	UnknownKeys Override = "UnknownKeys"
	// DisruptiveChange allows a change under which old and new agents cannot talk.
	DisruptiveChange Override = "DisruptiveChange"
	// VersionJump allows an upgrade of more than four minors, or from a version that is not known.
	VersionJump Override = "VersionJump"
	// Downgrade allows an older minor.
	Downgrade Override = "Downgrade"
	// StoredVersions declares that no object is stored at a version which the release drops.
	StoredVersions Override = "StoredVersions"
	// UnreadyAgents continues a rollout while the controller or too many agents are not ready.
	// Unready agents are then replaced whatever their number. Ready ones are still protected by maxUnavailable.
	UnreadyAgents Override = "UnreadyAgents"
	// DroppedSettings allows a takeover that changes running config keys or pod settings which the spec does not give.
	DroppedSettings Override = "DroppedSettings"
	// ReusedManifest allows a manifest that has already run as another version.
	ReusedManifest Override = "ReusedManifest"
	// AgentsRemoved allows a node selector, affinity or tolerations that take the agent off nodes which have one.
	AgentsRemoved Override = "AgentsRemoved"
)
