package forecast

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// podTemplate follows a workload's pod template through the steps.
// The operator's own digest cannot tell whether pods restart: an adopted workload has none, and drift does not change
// it.
type podTemplate struct {
	current corev1.PodTemplateSpec
	// foreign holds the labels and annotations that others have added, such as that of kubectl rollout restart.
	// An apply leaves those alone. It is nil until the first one.
	foreign *podMetadata
}

type podMetadata struct{ labels, annotations map[string]string }

// apply gives the workload the template of an action, and returns the settings that change.
func (t *podTemplate) apply(action plan.Apply, manager apply.Manager) ([]preview.Change, error) {
	// The two kinds have their template in the same place.
	desired, err := release.Convert[appsv1.DaemonSet](action.Desired)
	if err != nil {
		return nil, err
	}
	if t.foreign == nil {
		manager.Replaces = action.TakesOver
		t.foreign = foreignMetadata(t.current, action.Live, manager)
	}
	previous := t.current
	t.current = desired.Spec.Template
	t.current.Labels = labels.Merge(t.foreign.labels, t.current.Labels)
	t.current.Annotations = labels.Merge(t.foreign.annotations, t.current.Annotations)
	if action.Live == nil {
		return nil, nil
	}

	before, beforeErr := settingsOf(previous)
	after, afterErr := settingsOf(t.current)
	changes := slices.DeleteFunc(preview.Compare(before, after, maybeSecret), func(change preview.Change) bool {
		// That is the config's digest, and the config's own keys are listed.
		return strings.HasPrefix(change.Field, "annotations.microoperators.io/")
	})
	return changes, cmp.Or(beforeErr, afterErr)
}

// maybeSecret is true for a variable, which may hold a password as HTTPS_PROXY does, and for a Secret's checksum.
func maybeSecret(path string) bool {
	isVariable := strings.Contains(path, ".env[") && strings.HasSuffix(path, "].value")
	return isVariable || strings.HasPrefix(path, "annotations.checksum/")
}

func settingsOf(template corev1.PodTemplateSpec) (workload.Settings, error) {
	return workload.OfDaemonSet(appsv1.DaemonSetSpec{Template: template})
}

// foreignMetadata returns what is owned by field managers that the operator does not take over.
func foreignMetadata(
	template corev1.PodTemplateSpec, live *unstructured.Unstructured, manager apply.Manager,
) *podMetadata {
	foreign := &podMetadata{labels: map[string]string{}, annotations: map[string]string{}}
	if live == nil {
		return foreign
	}
	copyOwned := func(into, from map[string]string, owned map[string]struct{}) {
		for key, value := range from {
			if _, isOwned := owned["f:"+key]; isOwned {
				into[key] = value
			}
		}
	}
	// The paths that the manager shares are those of pod annotations, which stay whoever has set them.
	for _, path := range manager.Shares {
		copyOwned(foreign.annotations, template.Annotations, map[string]struct{}{"f:" + path[len(path)-1]: {}})
	}
	for _, entry := range live.GetManagedFields() {
		if manager.Controls(entry) {
			continue
		}
		owned := render.FieldsOf(entry).Spec.Template.Metadata
		copyOwned(foreign.labels, template.Labels, owned.Labels)
		copyOwned(foreign.annotations, template.Annotations, owned.Annotations)
	}
	return foreign
}

// sameTemplate reports whether Kubernetes would take two templates as one, once it has filled in their defaults.
func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	aSettings, aErr := settingsOf(a)
	bSettings, bErr := settingsOf(b)
	if cmp.Or(aErr, bErr) != nil || !maps.Equal(aSettings, bSettings) {
		return false
	}
	// Settings do not show the order of a list, which counts too.
	aFields, aErr := release.Convert[map[string]any](a)
	bFields, bErr := release.Convert[map[string]any](b)
	return cmp.Or(aErr, bErr) == nil && agree(aFields, bFields)
}

// agree reports whether two JSON values are equal, except for fields that only one of them has.
func agree(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, _ := b.(map[string]any)
		for name, value := range a {
			if other[name] != nil && !agree(value, other[name]) {
				return false
			}
		}
		return true
	case []any:
		other, _ := b.([]any)
		return slices.EqualFunc(a, other, agree)
	default:
		return a == nil || a == b
	}
}
