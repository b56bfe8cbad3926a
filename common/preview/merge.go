package preview

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/microoperators/microoperators/common/apply"
)

// helmManager applies manifests too, although Helm 3 records them as updates.
const helmManager = "helm"

// merge returns an object as it would be once a manifest is applied. live is nil if there is no object yet.
// It is kubectl's three-way merge: a field that the manifest lacks is removed only if the previous manifest had it.
func merge(
	given, live *unstructured.Unstructured, patchMeta strategicpatch.LookupPatchMeta,
) (*unstructured.Unstructured, error) {
	wanted, err := given.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var previous []byte
	current := []byte("{}")
	if live != nil {
		current, err = live.MarshalJSON()
		if err != nil {
			return nil, err
		}
		previous, err = previousManifest(given, live)
		if err != nil {
			return nil, err
		}
	}
	merged, err := mergeJSON(previous, wanted, current, patchMeta)
	if err != nil {
		return nil, err
	}
	result := &unstructured.Unstructured{}
	err = result.UnmarshalJSON(merged)
	return result, err
}

func mergeJSON(previous, wanted, current []byte, patchMeta strategicpatch.LookupPatchMeta) ([]byte, error) {
	if patchMeta == nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(previous, wanted, current)
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(current, patch)
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(previous, wanted, current, patchMeta, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, patchMeta)
}

// previousManifest returns what was last applied. That is in kubectl's annotation, or else it is the fields of
// the tool that applies the object: the one that owns most of what the manifest gives.
func previousManifest(given, live *unstructured.Unstructured) ([]byte, error) {
	if text := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; text != "" {
		previous := &unstructured.Unstructured{}
		if err := previous.UnmarshalJSON([]byte(text)); err != nil {
			return nil, err
		}
		if err := removeServerFields(previous); err != nil {
			return nil, err
		}
		return previous.MarshalJSON()
	}

	var owner fieldSet
	most := 0
	for _, entry := range live.GetManagedFields() {
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || entry.Manager == helmManager
		if !applies || entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		var owned fieldSet
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned); err != nil {
			return nil, err
		}
		if _, shared := owned.extract(given.Object); shared > most {
			owner, most = owned, shared
		}
	}
	fields, _ := owner.extract(live.Object)
	return json.Marshal(fields)
}

// removeServerFields lets the output of kubectl get serve as a manifest, and moves a Secret's stringData into data.
// It leaves the annotations as a map, even if empty, so that a merge removes their keys one by one.
func removeServerFields(object *unstructured.Unstructured) error {
	digest, hadDigest := object.GetAnnotations()[apply.DigestAnnotation]
	if err := apply.Prepare(object); err != nil {
		return err
	}
	annotations := object.GetAnnotations()
	annotations[apply.DigestAnnotation] = digest
	if !hadDigest {
		delete(annotations, apply.DigestAnnotation)
	}
	object.SetAnnotations(annotations)
	return nil
}

// fieldSet is one manager's entry in managedFields.
type fieldSet map[string]fieldSet

// extract returns the fields of an object that the set has, and their number. It takes a list as one field.
func (f fieldSet) extract(object map[string]any) (fields map[string]any, count int) {
	fields = map[string]any{}
	for name, value := range object {
		child, isOwned := f["f:"+name]
		if !isOwned {
			continue
		}
		inside := 1
		if section, isMap := value.(map[string]any); isMap && len(child) > 0 {
			value, inside = child.extract(section)
		}
		fields[name], count = value, count+inside
	}
	return fields, count
}

// changedFields returns the paths at which two values differ. It takes a list as one field.
func changedFields(path string, before, after any) (paths []string) {
	from, wasMap := before.(map[string]any)
	to, isMap := after.(map[string]any)
	if (!wasMap && before != nil) || (!isMap && after != nil) {
		if reflect.DeepEqual(before, after) {
			return nil
		}
		return []string{path}
	}
	names := slices.Concat(slices.Collect(maps.Keys(from)), slices.Collect(maps.Keys(to)))
	// An empty section of a spec can mean something, but empty annotations do not.
	if len(names) == 0 && wasMap != isMap && isContent(path) {
		return []string{path}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		paths = append(paths, changedFields(strings.TrimPrefix(path+"."+name, "."), from[name], to[name])...)
	}
	return paths
}
