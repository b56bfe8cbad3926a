package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// setComponent applies a component's typed fields to its pods. An error starts with the name of the field.
// selected holds the labels by which the pods are selected.
func setComponent(template podTemplate, component v1.Component, selected []string) error {
	if err := setMetadata(template, component, selected); err != nil {
		return err
	}
	if err := setScheduling(template.Spec, component); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(component.Resources)) {
		container := findContainer(template, name)
		if container == nil {
			return fmt.Errorf("resources: %w", noContainer(template, name))
		}
		resources, err := release.Convert[*coreac.ResourceRequirementsApplyConfiguration](component.Resources[name])
		if err != nil {
			return fmt.Errorf("resources: %w", err)
		}
		container.Resources = resources
	}
	for _, name := range slices.Sorted(maps.Keys(component.Containers)) {
		container := findContainer(template, name)
		if container == nil {
			return fmt.Errorf("containers: %w", noContainer(template, name))
		}
		if err := setContainer(container, component.Containers[name]); err != nil {
			return fmt.Errorf("containers.%s.%w", name, err)
		}
	}
	return nil
}

func noContainer(template podTemplate, name string) error {
	var names []string
	for _, container := range containersOf(template) {
		names = append(names, ptr.Deref(container.Name, ""))
	}
	return fmt.Errorf("its pod has no container %s, only %v", name, names)
}

func setMetadata(template podTemplate, component v1.Component, selected []string) error {
	// An empty call would add metadata to a template that has none.
	if len(component.Labels)+len(component.Annotations) == 0 {
		return nil
	}
	before := podMetadataOf(template)
	template.WithLabels(component.Labels).WithAnnotations(component.Annotations)
	return checkMetadata("", before, podMetadataOf(template), selected)
}

func setScheduling(pod *coreac.PodSpecApplyConfiguration, component v1.Component) error {
	if err := checkScheduling(component.NodeSelector, component.Affinity); err != nil {
		return err
	}
	pod.WithNodeSelector(component.NodeSelector)
	if component.PriorityClassName != "" {
		pod.WithPriorityClassName(component.PriorityClassName)
	}
	affinity, err := release.Convert[*coreac.AffinityApplyConfiguration](component.Affinity)
	if err != nil {
		return fmt.Errorf("affinity: %w", err)
	}
	pod.Affinity = cmp.Or(affinity, pod.Affinity)
	tolerations, err := release.Convert[[]coreac.TolerationApplyConfiguration](component.Tolerations)
	if err != nil {
		return fmt.Errorf("tolerations: %w", err)
	}
	pod.Tolerations = append(pod.Tolerations, tolerations...)
	return nil
}

// checkScheduling refuses terms that cannot be matched against nodes.
func checkScheduling(selector map[string]string, affinity *corev1.Affinity) error {
	if err := firstOf(metavalidation.ValidateLabels(selector, field.NewPath("nodeSelector"))); err != nil {
		return err
	}
	if affinity == nil || affinity.NodeAffinity == nil {
		return nil
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return nil
	}
	where := field.NewPath("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	_, err := nodeaffinity.NewNodeSelector(required, field.WithPath(where))
	return err
}

func setContainer(container *coreac.ContainerApplyConfiguration, settings v1.Container) error {
	if isMain(*container.Name) && configFlag(settings.Args) != "" {
		return errors.New("args: --config would replace the file that the operator checks; use the spec's config fields")
	}
	container.WithArgs(settings.Args...)
	variables, err := release.Convert[[]coreac.EnvVarApplyConfiguration](settings.Env)
	if err != nil {
		return fmt.Errorf("env: %w", err)
	}
	for _, variable := range variables {
		if ptr.Deref(variable.Name, "") == "" || variable.Value != nil && variable.ValueFrom != nil {
			return errors.New("env: give each variable a name, and not both value and valueFrom")
		}
		i := slices.IndexFunc(container.Env, func(own coreac.EnvVarApplyConfiguration) bool {
			return ptr.Equal(own.Name, variable.Name)
		})
		if i < 0 {
			container.Env = append(container.Env, variable)
		} else {
			container.Env[i] = variable
		}
	}
	return setSecurityContext(container, settings.Privileged, settings.Capabilities)
}

// setSecurityContext leaves out what is false or empty, as Antrea's chart does, so that the same pods result.
func setSecurityContext(
	container *coreac.ContainerApplyConfiguration, privileged *bool, capabilities *corev1.Capabilities,
) error {
	if privileged == nil && capabilities == nil {
		return nil
	}
	security := ptr.Deref(container.SecurityContext, coreac.SecurityContextApplyConfiguration{})
	if privileged != nil {
		security.Privileged = nil
		if *privileged {
			security.WithPrivileged(true)
		}
	}
	if capabilities != nil {
		security.Capabilities = nil
		if len(capabilities.Add)+len(capabilities.Drop) > 0 {
			security.WithCapabilities(coreac.Capabilities().WithAdd(capabilities.Add...).WithDrop(capabilities.Drop...))
		}
		if ptr.Deref(security.Privileged, false) && privileged == nil {
			return errors.New("capabilities: the container is privileged, and so has them all; set privileged to false")
		}
	}
	container.SecurityContext = nil
	if security != (coreac.SecurityContextApplyConfiguration{}) {
		container.SecurityContext = &security
	}
	return nil
}

// setKubeletRoot points the agent at the kubelet's pod resources API, which is all that it needs of that folder.
func (in *Install) setKubeletRoot(root string) error {
	if root == "" {
		return nil
	}
	if !path.IsAbs(root) {
		return fmt.Errorf("spec.kubeletRoot: %q is not an absolute path", root)
	}
	volume := findVolume(in.agent.Spec.Template, "host-pod-resources")
	if volume == nil || volume.HostPath == nil {
		return errors.New("spec.kubeletRoot: this manifest's agent mounts nothing of the kubelet's; remove the field")
	}
	volume.HostPath.WithPath(path.Join(root, "pod-resources"))
	return nil
}
