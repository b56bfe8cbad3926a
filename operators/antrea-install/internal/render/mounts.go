package render

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// A container that restarts mounts its ConfigMap again, and an old agent may exit on a new release's file. So each
// config has a ConfigMap of its own, a copy, which the agents mount in place of antrea-config.
//
//   - A copy is named by the release's version and by what its files mean. An edit of comments changes it in place.
//   - Agents that were adopted, or that an earlier operator started, keep their mount until their template changes.
//   - antrea-config has the agents' current files, except while an agent with older files still mounts it.
//     Antrea reads it by name only for antctl. The controller mounts it, and its file there is always current.

// Mounts is what the operator knows of the ConfigMaps that agents mount. It is stored.
// Copies of a state share its maps, so a change must replace them.
type Mounts struct {
	// Tracked is false in a state that was stored before agents mounted copies.
	Tracked bool `json:"tracked,omitempty"`
	// Adopted names the ConfigMap that the agents mounted when they were adopted.
	Adopted string `json:"adopted,omitempty"`
	// Kept maps a Mount's Template to the ConfigMap that its pods mount in place of their own copy.
	Kept map[string]string `json:"kept,omitempty"`
	// Files holds the content of each ConfigMap that an agent mounts, so that it can be repaired.
	Files map[string]AgentFiles `json:"files,omitempty"`
}

// AgentFiles are the two files that an agent's pod reads.
type AgentFiles struct {
	Agent string `json:"agent"`
	CNI   string `json:"cni"`
}

// Mount is the ConfigMap of one pod template.
type Mount struct {
	// Template is the digest of the pod template before its mount is chosen.
	Template string
	// Name is "" if the template mounts neither antrea-config nor a copy.
	Name  string
	Files AgentFiles
}

var copyName = regexp.MustCompile(`^` + release.ConfigName + `-[0-9a-f]{16}$`)

// IsCopy reports whether a ConfigMap has the name of a copy. The suffix that Kustomize adds is shorter.
func IsCopy(name string) bool { return copyName.MatchString(name) }

// ConfigVolumes returns only the volume of a pod that MountOf reads.
func ConfigVolumes(pod corev1.PodSpec) []corev1.Volume {
	if config := volume(pod, release.ConfigName); config.ConfigMap != nil {
		return []corev1.Volume{config}
	}
	return nil
}

// MountOf returns antrea-config or the copy that a pod mounts, or "" if it mounts neither.
func MountOf(pod corev1.PodSpec) string {
	source := volume(pod, release.ConfigName).ConfigMap
	if source == nil || !isAgentConfig(source.Name) {
		return ""
	}
	return source.Name
}

func isAgentConfig(name string) bool { return name == release.ConfigName || IsCopy(name) }

// AgentFilesOf reads the agents' files from a ConfigMap's data.
func AgentFilesOf(data map[string]string) AgentFiles {
	return AgentFiles{Agent: data[release.AgentFile], CNI: data[release.CNIFile]}
}

// RunningFiles returns the three files of a running install.
// mounted is the data of the ConfigMap that the agents mount, and shared is that of antrea-config.
func RunningFiles(mounted, shared map[string]string) map[string]string {
	return map[string]string{
		release.AgentFile:      mounted[release.AgentFile],
		release.CNIFile:        mounted[release.CNIFile],
		release.ControllerFile: cmp.Or(mounted[release.ControllerFile], shared[release.ControllerFile]),
	}
}

// HasConfigOf reports whether the install gives the agents the config that they had when they were adopted.
func (in *Install) HasConfigOf(adopted Adopted) bool {
	_, isAliased := adopted.Aliases[in.files().digests().agent]
	return isAliased
}

// mountConfig points the agents' DaemonSet at the ConfigMap for its pod template.
func (in *Install) mountConfig(agents *unstructured.Unstructured, gossip config.Gossip, kept map[string]string) Mount {
	files := in.filesAt(gossip)
	mount := Mount{Template: templateDigest(agents), Files: AgentFiles{Agent: files.agent.Text(), CNI: files.cni}}
	source := configSource(agents)
	if name, _ := source["name"].(string); !isAgentConfig(name) {
		return mount
	}
	// Files that mean the same can still list different keys, and a release before 2.0 exits on one that it lacks.
	digest := release.ShortDigest([]string{in.Version.String(), files.digests().agent})
	mount.Name = cmp.Or(kept[mount.Template], release.ConfigName+"-"+digest)
	source["name"] = mount.Name
	return mount
}

// configSource returns the workload's own map for the source of its config volume, or nil.
func configSource(workload *unstructured.Unstructured) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec", "volumes")
	volumes, _ := value.([]any)
	for _, item := range volumes {
		if fields, _ := item.(map[string]any); fields["name"] == release.ConfigName {
			source, _ := fields["configMap"].(map[string]any)
			return source
		}
	}
	return nil
}

// configMap returns the release's ConfigMap with the given files.
func (in *Install) configMap(files AgentFiles, controllerFile string) *unstructured.Unstructured {
	object := in.release.Config.DeepCopy()
	data := object.Object["data"].(map[string]any)
	data[release.AgentFile], data[release.CNIFile], data[release.ControllerFile] = files.Agent, files.CNI, controllerFile
	return object
}

// copies returns a ConfigMap for each copy among the mounts, in the order of their names.
func (in *Install) copies(mounts map[string]AgentFiles) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for name, files := range mounts {
		if !IsCopy(name) {
			continue
		}
		object := in.configMap(files, "")
		object.SetName(name)
		unstructured.RemoveNestedField(object.Object, "data", release.ControllerFile)
		object, err := in.markOwned(object)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects, nil
}
