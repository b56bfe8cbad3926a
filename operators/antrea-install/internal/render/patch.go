package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/patch"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// PatchKinds are the kinds that spec.patches can change.
var PatchKinds = []string{
	"Service", "ServiceAccount", "ClusterRole", "ClusterRoleBinding",
	"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
}

// fixedWorkloadFields are the fields of a workload that a patch may not set, each with the reason.
var fixedWorkloadFields = []struct{ path, reason string }{
	{"spec.selector", "Kubernetes does not let a selector change"},
	{"spec.updateStrategy", "the operator replaces the agents; use spec.rollout"},
	{"spec.minReadySeconds", "the operator times the rollout; use spec.rollout"},
	{"spec.strategy", "two of Antrea's controllers must not run at once"},
	{"spec.replicas", "Antrea needs exactly one controller"},
	{"spec.paused", "the operator could not finish a rollout; pause the AntreaInstall instead"},
	{"spec.template.spec.hostNetwork", "Antrea must run before there is a pod network"},
}

func checkPatchTexts(spec v1.AntreaInstallSpec) error {
	errs := []error{
		checkText("spec.agent.patch", spec.Agent.Patch),
		checkText("spec.controller.patch", spec.Controller.Patch),
	}
	for i, p := range spec.Patches {
		errs = append(errs, checkText(fmt.Sprintf("spec.patches[%d].patch", i), p.Patch))
	}
	if err := errors.Join(errs...); err != nil {
		return reconcile.NeedsUser(ReasonInvalidSpec, "%w", err)
	}
	return nil
}

// patchOthers applies spec.patches, in order.
func (in *Install) patchOthers(patches []v1.Patch) error {
	patched := map[apply.Key]*unstructured.Unstructured{}
	for _, object := range in.release.Others {
		patched[apply.KeyOf(object)] = object
	}
	for i, p := range patches {
		if !slices.Contains(PatchKinds, p.Kind) {
			return fmt.Errorf("spec.patches[%d].kind must be one of %s; the workloads have spec.agent.patch and "+
				"spec.controller.patch", i, strings.Join(PatchKinds, ", "))
		}
		target := slices.IndexFunc(in.others, func(object *unstructured.Unstructured) bool {
			return object.GetKind() == p.Kind && object.GetName() == p.Name
		})
		if target < 0 {
			return fmt.Errorf("spec.patches[%d]: the manifest has no %s %s", i, p.Kind, p.Name)
		}
		key := apply.KeyOf(in.others[target])
		object, _, err := patchObject(patched[key], p.Patch)
		if err != nil {
			return fmt.Errorf("spec.patches[%d].patch: %w", i, err)
		}
		patched[key] = object
		in.others[target], err = in.markOwned(object.DeepCopy())
		if err != nil {
			return err
		}
	}
	return nil
}

// patchObject returns a patched copy of an object. Of its metadata, only the user's labels and annotations may change.
func patchObject(object *unstructured.Unstructured, text string) (*unstructured.Unstructured, patch.Patch, error) {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil, nil, err
	}
	changes, err := patch.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	patched, err := changes.Apply(object, typed)
	if err != nil {
		return nil, nil, err
	}
	if !equality.Semantic.DeepEqual(identityOf(object), identityOf(patched)) {
		return nil, nil, errors.New(
			"it may not change apiVersion, kind, status, or any metadata but labels and annotations")
	}
	if err := checkMetadata("metadata.", metadataOf(object), metadataOf(patched), nil); err != nil {
		return nil, nil, err
	}
	return patched, changes, nil
}

func identityOf(object *unstructured.Unstructured) []any {
	metadata, _, _ := unstructured.NestedMap(object.Object, "metadata")
	delete(metadata, "labels")
	delete(metadata, "annotations")
	return []any{object.GetAPIVersion(), object.GetKind(), object.Object["status"], metadata}
}

// patchWorkload applies a component's patch to the apply configuration of its workload.
func patchWorkload[T any](workload *T, text string) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(workload)
	if err != nil {
		return err
	}
	patched, changes, err := patchObject(&unstructured.Unstructured{Object: content}, text)
	if err != nil {
		return err
	}
	for _, fixed := range fixedWorkloadFields {
		path := strings.Split(fixed.path, ".")
		_, isSet, _ := unstructured.NestedFieldNoCopy(changes, path...)
		before, _, _ := unstructured.NestedFieldNoCopy(content, path...)
		after, _, _ := unstructured.NestedFieldNoCopy(patched.Object, path...)
		if isSet || !equality.Semantic.DeepEqual(before, after) {
			return fmt.Errorf("it may not set %s, because %s", fixed.path, fixed.reason)
		}
	}
	var result T
	if err := decodeStrictly(patched, &result); err != nil {
		return err
	}
	*workload = result
	return nil
}

// checkPatchedContainers refuses a patch that leaves a pod which cannot run, or which is not of the spec's release.
// field is the component's name in the spec.
func (in *Install) checkPatchedContainers(before, after podTemplate, field string) error {
	for _, container := range containersOf(after) {
		name := ptr.Deref(container.Name, "")
		if ptr.Deref(container.Image, "") == "" {
			return fmt.Errorf("%w; a new container needs an image", noContainer(before, name))
		}
		for _, mount := range container.VolumeMounts {
			if volume := ptr.Deref(mount.Name, ""); findVolume(after, volume) == nil {
				return fmt.Errorf("the container %s mounts the volume %q, which the pod does not have", name, volume)
			}
		}
	}
	for _, own := range in.antreaContainers(before) {
		name := ptr.Deref(own.Name, "")
		container := findContainer(after, name)
		if container == nil && isMain(name) {
			return fmt.Errorf("it may not remove the container %s", name)
		}
		if container != nil && *container.Image != *own.Image {
			return fmt.Errorf("it may not change the image of %s; use spec.images.%s", name, field)
		}
		if container == nil {
			continue
		}
		if want := configFlag(own.Args); configFlag(container.Args) != want {
			return fmt.Errorf("it may not change which file %s reads; keep the argument --config=%s", name, want)
		}
		if path := lostConfigMount(own, container); path != "" {
			return fmt.Errorf("it may not change the mount of %s in %s; use the spec's config fields", path, name)
		}
	}
	for _, container := range in.antreaContainers(after) {
		if err := in.checkImage(*container.Image); err != nil {
			return err
		}
	}
	if !equality.Semantic.DeepEqual(findVolume(before, release.ConfigName), findVolume(after, release.ConfigName)) {
		return fmt.Errorf("it may not change the volume %s; use the spec's config fields", release.ConfigName)
	}
	return nil
}

// configFlag returns the file that arguments give as --config, or "". The last one counts.
// A program that read another file, or none, would run with settings that the operator has not checked.
func configFlag(args []string) (file string) {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, "--config="); found {
			file = value
		} else if arg == "--config" && i+1 < len(args) {
			file = args[i+1]
		}
	}
	return file
}

// lostConfigMount returns a path at which a container no longer gets the same file of antrea-config, or "".
func lostConfigMount(before, after *coreac.ContainerApplyConfiguration) string {
	for _, own := range before.VolumeMounts {
		isKept := slices.ContainsFunc(after.VolumeMounts, func(mount coreac.VolumeMountApplyConfiguration) bool {
			return ptr.Equal(mount.Name, own.Name) && ptr.Equal(mount.MountPath, own.MountPath) &&
				ptr.Equal(mount.SubPath, own.SubPath)
		})
		if !isKept && ptr.Deref(own.Name, "") == release.ConfigName {
			return ptr.Deref(own.MountPath, "")
		}
	}
	return ""
}
