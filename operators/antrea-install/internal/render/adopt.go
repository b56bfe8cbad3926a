package render

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Adopted is the config that an install had when it was adopted. It is stored.
type Adopted struct {
	Agent      string `json:"agent,omitempty"`
	Controller string `json:"controller,omitempty"`
	CNI        string `json:"cni,omitempty"`
	// AgentDigest and ControllerDigest stand for pods that carry no digest. Only revisions of whole files use them.
	AgentDigest      string `json:"agentDigest,omitempty"`
	ControllerDigest string `json:"controllerDigest,omitempty"`
	// Aliases maps a config's digest to the annotation of the pods that already run that config. "" is none.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Managers are the field managers that the operator replaces in this install.
	Managers []string `json:"managers,omitempty"`
	// Pods is nil unless the agents were adopted without a restart.
	Pods *AdoptedPods `json:"pods,omitempty"`
	// LeavesKeyChecksum is true if the agents' ChartKeyChecksum stays with the field manager that set it.
	LeavesKeyChecksum bool `json:"leavesKeyChecksum,omitempty"`
}

func (a Adopted) alias(digest string) string {
	if alias, exists := a.Aliases[digest]; exists {
		return alias
	}
	return digest
}

// Profile is what the checks on a change compare. It is stored.
type Profile struct {
	Version release.Version `json:"version"`
	Network config.Network  `json:"network"`
	// CNIDirs are the host folders for the CNI config and the CNI binaries.
	CNIDirs [2]string `json:"cniDirs"`
	// Manifest is zero if the manifest is not known.
	Manifest release.Fingerprint `json:"manifest,omitzero"`
}

// Profile returns the install's profile.
func (in *Install) Profile() Profile {
	// The manifest was read into types that hold no more than these.
	pod, _ := release.Convert[corev1.PodSpec](in.agent.Spec.Template.Spec)
	return Profile{Version: in.Version, Network: in.Network, CNIDirs: cniDirs(pod), Manifest: in.release.Fingerprint}
}

func volume(pod corev1.PodSpec, name string) corev1.Volume {
	if i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return pod.Volumes[i]
	}
	return corev1.Volume{}
}

func cniDirs(pod corev1.PodSpec) (dirs [2]string) {
	for i, name := range []string{"host-cni-conf", "host-cni-bin"} {
		if host := volume(pod, name).HostPath; host != nil {
			dirs[i] = host.Path
		}
	}
	return dirs
}

// ConfigNameOf returns the ConfigMap that agents read. Old manifests add a hash to its name.
func ConfigNameOf(agents *appsv1.DaemonSet) string {
	if source := volume(agents.Spec.Template.Spec, release.ConfigName).ConfigMap; source != nil {
		return source.Name
	}
	return release.ConfigName
}

func parseFiles(adopted Adopted) (fileSet, error) {
	agent, agentErr := config.Parse(adopted.Agent)
	controller, controllerErr := config.Parse(adopted.Controller)
	return fileSet{agent: agent, controller: controller, cni: adopted.CNI}, cmp.Or(agentErr, controllerErr)
}

func adoptedFrom(data map[string]string) Adopted {
	return Adopted{Agent: data[release.AgentFile], Controller: data[release.ControllerFile], CNI: data[release.CNIFile]}
}

func readFiles(agents *appsv1.DaemonSet, data map[string]string) (fileSet, error) {
	files, err := parseFiles(adoptedFrom(data))
	if err != nil {
		return fileSet{}, fmt.Errorf("the running install's ConfigMap %s cannot be read: %w", ConfigNameOf(agents), err)
	}
	return files, nil
}

// NetworkOf returns the effective config of an install that was adopted at a version.
func (in *Install) NetworkOf(adopted Adopted, version release.Version) (config.Network, error) {
	files, err := parseFiles(adopted)
	return in.networkOf(files, version), err
}

func (in *Install) networkOf(files fileSet, version release.Version) config.Network {
	network := config.Network{
		Agent:      in.agentConfig.schema.Effective(files.agent),
		Controller: in.controllerConfig.schema.Effective(files.controller),
	}
	if version.Before(release.Version{Major: 2, Minor: 7}) && files.agent.Values().Gossip() == config.GossipUnaware {
		network.Agent = network.Agent.WithoutGossip()
	}
	return network
}

