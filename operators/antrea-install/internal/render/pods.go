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
	if containers, _, _ := unstructured.NestedSlice(workload.Object, "spec", "template", "spec", "containers"); len(containers) == 0 {
		return fmt.Errorf("%s has no containers", workload.GetName())
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(workload.Object, into, true); err != nil {
		return fmt.Errorf("%s: %w; a newer antrea-install may know it", workload.GetName(), err)
	}
	return nil
}

func containersOf(template podTemplate) (all []*coreac.ContainerApplyConfiguration) {
	for _, list := range [][]coreac.ContainerApplyConfiguration{template.Spec.InitContainers, template.Spec.Containers} {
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
	if tagged := release.VersionOfImage(image); tagged.Known() && tagged != in.Version || isUnified(image) && in.Version.Major >= 2 {
		return fmt.Errorf("the image %s is not of Antrea %s, which spec.release.version gives", image, in.Version)
	}
	return nil
}

// isMain reports whether a container is the one that runs the agent or the controller.
func isMain(name string) bool { return name == release.AgentName || name == release.ControllerName }

// antreaContainers returns those that have the main container's image. A user has added the others, and chosen theirs.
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
		return errors.New("since 2.0 no one image serves all of Antrea: remove antreaImage, and set spec.images if need be")
	}
	// With node IPAM, a node stays not ready until the controller has run.
	spec.Controller.Tolerations = append(slices.Clone(spec.Controller.Tolerations),
		corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		corev1.Toleration{Key: corev1.TaintNodeNetworkUnavailable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	for i, volume := range in.agent.Spec.Template.Spec.Volumes {
		if volume.Name == nil || volume.HostPath == nil {
			continue
		}
		if dir := map[string]string{"host-cni-conf": in.Platform.CNIConfDir, "host-cni-bin": in.Platform.CNIBinDir}[*volume.Name]; dir != "" {
			in.agent.Spec.Template.Spec.Volumes[i].HostPath.WithPath(dir)
		}
	}
	return cmp.Or(
		in.customizePod(in.agent.Spec.Template, "agent", spec.Agent, cmp.Or(spec.Images.Agent, spec.AntreaImage), spec.Images),
		in.customizePod(in.controller.Spec.Template, "controller", spec.Controller, cmp.Or(spec.Images.Controller, spec.AntreaImage), spec.Images))
}

func (in *Install) customizePod(template podTemplate, field string, component v1.Component, image string, images v1.Images) (err error) {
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
		if container.Resources, err = release.Convert[*coreac.ResourceRequirementsApplyConfiguration](component.Resources[name]); err != nil {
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
		if host, rest, found := strings.Cut(repository, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
			repository = rest
		}
		repository = strings.TrimSuffix(mirror, "/") + "/" + repository
	}
	return repository + ":v" + in.Version.String()
}
