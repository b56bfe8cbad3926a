package plan

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
)

// This tool's own annotations. Each is "true" or "false".
const (
	// PruneAnnotation keeps an object in the cluster when it leaves the input, if it is "false".
	PruneAnnotation = "microoperators.io/prune"
	// ReplaceAnnotation lets an object be deleted and created again when an immutable field changes.
	ReplaceAnnotation = "microoperators.io/replace"
)

// keepMark is an annotation that tells some tool not to delete an object. It counts as a label too, as Flux's does.
type keepMark struct {
	key    string
	values []string
}

var keepMarks = []keepMark{
	{PruneAnnotation, []string{"false"}},
	{"helm.sh/resource-policy", []string{"keep"}},
	{"kustomize.toolkit.fluxcd.io/prune", []string{"disabled"}},
	{"kustomize.toolkit.fluxcd.io/reconcile", []string{"disabled"}},
	{"kustomize.toolkit.fluxcd.io/ssa", []string{"ignore"}},
	{"argocd.argoproj.io/sync-options", []string{"prune=false", "prune=confirm", "delete=false", "delete=confirm"}},
	{"kapp.k14s.io/delete-strategy", []string{"orphan"}},
}

// hasItem reports whether a comma-separated list has one of the lower-case values, in any case and with any spaces.
func hasItem(list string, values ...string) bool {
	for item := range strings.SplitSeq(list, ",") {
		if slices.Contains(values, strings.ToLower(strings.TrimSpace(item))) {
			return true
		}
	}
	return false
}

// keepMarkOf describes an object's keep mark, and returns "" if it has none.
func keepMarkOf(object metav1.Object) string {
	annotations, labels := object.GetAnnotations(), object.GetLabels()
	for _, mark := range keepMarks {
		if hasItem(annotations[mark.key], mark.values...) {
			return fmt.Sprintf("the annotation %s=%s", mark.key, annotations[mark.key])
		}
		if hasItem(labels[mark.key], mark.values...) {
			return fmt.Sprintf("the label %s=%s", mark.key, labels[mark.key])
		}
	}
	// An unknown value can hardly mean "delete me". A member that has one is refused before this counts.
	if checkAnnotation(object, PruneAnnotation) != nil {
		return "an unknown value of " + PruneAnnotation
	}
	return ""
}

// checkAnnotation refuses an unknown value of one of this tool's annotations, or of a label with the same name.
func checkAnnotation(object metav1.Object, name string) error {
	place, pairs := "annotation", object.GetAnnotations()
	if _, found := pairs[name]; !found {
		place, pairs = "label", object.GetLabels()
	}
	value, found := pairs[name]
	if !found || value == "true" || value == "false" {
		return nil
	}
	return fmt.Errorf(`the %s %s is %q; set it to "true" or "false"`, place, name, value)
}

// DeletesClaims reports whether an object is a StatefulSet whose claims are deleted with it.
func DeletesClaims(live *unstructured.Unstructured) bool {
	templates, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "volumeClaimTemplates")
	return templates != nil && text(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// IsVolume reports whether a kind is PersistentVolumeClaim or PersistentVolume.
func IsVolume(kind schema.GroupKind) bool {
	return kind.Group == "" && (kind.Kind == "PersistentVolumeClaim" || kind.Kind == "PersistentVolume")
}

// MayOwnClaims reports whether the garbage collector may delete claims when a step's object goes. Database operators
// make their custom resources the owners of claims. A Pod's own claims are meant to go with it.
func (s Step) MayOwnClaims() bool {
	return s.Key.GroupKind == apply.CRD || IsCustom(s.Key.GroupKind) || DeletesClaims(s.Live)
}

// Owns reports whether an object names as its owner the step's object or, for a CRD, any object of that kind.
func (s Step) Owns(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
		return owner.UID == s.Live.GetUID() || s.Key.GroupKind == apply.CRD && kind == KindDefinedBy(s.Live)
	})
}

// KeepReason says why an object must not be deleted with its Namespace, CRD or owner, and returns "" if it may be.
func (p Policy) KeepReason(key apply.Key, object metav1.Object) string {
	if object.GetDeletionTimestamp() != nil {
		return ""
	}
	if mark := keepMarkOf(object); mark != "" {
		return fmt.Sprintf("%s would go with it, and has %s", key, mark)
	}
	if IsVolume(key.GroupKind) && !p.Volumes {
		return fmt.Sprintf("%s would go with it; --prune-volumes would delete that, and its data", key)
	}
	return ""
}

// sharedFields returns what kubectl may add to an object without that being drift: keep marks, and the keys of a
// ConfigMap or a Secret.
func sharedFields(kind schema.GroupKind) []apply.Path {
	if kind == apply.Secret || kind == (schema.GroupKind{Kind: "ConfigMap"}) {
		return marksAndKeys
	}
	return markFields
}

var (
	markFields   = keepMarkFields()
	marksAndKeys = append(keepMarkFields(), apply.Path{"data"}, apply.Path{"binaryData"}, apply.Path{"stringData"})
)

func keepMarkFields() (paths []apply.Path) {
	for _, mark := range keepMarks {
		paths = append(paths, apply.Path{"metadata", "annotations", mark.key}, apply.Path{"metadata", "labels", mark.key})
	}
	return paths
}
