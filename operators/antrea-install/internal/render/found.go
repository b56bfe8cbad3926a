package render

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Found is the config that an install had when it was adopted. It is stored.
type Found struct {
	Agent      string `json:"agent,omitempty"`
	Controller string `json:"controller,omitempty"`
	CNI        string `json:"cni,omitempty"`
	// The digests are of pods that do not carry theirs.
	AgentDigest      string `json:"agentDigest,omitempty"`
	ControllerDigest string `json:"controllerDigest,omitempty"`
}

// Profile is what the checks on a change compare. It is stored.
type Profile struct {
	Version release.Version `json:"version"`
	Network config.Network  `json:"network"`
	// CNIDirs is where agents put their files.
	CNIDirs [2]string `json:"cniDirs"`
}

// Profile returns the install's.
func (in *Install) Profile() Profile {
	// The manifest was read into types that hold no more than these.
	pod, _ := release.Convert[corev1.PodSpec](in.agent.Spec.Template.Spec)
	return Profile{Version: in.Version, Network: in.Network, CNIDirs: cniDirs(pod)}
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

// Adopt reads an install that is running. Keys that its files leave out are taken to have this release's defaults.
func (in *Install) Adopt(agents *appsv1.DaemonSet, controller *appsv1.Deployment, files map[string]string) (Found, Profile, error) {
	found := Found{Agent: files[release.AgentFile], Controller: files[release.ControllerFile], CNI: files[release.CNIFile]}
	agentFile, agentErr := config.Parse(found.Agent)
	controllerFile, controllerErr := config.Parse(found.Controller)
	if err := cmp.Or(agentErr, controllerErr); err != nil {
		return Found{}, Profile{}, fmt.Errorf("the running install's ConfigMap %s cannot be read: %w", ConfigNameOf(agents), err)
	}
	profile := Profile{
		Version: in.VersionOf(agents.Annotations, agents.Spec.Template), CNIDirs: cniDirs(agents.Spec.Template.Spec),
		Network: config.Network{Agent: in.agentSchema.Effective(agentFile), Controller: in.controllerSchema.Effective(controllerFile)},
	}
	if profile.Version.Before(release.Version{Major: 2, Minor: 7}) && agentFile.Values().Gossip() == config.GossipUnaware {
		profile.Network.Agent = profile.Network.Agent.WithoutGossip()
	}
	if agents.Spec.Template.Annotations[configAnnotation] == "" {
		found.AgentDigest = agentDigest(profile.Network.Agent, found.CNI)
	}
	if controller.Spec.Template.Annotations[configAnnotation] == "" {
		found.ControllerDigest = digest(profile.Network.Controller)
	}
	return found, profile, nil
}

// VersionOf reads a running workload. Where that says latest, only a manifest with the same checksum as this release's gives it away.
func (in *Install) VersionOf(annotations map[string]string, template corev1.PodTemplateSpec) release.Version {
	const checksum = "checksum/config"
	var version release.Version
	for _, container := range template.Spec.Containers {
		version = cmp.Or(version, release.VersionOfImage(container.Image))
	}
	version = cmp.Or(version, release.ParseVersion(annotations[VersionAnnotation]))
	if own := in.agent.Spec.Template; !version.Known() && own.ObjectMetaApplyConfiguration != nil && own.Annotations[checksum] != "" && own.Annotations[checksum] == template.Annotations[checksum] {
		return in.Version
	}
	return version
}
