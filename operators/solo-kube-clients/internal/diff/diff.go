// Package diff prints the change to an object as a unified diff, with no Secret's values.
package diff

import (
	"cmp"
	"regexp"

	"github.com/aymanbagabas/go-udiff"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/secret"
)

// Unified returns "" if the two show no difference. Either is nil for an object that does not exist.
// manifest is nil for an object that has left the input.
func Unified(before, after, manifest *unstructured.Unstructured) (string, error) {
	if before == after {
		return "", nil
	}
	key := apply.KeyOf(cmp.Or(before, after))
	before, after = visible(before), visible(after)
	if key.GroupKind == apply.Secret {
		maskMetadata(before, after, manifest)
		mask(mapAt(before, "data"), mapAt(after, "data"), func(string) bool { return true })
	}
	var labels, texts [2]string
	for i, object := range []*unstructured.Unstructured{before, after} {
		if labels[i] = "/dev/null"; object == nil {
			continue
		}
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return "", err
		}
		labels[i], texts[i] = key.String()+[]string{" (live)", " (synced)"}[i], string(text)
	}
	return udiff.Unified(labels[0], labels[1], texts[0], texts[1]), nil
}

// visible returns a copy without the bookkeeping.
func visible(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object == nil {
		return nil
	}
	object = object.DeepCopy()
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	annotations := object.GetAnnotations()
	delete(annotations, apply.DigestAnnotation)
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
	delete(object.Object, "status")
	return object
}

// maskMetadata masks each label and annotation of a Secret that has one of its values. It also masks each annotation
// that the manifest does not set, because other tools keep copies there in encodings and hashes of their own.
func maskMetadata(before, after, manifest *unstructured.Unstructured) {
	values := secret.ValuesOf(before, after)
	for _, field := range []string{"labels", "annotations"} {
		old, now := mapAt(before, "metadata", field), mapAt(after, "metadata", field)
		stated := mapAt(manifest, "metadata", field)
		mask(old, now, func(key string) bool {
			if field == "annotations" && stated[key] == nil {
				return true
			}
			if key == membership.PartOfLabel {
				return false
			}
			oldText, _ := old[key].(string)
			newText, _ := now[key].(string)
			return mayBeCopy(oldText, values) || mayBeCopy(newText, values)
		})
	}
}

// copyPattern finds a serialized Secret, which may have values that the object no longer has, and long encoded text.
var copyPattern = regexp.MustCompile(`\b(data|stringData)\\?"?\s*:|[A-Za-z0-9+/]{32}`)

func mayBeCopy(text string, values secret.Values) bool {
	return copyPattern.MatchString(text) || values.Hide(text) != text
}

// mask replaces the values of the hidden keys, so that the diff shows which of them change, and no more.
func mask(old, now map[string]any, isHidden func(key string) bool) {
	for key := range sets.KeySet(old).Union(sets.KeySet(now)) {
		if !isHidden(key) {
			continue
		}
		oldValue, had := old[key]
		newValue, has := now[key]
		if had && has && oldValue != newValue {
			old[key], now[key] = "*** (before)", "*** (after)"
			continue
		}
		if had {
			old[key] = "***"
		}
		if has {
			now[key] = "***"
		}
	}
}

func mapAt(object *unstructured.Unstructured, path ...string) map[string]any {
	if object == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	pairs, _ := value.(map[string]any)
	return pairs
}
