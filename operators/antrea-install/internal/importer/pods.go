package importer

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

const podResourcesVolume = "host-pod-resources"

// addPodFields sets the typed fields. Most of them can only add, so what the running pods lack is left to the patches.
func (f *foundInstall) addPodFields(spec *v1.AntreaInstallSpec, install *render.Install) error {
	agent, controller, err := f.compare(install)
	if err != nil {
		return err
	}
	spec.Agent, spec.Controller = componentOf(agent), componentOf(controller)
	own := hostPathOf(agent.Rendered.Spec, podResourcesVolume)
	root, isUsual := strings.CutSuffix(changed(own, hostPathOf(agent.Running.Spec, podResourcesVolume)), "/pod-resources")
	if own != "" && isUsual {
		spec.KubeletRoot = root
	}
	return nil
}

func (f *foundInstall) addPodPatches(spec *v1.AntreaInstallSpec, install *render.Install) error {
	agent, controller, err := f.compare(install)
	if err != nil {
		return err
	}
	spec.Agent.Patch, err = podPatch(agent)
	if err != nil {
		return err
	}
	spec.Controller.Patch, err = podPatch(controller)
	return err
}

func podPatch(pods templates) (string, error) {
	patch, err := workload.PatchOf(pods.Rendered, pods.Running)
	if err != nil {
		return "", err
	}
	return patchText(patch)
}

func componentOf(pods templates) v1.Component {
	rendered, running := pods.Rendered.Spec, pods.Running.Spec
	component := v1.Component{
		Labels:            changedPairs(pods.Rendered.Labels, pods.Running.Labels),
		Annotations:       changedPairs(pods.Rendered.Annotations, pods.Running.Annotations),
		NodeSelector:      changedPairs(rendered.NodeSelector, running.NodeSelector),
		PriorityClassName: changed(rendered.PriorityClassName, running.PriorityClassName),
		Resources:         map[string]corev1.ResourceRequirements{},
		Containers:        map[string]v1.Container{},
	}
	if len(workload.Missing(running.Tolerations, rendered.Tolerations)) == 0 {
		component.Tolerations = workload.Missing(rendered.Tolerations, running.Tolerations)
	}
	if !equality.Semantic.DeepEqual(rendered.Affinity, running.Affinity) {
		component.Affinity = running.Affinity
	}
	for _, own := range workload.Containers(&rendered) {
		live := workload.Container(&running, own.Name)
		if live == nil {
			continue
		}
		if !equality.Semantic.DeepEqual(own.Resources, live.Resources) {
			component.Resources[own.Name] = live.Resources
		}
		if settings := containerOf(own, live); !equality.Semantic.DeepEqual(settings, v1.Container{}) {
			component.Containers[own.Name] = settings
		}
	}
	// An empty map is not a zero value, and would be printed as agent: {}.
	if equality.Semantic.DeepEqual(component, v1.Component{}) {
		return v1.Component{}
	}
	return component
}

func changedPairs(rendered, running map[string]string) map[string]string {
	pairs := maps.Clone(running)
	maps.DeleteFunc(pairs, func(key, value string) bool {
		own, exists := rendered[key]
		return exists && own == value
	})
	return pairs
}

func containerOf(rendered, running *corev1.Container) v1.Container {
	settings := v1.Container{Env: workload.Missing(withoutDefaults(rendered.Env), withoutDefaults(running.Env))}
	if count := len(rendered.Args); count <= len(running.Args) && slices.Equal(rendered.Args, running.Args[:count]) {
		settings.Args = running.Args[count:]
	}
	own := ptr.Deref(rendered.SecurityContext, corev1.SecurityContext{})
	live := ptr.Deref(running.SecurityContext, corev1.SecurityContext{})
	isPrivileged := ptr.Deref(live.Privileged, false)
	if isPrivileged != ptr.Deref(own.Privileged, false) {
		settings.Privileged = &isPrivileged
	}
	capabilities := ptr.Deref(live.Capabilities, corev1.Capabilities{})
	if !equality.Semantic.DeepEqual(ptr.Deref(own.Capabilities, corev1.Capabilities{}), capabilities) {
		settings.Capabilities = &capabilities
		// The spec takes capabilities for a privileged container only if it says that too.
		if isPrivileged {
			settings.Privileged = &isPrivileged
		}
	}
	return settings
}

// withoutDefaults removes the API version that the API server adds to a reference to a pod's field.
func withoutDefaults(variables []corev1.EnvVar) (plain []corev1.EnvVar) {
	for _, variable := range variables {
		variable = *variable.DeepCopy()
		if source := variable.ValueFrom; source != nil && source.FieldRef != nil {
			source.FieldRef.APIVersion = ""
		}
		plain = append(plain, variable)
	}
	return plain
}