// Adopt reads the config and the profile of a running install. data is that of its ConfigMap.
func (in *Install) Adopt(
	agents *appsv1.DaemonSet, controller *appsv1.Deployment, data map[string]string,
) (Adopted, Profile, error) {
	files, err := readFiles(agents, data)
	if err != nil {
		return Adopted{}, Profile{}, err
	}
	version := in.VersionOf(agents.Annotations, agents.Spec.Template)
	profile := Profile{
		Version:  version,
		Network:  in.networkOf(files, version),
		CNIDirs:  cniDirs(agents.Spec.Template.Spec),
		Manifest: release.ParseFingerprint(agents.Annotations[manifestAnnotation]),
	}

	// Pods that carry the digest of other files have not read these yet, and must restart.
	carried := digests{
		agent:      agents.Spec.Template.Annotations[configAnnotation],
		controller: controller.Spec.Template.Annotations[configAnnotation],
	}
	running, current, former := profile.Network, files.digests(), in.wholeFileDigests(files)
	if !slices.Contains([]string{"", current.agent, former.agent}, carried.agent) {
		running.Agent = nil
	}
	if !slices.Contains([]string{"", current.controller, former.controller}, carried.controller) {
		running.Controller = nil
	}
	adopted := adoptedFrom(data)
	adopted.LeavesKeyChecksum = in.hasOtherKeyChecksum(agents.Spec.Template)
	return in.withAliases(adopted, running, files.canonicalCNI(), carried), profile, nil
}

// Recognize returns as much as can be told of the manifest of running agents that do not carry its fingerprint.
// existing holds those of this install's objects that are in the cluster, and files is the running config.
func (in *Install) Recognize(
	agents *appsv1.DaemonSet, existing []*unstructured.Unstructured, files map[string]string,
) release.Fingerprint {
	if !in.sharesChecksum(agents.Spec.Template) {
		return release.Fingerprint{Outline: release.OutlineOf(existing, files)}
	}
	// Patch releases often share a checksum, but a manifest with tagged images proves its own patch.
	own, _ := release.Convert[appsv1.DaemonSet](in.release.Agent) // Render has read it into stricter types.
	if release.VersionOfImage(ImageOf(own.Spec.Template.Spec)).Known() {
		return release.Fingerprint{Outline: in.release.Fingerprint.Outline}
	}
	return in.release.Fingerprint
}

func (in *Install) sharesChecksum(template corev1.PodTemplateSpec) bool {
	const checksum = "checksum/config"
	path := []string{"spec", "template", "metadata", "annotations", checksum}
	own, _, _ := unstructured.NestedString(in.release.Agent.Object, path...)
	return own != "" && own == template.Annotations[checksum]
}

// ImageOf returns the image of the agent or the controller, and not that of a container that a user has added.
func ImageOf(pod corev1.PodSpec) string {
	for _, container := range pod.Containers {
		if isMain(container.Name) {
			return container.Image
		}
	}
	return ""
}

func (in *Install) namesImageOf(pod corev1.PodSpec) bool {
	image := ImageOf(pod)
	named := []string{in.spec.Images.Agent, in.spec.Images.Controller, in.spec.AntreaImage}
	return image != "" && slices.Contains(named, image)
}

// StatedVersion returns the version that a workload's image or annotations give, or the zero Version.
func StatedVersion(annotations map[string]string, pod corev1.PodSpec) release.Version {
	return cmp.Or(release.VersionOfImage(ImageOf(pod)), release.ParseVersion(annotations[VersionAnnotation]))
}

// VersionOf returns the version of a running workload. If its image tells none, the version is known only if the spec
// names that very image, or if the workload's config checksum is that of this release.
func (in *Install) VersionOf(annotations map[string]string, template corev1.PodTemplateSpec) release.Version {
	version := StatedVersion(annotations, template.Spec)
	if !version.Known() && (in.namesImageOf(template.Spec) || in.sharesChecksum(template)) {
		return in.Version
	}
	return version
}
