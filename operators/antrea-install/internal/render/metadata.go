package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// reservedPrefix starts the operator's own labels and annotations.
const reservedPrefix = "microoperators.io/"

// reservedKeys are the other labels and annotations that the operator, kubectl or Kubernetes' controllers write.
var reservedKeys = []string{
	VersionAnnotation, KeyAnnotation, restartAnnotation,
	appsv1.DefaultDaemonSetUniqueLabelKey, appsv1.DefaultDeploymentUniqueLabelKey, "pod-template-generation",
}

type metadata struct{ labels, annotations map[string]string }

func metadataOf(object metav1.Object) metadata {
	return metadata{labels: object.GetLabels(), annotations: object.GetAnnotations()}
}

// podMetadataOf returns a copy of a template's labels and annotations.
func podMetadataOf(template podTemplate) metadata {
	if template.ObjectMetaApplyConfiguration == nil {
		return metadata{}
	}
	return metadata{labels: maps.Clone(template.Labels), annotations: maps.Clone(template.Annotations)}
}

// checkMetadata refuses a change to a key that is reserved, or to a label by which the pods are selected.
// An error starts with prefix, and then labels or annotations.
func checkMetadata(prefix string, before, after metadata, selected []string) error {
	for _, key := range changedKeys(before.labels, after.labels) {
		if slices.Contains(selected, key) {
			return fmt.Errorf("%slabels: the pods are selected by %s, so it cannot change", prefix, key)
		}
		if isReserved(key) {
			return fmt.Errorf("%slabels: %s belongs to the operator or to Kubernetes", prefix, key)
		}
	}
	for _, key := range changedKeys(before.annotations, after.annotations) {
		if isReserved(key) {
			return fmt.Errorf("%sannotations: %s belongs to the operator or to Kubernetes", prefix, key)
		}
	}
	return firstOf(slices.Concat(
		metavalidation.ValidateLabels(after.labels, field.NewPath(prefix+"labels")),
		apivalidation.ValidateAnnotations(after.annotations, field.NewPath(prefix+"annotations"))))
}

// firstOf returns the same error each time, although maps are validated in any order. The status must not flap.
func firstOf(errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return slices.MinFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
}

func isReserved(key string) bool {
	return strings.HasPrefix(key, reservedPrefix) || slices.Contains(reservedKeys, key)
}

func changedKeys(before, after map[string]string) []string {
	return slices.DeleteFunc(sets.List(sets.KeySet(before).Union(sets.KeySet(after))), func(key string) bool {
		old, had := before[key]
		current, has := after[key]
		return had == has && old == current
	})
}
