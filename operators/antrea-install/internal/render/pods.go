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

	agentImage := cmp.Or(spec.Images.Agent, spec.AntreaImage)
	err := in.customizePod(in.agent.Spec.Template, "agent", spec.Agent, agentImage, spec.Images)
	if err != nil {
		return err
	}
	controllerImage := cmp.Or(spec.Images.Controller, spec.AntreaImage)
	return in.customizePod(in.controller.Spec.Template, "controller", spec.Controller, controllerImage, spec.Images)
}

// customizePod applies a component's settings to its pods. field is the component's name in the spec.
func (in *Install) customizePod(
	template podTemplate, field string, component v1.Component, image string, images v1.Images,
) (err error) {
	if err := in.checkImage(image); err != nil {
		return err
	}
	for _, container := range in.antreaContainers(template) {
		container.WithImage(cmp.Or(image, in.officialImage(*container.Image, images.Mirror)))
	}
	for _, name := range slices.Sorted(maps.Keys(component.Resources)) {
		container := findContainer(template, name)
		if container == nil {
			return fmt.Errorf("spec.%s.resources: its pod has no container %s", field, name)
		}
		container.Resources, err = release.Convert[*coreac.ResourceRequirementsApplyConfiguration](component.Resources[name])
		if err != nil {
			return err
		}
	}
	for _, secret := range images.PullSecrets {
		template.Spec.WithImagePullSecrets(coreac.LocalObjectReference().WithName(secret.Name))
	}
	tolerations, err := release.Convert[[]coreac.TolerationApplyConfiguration](component.Tolerations)
	template.Spec.Tolerations = append(template.Spec.Tolerations, tolerations...)
	return err
}

// officialImage gives a manifest's image the release's tag, because the file in Antrea's tree says latest.
func (in *Install) officialImage(image, mirror string) string {
	repository := release.Repository(image)
	if base, isUbuntu := strings.CutSuffix(repository, "-ubuntu"); isUbuntu && in.Platform.Name == v1.OpenShift {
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
