package workload

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// Patch is a strategic merge patch of a workload. It is empty if the two workloads run the same pods.
// It leaves out the API server's defaults, and the order of lists where that has no effect.
type Patch map[string]any

const orderDirective = "$setElementOrder/"

// opaque names the fields that have no defaults inside, or whose keys are the user's.
var opaque = []string{
	"labels", "annotations", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "volumeAttributes",
	"imagePullPolicy",
}

// emptyIsUnset names the fields for which {} means nothing. For others, such as emptyDir, it does mean something.
var emptyIsUnset = []string{"resources", "securityContext", "capabilities"}

// PatchOf returns the patch that gives a workload with one pod template the pods of another.
func PatchOf(from, to corev1.PodTemplateSpec) (Patch, error) {
	from, to = comparableTemplates(from, to)
	fromFields, fromErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&from)
	toFields, toErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	ordered := orderedLists(from.Spec, to.Spec)
	normalize("", fromFields, ordered)
	normalize("", toFields, ordered)
	patch, err := strategicpatch.CreateTwoWayMergeMapPatch(fromFields, toFields, &from)
	if err != nil || len(patch) == 0 {
		return nil, err
	}
	removeOrderDirectives(map[string]any(patch), ordered)
	return Patch{"spec": map[string]any{"template": map[string]any(patch)}}, nil
}

// Containers returns a pod's init containers and then its other containers.
func Containers(pod *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// Container returns the container or init container of a name, or nil.
func Container(pod *corev1.PodSpec, name string) *corev1.Container {
	for _, container := range Containers(pod) {
		if container.Name == name {
			return container
		}
	}
	return nil
}

// comparableTemplates returns copies that agree on derived fields, and on the order of lists that are sets.
func comparableTemplates(from, to corev1.PodTemplateSpec) (_, _ corev1.PodTemplateSpec) {
	from.Spec, to.Spec = *withoutDerivedFields(from.Spec), *withoutDerivedFields(to.Spec)
	for _, container := range slices.Concat(Containers(&from.Spec), Containers(&to.Spec)) {
		container.ImagePullPolicy = cmp.Or(container.ImagePullPolicy, derivedPullPolicy(container.Image))
	}
	if sameItems(from.Spec.Tolerations, to.Spec.Tolerations) {
		to.Spec.Tolerations = from.Spec.Tolerations
	}
	for _, container := range Containers(&to.Spec) {
		other := Container(&from.Spec, container.Name)
		if other != nil && sameItems(other.Args, container.Args) && areDistinctFlags(container.Args) {
			container.Args = other.Args
		}
	}
	return from, to
}

func derivedPullPolicy(image string) corev1.PullPolicy {
	name := image[strings.LastIndexByte(image, '/')+1:]
	if strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":") {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// Missing returns the wanted items that a list lacks.
func Missing[T any](list, wanted []T) []T {
	return slices.DeleteFunc(slices.Clone(wanted), func(item T) bool {
		return slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

func sameItems[T any](a, b []T) bool { return len(Missing(a, b)) == 0 && len(Missing(b, a)) == 0 }

// areDistinctFlags reports whether arguments mean the same in any order.
func areDistinctFlags(args []string) bool {
	seen := map[string]bool{}
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(name, "-") || seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

// orderedLists names the merged lists whose order a patch must give.
func orderedLists(from, to corev1.PodSpec) (names []string) {
	sameName := func(a, b corev1.Container) bool { return a.Name == b.Name }
	if !slices.EqualFunc(from.InitContainers, to.InitContainers, sameName) {
		names = append(names, "initContainers")
	}
	if !slices.EqualFunc(from.Containers, to.Containers, sameName) {
		names = append(names, "containers")
	}
	// A variable can refer only to those before it.
	refersToOthers := func(variable corev1.EnvVar) bool { return strings.Contains(variable.Value, "$(") }
	for _, container := range Containers(&to) {
		if slices.ContainsFunc(container.Env, refersToOthers) {
			return append(names, "env")
		}
	}
	return names
}

// normalize removes the API server's defaults, and sorts the merged lists that are not ordered.
func normalize(path string, fields map[string]any, ordered []string) {
	for name, value := range fields {
		if slices.Contains(opaque, name) {
			continue
		}
		childPath := path + "." + name
		switch value := value.(type) {
		case map[string]any:
			normalize(childPath, value, ordered)
			if len(value) == 0 && slices.Contains(emptyIsUnset, name) {
				delete(fields, name)
			}
		case []any:
			for _, item := range value {
				itemFields, _ := item.(map[string]any)
				normalize(childPath, itemFields, ordered)
			}
			if key := itemKeys[name]; key != "" && !slices.Contains(ordered, name) {
				sortByKey(value, key)
			}
		default:
			if value == nil || isDefault(childPath, textOf(value)) {
				delete(fields, name)
			}
		}
	}
}

func sortByKey(items []any, key string) {
	keyOf := func(item any) string {
		fields, _ := item.(map[string]any)
		return textOf(fields[key])
	}
	slices.SortStableFunc(items, func(a, b any) int { return cmp.Compare(keyOf(a), keyOf(b)) })
}

// removeOrderDirectives keeps only those of the ordered lists.
func removeOrderDirectives(value any, ordered []string) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(key string, _ any) bool {
			list, isDirective := strings.CutPrefix(key, orderDirective)
			return isDirective && !slices.Contains(ordered, list)
		})
		for _, child := range value {
			removeOrderDirectives(child, ordered)
		}
	case []any:
		for _, item := range value {
			removeOrderDirectives(item, ordered)
		}
	}
}
