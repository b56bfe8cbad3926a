package render

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// Running is an install that is to be taken over.
type Running struct {
	Agents *appsv1.DaemonSet
	// Controller has no containers if there is none.
	Controller *appsv1.Deployment
	// Files is the data of the ConfigMap that the agents read.
	Files map[string]string
	// Accounts are the release's service accounts, as far as they exist.
	Accounts []corev1.ServiceAccount
	// Replaces reports whether applying takes over a field manager's fields.
	Replaces func(metav1.ManagedFieldsEntry) bool
}

// Dropped describes each config key and pod setting that a takeover would change without the spec asking for it.
func (in *Install) Dropped(running Running, limits v1.Rollout) ([]string, error) {
	files, err := readFiles(running.Agents, running.Files)
	if err != nil {
		return nil, err
	}
	agents, err := in.droppedFromAgents(running, limits)
	if err != nil {
		return nil, err
	}
	controller, err := in.droppedFromController(running)
	if err != nil {
		return nil, err
	}
	dropped := slices.Concat(
		prefixed(agentField, in.agentConfig.dropped(files.agent)),
		prefixed(controllerField, in.controllerConfig.dropped(files.controller)))
	if strings.TrimSpace(in.spec.AntreaCNIConfig) == "" && files.canonicalCNI() != in.files().canonicalCNI() {
		dropped = append(dropped, cniField+": the running "+release.CNIFile+" replaced by the release's")
	}
	return slices.Concat(dropped,
		prefixed("DaemonSet "+release.AgentName, agents),
		prefixed("Deployment "+release.ControllerName, controller),
		in.droppedPullSecrets(running.Accounts)), nil
}

// prefixed joins the changes to one subject into one item.
func prefixed(subject string, changes []string) []string {
	if len(changes) == 0 {
		return nil
	}
	return []string{subject + ": " + strings.Join(changes, ", ")}
}

func (c configFile) dropped(running config.File) (changes []string) {
	for _, difference := range config.Differences(c.schema.Effective(running), c.schema.Effective(c.final)) {
		if !c.asksFor(difference.Key) {
			changes = append(changes, difference.String())
		}
	}
	return changes
}

func (in *Install) droppedFromAgents(running Running, limits v1.Rollout) ([]string, error) {
	desired, desiredErr := release.Convert[appsv1.DaemonSet](Phase{Limits: limits}.withRolloutLimits(in.agent))
	own, ownErr := release.Convert[appsv1.DaemonSet](in.release.Agent)
	if err := cmp.Or(desiredErr, ownErr); err != nil {
		return nil, err
	}
	live := running.Agents.DeepCopy()
	// On a DaemonSet that this operator applied, OnDelete only means that a rollout was paused.
	if live.Annotations[TemplateAnnotation] != "" {
		live.Spec.UpdateStrategy.Type = desired.Spec.UpdateStrategy.Type
	}
	if limits.MaxUnavailable != nil {
		live.Spec.UpdateStrategy.RollingUpdate = desired.Spec.UpdateStrategy.RollingUpdate
	}
	in.alignTemplates(&live.Spec.Template, &desired.Spec.Template, &own.Spec.Template, in.spec.Images.Agent)
	removeKeptMetadata(&live.Spec.Template, desired.Spec.Template, live.ManagedFields, running.Replaces)
	return unrequestedChanges(workload.OfDaemonSet, live.Spec, desired.Spec, own.Spec)
}

func (in *Install) droppedFromController(running Running) ([]string, error) {
	if len(running.Controller.Spec.Template.Spec.Containers) == 0 {
		return nil, nil
	}
	desired, desiredErr := release.Convert[appsv1.Deployment](in.controller)
	own, ownErr := release.Convert[appsv1.Deployment](in.release.Controller)
	if err := cmp.Or(desiredErr, ownErr); err != nil {
		return nil, err
	}
	live := running.Controller.DeepCopy()
	in.alignTemplates(&live.Spec.Template, &desired.Spec.Template, &own.Spec.Template, in.spec.Images.Controller)
	removeKeptMetadata(&live.Spec.Template, desired.Spec.Template, live.ManagedFields, running.Replaces)
	return unrequestedChanges(workload.OfDeployment, live.Spec, desired.Spec, own.Spec)
}

func unrequestedChanges[Spec any](
	settingsOf func(Spec) (workload.Settings, error), live, desired, own Spec,
) ([]string, error) {
	liveSettings, liveErr := settingsOf(live)
	desiredSettings, desiredErr := settingsOf(desired)
	ownSettings, ownErr := settingsOf(own)
	if err := cmp.Or(liveErr, desiredErr, ownErr); err != nil {
		return nil, err
	}
	return workload.UnrequestedChanges(liveSettings, desiredSettings, ownSettings), nil
}

