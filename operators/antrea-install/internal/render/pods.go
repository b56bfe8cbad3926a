package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	metaac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

type podTemplate = *coreac.PodTemplateSpecApplyConfiguration

// decodeStrictly refuses a field that these types would drop.
func decodeStrictly[T any](workload *unstructured.Unstructured, into *T) error {
	containers, _, _ := unstructured.NestedSlice(workload.Object, "spec", "template", "spec", "containers")
	if len(containers) == 0 {
		return fmt.Errorf("%s has no containers", workload.GetName())
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(workload.Object, into, true)
	if err != nil {
		return fmt.Errorf("%s: %w; a newer antrea-install may know it", workload.GetName(), err)
	}
	return nil
}

func containersOf(template podTemplate) (all []*coreac.ContainerApplyConfiguration) {
	pod := template.Spec
	for _, list := range [][]coreac.ContainerApplyConfiguration{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func findContainer(template podTemplate, name string) *coreac.ContainerApplyConfiguration {
	for _, container := range containersOf(template) {
		if container.Name != nil && *container.Name == name {
			return container
		}
	}
	return nil
}

func findVolume(template podTemplate, name string) *coreac.VolumeApplyConfiguration {
	for i, volume := range template.Spec.Volumes {
		if ptr.Deref(volume.Name, "") == name {
			return &template.Spec.Volumes[i]
		}
	}
	return nil
}

func (in *Install) containers() []*coreac.ContainerApplyConfiguration {
	return slices.Concat(containersOf(in.agent.Spec.Template), containersOf(in.controller.Spec.Template))
}

// Images returns every image that the install runs.
func (in *Install) Images() []string {
	images := sets.New[string]()
	for _, container := range in.containers() {
		images.Insert(*container.Image)
	}
	return sets.List(images)
}

func isUnified(image string) bool {
	name := path.Base(release.Repository(image))
	return name == "antrea-ubuntu" || name == "antrea-ubi"
}

func (in *Install) checkImage(image string) error {
	tagged := release.VersionOfImage(image)
	if tagged.Known() && tagged != in.Version || isUnified(image) && in.Version.Major >= 2 {
		return fmt.Errorf("the image %s is not of Antrea %s, which spec.release.version gives", image, in.Version)
	}
	return nil
}

// isMain reports whether a container is the one that runs the agent or the controller.
func isMain(name string) bool { return name == release.AgentName || name == release.ControllerName }

// antreaContainers returns the containers that have the main container's image. The user has added the others.
func (in *Install) antreaContainers(template podTemplate) []*coreac.ContainerApplyConfiguration {
	all := containersOf(template)
	main := slices.IndexFunc(all, func(container *coreac.ContainerApplyConfiguration) bool {
		return isMain(ptr.Deref(container.Name, ""))
	})
	// The operator's first release made no such difference, and its pods must stay as they are.
	if main < 0 || in.options.WholeFiles {
		return all
	}
	repository := release.Repository(*all[main].Image)
	return slices.DeleteFunc(all, func(container *coreac.ContainerApplyConfiguration) bool {
		return release.Repository(*container.Image) != repository
	})
}

func (in *Install) checkManifestImages() error {
	for _, container := range in.containers() {
		if container.Image == nil {
			return errors.New("a container of the manifest has no image")
		}
	}
	for _, template := range []podTemplate{in.agent.Spec.Template, in.controller.Spec.Template} {
		for _, container := range in.antreaContainers(template) {
			if err := in.checkImage(*container.Image); err != nil {
				return fmt.Errorf("in the manifest, %w", err)
			}
		}
	}
	return nil
}

func (in *Install) customizePods(spec v1.AntreaInstallSpec) error {
	if spec.AntreaImage != "" && in.Version.Major >= 2 {
		return errors.New("since 2.0 the agent and the controller have separate images: " +
			"remove antreaImage, and set spec.images if need be")
	}
	// With node IPAM, a node stays not ready until the controller has run.
	spec.Controller.Tolerations = slices.Clone(spec.Controller.Tolerations)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable} {
		toleration := corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		spec.Controller.Tolerations = append(spec.Controller.Tolerations, toleration)
	}
	cniDirs := map[string]string{"host-cni-conf": in.Platform.CNIConfDir, "host-cni-bin": in.Platform.CNIBinDir}
	for _, volume := range in.agent.Spec.Template.Spec.Volumes {
		if dir := cniDirs[ptr.Deref(volume.Name, "")]; dir != "" && volume.HostPath != nil {
			volume.HostPath.WithPath(dir)
		}
	}

	if err := in.setKubeletRoot(spec.KubeletRoot); err != nil {
		return err
	}

	agent := workloadPods{
		field:     "agent",
		component: spec.Agent,
		image:     cmp.Or(spec.Images.Agent, spec.AntreaImage),
		selector:  in.agent.Spec.Selector,
		template:  in.agent.Spec.Template,
		patch: func(text string) (podTemplate, error) {
			err := patchWorkload(&in.agent, text)
			return in.agent.Spec.Template, err
		},
	}
	controller := workloadPods{
		field:     "controller",
		component: spec.Controller,
		image:     cmp.Or(spec.Images.Controller, spec.AntreaImage),
		selector:  in.controller.Spec.Selector,
		template:  in.controller.Spec.Template,
		patch: func(text string) (podTemplate, error) {
			err := patchWorkload(&in.controller, text)
			return in.controller.Spec.Template, err
		},
	}
	for _, each := range []workloadPods{agent, controller} {
		if err := in.customizePod(each, spec.Images); err != nil {
			return err
		}
	}
	return in.patchOthers(spec.Patches)
}

// workloadPods is one workload's pod template, and what the spec says about it.
type workloadPods struct {
	// field is the component's name in the spec.
	field     string
	component v1.Component
	// image is "" for the manifest's.
	image    string
	selector *metaac.LabelSelectorApplyConfiguration
	template podTemplate
	// patch patches the workload, and returns its new template.
	patch func(text string) (podTemplate, error)
}

// selectedLabels returns the labels by which the workload, Antrea's Service and the operator find the pods.
func (p workloadPods) selectedLabels() []string {
	keys := []string{"app", "component"}
	if p.selector == nil {
		return keys
	}
	for _, expression := range p.selector.MatchExpressions {
		keys = append(keys, ptr.Deref(expression.Key, ""))
	}
	return slices.AppendSeq(keys, maps.Keys(p.selector.MatchLabels))
}

// customizePod applies the images, then the component's typed fields, and then its patch.
func (in *Install) customizePod(p workloadPods, images v1.Images) error {
	if err := in.checkImage(p.image); err != nil {
		return err
	}
	for _, container := range in.antreaContainers(p.template) {
		container.WithImage(cmp.Or(p.image, in.officialImage(*container.Image, images.Mirror)))
	}
	for _, secret := range images.PullSecrets {
		p.template.Spec.WithImagePullSecrets(coreac.LocalObjectReference().WithName(secret.Name))
	}
	if err := setComponent(p.template, p.component, p.selectedLabels()); err != nil {
		return fmt.Errorf("spec.%s.%w", p.field, err)
	}
	if err := in.patchPod(p); err != nil {
		return fmt.Errorf("spec.%s.patch: %w", p.field, err)
	}
	return nil
}

func (in *Install) patchPod(p workloadPods) error {
	if p.component.Patch == "" {
		return nil
	}
	patched, err := p.patch(p.component.Patch)
	if err != nil {
		return err
	}
	err = checkMetadata("spec.template.metadata.", podMetadataOf(p.template), podMetadataOf(patched), p.selectedLabels())
	if err != nil {
		return err
	}
	return in.checkPatchedContainers(p.template, patched, p.field)
}

// PodSpecs returns what the agents' pods and the controller's pod are to be.
func (in *Install) PodSpecs() (agent, controller corev1.PodSpec) {
	// The manifest was read into types that hold no more than these.
	agent, _ = release.Convert[corev1.PodSpec](in.agent.Spec.Template.Spec)
	controller, _ = release.Convert[corev1.PodSpec](in.controller.Spec.Template.Spec)
	return agent, controller
}

// officialImage gives a manifest's image the release's tag, because the file in Antrea's tree says latest.
func (in *Install) officialImage(image, mirror string) string {
	repository := release.Repository(image)
	if base, isUbuntu := strings.CutSuffix(repository, "-ubuntu"); isUbuntu && in.Platform.usesUBI() {
		repository = base + "-ubi"
	}
	if mirror != "" {
		host, rest, found := strings.Cut(repository, "/")
		if found && (strings.ContainsAny(host, ".:") || host == "localhost") {
			repository = rest
		}
		repository = strings.TrimSuffix(mirror, "/") + "/" + repository
	}
	return repository + ":v" + in.Version.String()
}
