// Package diff prints the change to an object as a unified diff, with no Secret's values.
package diff

import (
	"cmp"

	"github.com/aymanbagabas/go-udiff"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/apply"
)

// Unified returns "" if the two show no difference. Either is nil for an object that does not exist.
func Unified(before, after *unstructured.Unstructured) (string, error) {
	if before == after {
		return "", nil
	}
	key := apply.KeyOf(cmp.Or(before, after))
	before, after = visible(before), visible(after)
	if key.GroupKind == apply.Secret {
		mask(before, after)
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

// visible returns a copy without the bookkeeping. A Secret's values could be read from the one annotation, and guessed from the other.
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

// mask shows which keys change, and no more.
func mask(before, after *unstructured.Unstructured) {
	old, now := dataOf(before), dataOf(after)
	for key, value := range old {
		if other, kept := now[key]; kept && other != value {
			old[key], now[key] = "*** (before)", "*** (after)"
		} else if old[key] = "***"; kept {
			now[key] = "***"
		}
	}
	for key := range now {
		if _, had := old[key]; !had {
			now[key] = "***"
		}
	}
}

func dataOf(secret *unstructured.Unstructured) map[string]any {
	if secret == nil {
		return nil
	}
	data, _ := secret.Object["data"].(map[string]any)
	return data
}