func hasOfficialTag(image string) bool {
	tag := strings.TrimPrefix(image, release.Repository(image))
	return tag == ":latest" || tag == ":v"+release.VersionOfImage(image).String()
}

// alignTemplates removes the differences that are not settings: checksums, the ConfigMap's name, and images.
func (in *Install) alignTemplates(live, desired, own *corev1.PodTemplateSpec, image string) {
	for _, template := range []*corev1.PodTemplateSpec{live, desired} {
		maps.DeleteFunc(template.Annotations, func(key, _ string) bool {
			return strings.HasPrefix(key, "checksum/") || key == configAnnotation || key == "kubectl.kubernetes.io/restartedAt"
		})
	}
	if source := volume(live.Spec, release.ConfigName).ConfigMap; source != nil {
		for _, container := range live.Spec.Containers {
			for i, variable := range container.Env {
				if variable.Value == source.Name {
					container.Env[i].Value = release.ConfigName
				}
			}
		}
		source.Name = release.ConfigName
	}
	in.alignImages(live.Spec, desired.Spec, own.Spec, cmp.Or(image, in.spec.AntreaImage))
}

// alignImages hides the changes of image that the spec asks for. chosen is the image that it names, if any.
// The official tag of an image is the version, and a change of version is judged elsewhere.
func (in *Install) alignImages(live, desired, own corev1.PodSpec, chosen string) {
	wanted := map[string]string{}
	for _, container := range slices.Concat(desired.InitContainers, desired.Containers) {
		wanted[container.Name] = container.Image
	}
	antreaImage := cmp.Or(wanted[release.AgentName], wanted[release.ControllerName])
	for _, containers := range [][]corev1.Container{own.InitContainers, own.Containers} {
		for i := range containers {
			containers[i].Image = wanted[containers[i].Name]
		}
	}
	for _, containers := range [][]corev1.Container{live.InitContainers, live.Containers} {
		for i, container := range containers {
			mayMove := in.spec.Images.Mirror != "" || release.Repository(container.Image) == release.Repository(antreaImage)
			asked := chosen != "" || mayMove && hasOfficialTag(container.Image)
			if wanted[container.Name] != antreaImage || !asked {
				continue
			}
			// The API server has derived this policy from the tag that goes.
			if workload.HasDerivedPullPolicy(container) {
				containers[i].ImagePullPolicy = ""
			}
			containers[i].Image = antreaImage
		}
	}
}

// removeKeptMetadata removes the pod labels and annotations that other controllers have added, because those stay.
func removeKeptMetadata(
	live *corev1.PodTemplateSpec, desired corev1.PodTemplateSpec,
	entries []metav1.ManagedFieldsEntry, replaces func(metav1.ManagedFieldsEntry) bool,
) {
	for _, entry := range entries {
		var owned struct {
			Spec struct {
				Template struct {
					Metadata struct {
						Labels      map[string]struct{} `json:"f:labels"`
						Annotations map[string]struct{} `json:"f:annotations"`
					} `json:"f:metadata"`
				} `json:"f:template"`
			} `json:"f:spec"`
		}
		if entry.FieldsV1 == nil || replaces(entry) || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		removeOwned(live.Labels, desired.Labels, owned.Spec.Template.Metadata.Labels)
		removeOwned(live.Annotations, desired.Annotations, owned.Spec.Template.Metadata.Annotations)
	}
}

func removeOwned(live, desired map[string]string, owned map[string]struct{}) {
	maps.DeleteFunc(live, func(key, _ string) bool {
		_, isOwned := owned["f:"+key]
		_, isDesired := desired[key]
		return isOwned && !isDesired
	})
}

// droppedPullSecrets lists the pull secrets that pods would no longer get through their service accounts.
func (in *Install) droppedPullSecrets(accounts []corev1.ServiceAccount) (dropped []string) {
	for _, account := range accounts {
		kept := slices.Clone(in.spec.Images.PullSecrets)
		for _, object := range in.others {
			if object.GetKind() == "ServiceAccount" && object.GetName() == account.Name {
				own, _ := release.Convert[corev1.ServiceAccount](object) // One that cannot be read keeps no secret.
				kept = append(kept, own.ImagePullSecrets...)
			}
		}
		var changes []string
		for _, secret := range account.ImagePullSecrets {
			// OpenShift adds a secret of this name to every account, and it stays.
			if !slices.Contains(kept, secret) && !strings.HasPrefix(secret.Name, account.Name+"-dockercfg-") {
				changes = append(changes, "imagePullSecrets["+secret.Name+"] removed")
			}
		}
		dropped = append(dropped, prefixed("ServiceAccount "+account.Name, changes)...)
	}
	return dropped
}
