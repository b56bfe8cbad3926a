package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// Dropped describes each running setting that a takeover would change without the spec asking for it.
func (in *Install) Dropped(running Running, limits v1.Rollout) ([]string, error) {
	files, filesErr := in.CompareConfig(running)
	agents, agentsErr := in.droppedFromAgents(running, limits)
	controller, controllerErr := in.droppedFromController(running)
	others, othersErr := in.droppedFromOthers(running)
	if err := cmp.Or(filesErr, agentsErr, controllerErr, othersErr); err != nil {
		return nil, err
	}
	dropped := slices.Concat(
		prefixed(agentField, in.agentConfig.dropped(files.Agent)),
		prefixed(controllerField, in.controllerConfig.dropped(files.Controller)))
	if strings.TrimSpace(in.spec.AntreaCNIConfig) == "" && files.CNI {
		dropped = append(dropped, cniField+": the running "+release.CNIFile+" replaced by the release's")
	}
	return slices.Concat(dropped,
		prefixed("DaemonSet "+release.AgentName, agents),
		prefixed("Deployment "+release.ControllerName, controller),
		others), nil
}

// prefixed joins the changes to one subject into one item.
func prefixed(subject string, changes []string) []string {
	if len(changes) == 0 {
		return nil
	}
	return []string{subject + ": " + strings.Join(changes, ", ")}
}

func (c configFile) dropped(differences []config.Difference) (changes []string) {
	for _, difference := range differences {
		if !c.asksFor(difference.Key) {
			changes = append(changes, difference.String())
		}
	}
	return changes
}

// LimitsOf returns the limits under which a DaemonSet's pods are replaced. It leaves out a default.
func LimitsOf(agents *appsv1.DaemonSet) v1.Rollout {
	limits, strategy := v1.Rollout{MinReadySeconds: agents.Spec.MinReadySeconds}, agents.Spec.UpdateStrategy
	// On a DaemonSet that this operator applied, OnDelete is not the user's choice.
	if strategy.Type == appsv1.OnDeleteDaemonSetStrategyType && agents.Annotations[TemplateAnnotation] == "" {
		limits.Strategy = v1.StrategyOnDelete
	}
	// A limit of 0 goes with a surge, which agents cannot use because they share the node's ports.
	if rolling := strategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		if !slices.Contains([]string{"0", "0%", "1"}, rolling.MaxUnavailable.String()) {
			limits.MaxUnavailable = rolling.MaxUnavailable
		}
	}
	return limits
}

func droppedLimits(running, limits v1.Rollout) (changes []string) {
	if running.Strategy != "" && limits.Strategy == "" {
		changes = append(changes, fmt.Sprintf("updateStrategy from %s to %s", running.Strategy, v1.StrategyRollingUpdate))
	}
	if running.MaxUnavailable != nil && limits.MaxUnavailable == nil {
		changes = append(changes, "maxUnavailable from "+running.MaxUnavailable.String()+" to 1")
	}
	if running.MinReadySeconds != 0 && limits.MinReadySeconds == 0 {
		changes = append(changes, fmt.Sprintf("minReadySeconds from %d to 0", running.MinReadySeconds))
	}
	return changes
}

func (in *Install) droppedFromAgents(running Running, limits v1.Rollout) ([]string, error) {
	agents, compareErr := in.CompareAgents(running)
	own, ownErr := release.Convert[appsv1.DaemonSet](in.release.Agent)
	if err := cmp.Or(compareErr, ownErr); err != nil {
		return nil, err
	}
	live, desired := agents.Running, agents.Rendered
	image := cmp.Or(in.spec.Images.Agent, in.spec.AntreaImage)
	in.alignImages(live.Template.Spec, desired.Template.Spec, own.Spec.Template.Spec, image)
	changes, err := unrequestedChanges(workload.OfDaemonSet, live, desired, own.Spec)
	return append(changes, droppedLimits(LimitsOf(running.Agents), limits)...), err
}

func (in *Install) droppedFromController(running Running) ([]string, error) {
	if len(running.Controller.Spec.Template.Spec.Containers) == 0 {
		return nil, nil
	}
	controller, compareErr := in.CompareController(running)
	own, ownErr := release.Convert[appsv1.Deployment](in.release.Controller)
	if err := cmp.Or(compareErr, ownErr); err != nil {
		return nil, err
	}
	live, desired := controller.Running, controller.Rendered
	image := cmp.Or(in.spec.Images.Controller, in.spec.AntreaImage)
	in.alignImages(live.Template.Spec, desired.Template.Spec, own.Spec.Template.Spec, image)
	return unrequestedChanges(workload.OfDeployment, live, desired, own.Spec)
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
