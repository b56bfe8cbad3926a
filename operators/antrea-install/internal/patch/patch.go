// Package patch applies a user's strategic merge patch to a manifest. It is stricter than kubectl patch, which ignores
// an unknown field that is set to null, and the deletion of an item that does not exist. It does no I/O.
package patch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Patch is a strategic merge patch.
type Patch map[string]any

// Parse reads one document of YAML or JSON.
func Parse(text string) (Patch, error) {
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	if strings.Contains(strings.TrimSuffix(strings.TrimSpace(text), "---"), "\n---") {
		return nil, errors.New("it must be one YAML document, with --- on no line but the first")
	}
	var p Patch
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(encoded, &p); err != nil {
		return nil, errors.New("it must be a strategic merge patch, which is a map such as {spec: ...}")
	}
	return p, nil
}

// Apply returns a patched copy of an object. typed is an empty value of the object's Go type, and is overwritten.
func (p Patch) Apply(object *unstructured.Unstructured, typed runtime.Object) (*unstructured.Unstructured, error) {
	if err := decode(withoutDirectives(map[string]any(p)), typed); err != nil {
		return nil, err
	}
	schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	if err := checkDeletions("", p, object.Object, schema); err != nil {
		return nil, err
	}
	merged, err := merge(object.DeepCopy().Object, runtime.DeepCopyJSON(p), schema)
	if err != nil {
		return nil, fmt.Errorf("it does not apply: %w", err)
	}
	// A directive in a place where it means nothing is left in the result.
	if err := decode(merged, typed); err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: merged}, nil
}

// merge recovers, because strategicpatch panics on some malformed directives.
func merge(object, patch map[string]any, schema strategicpatch.LookupPatchMeta) (merged map[string]any, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("one of its directives is malformed")
		}
	}()
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object, patch, schema)
}

// decode refuses an unknown field and a value of the wrong type.
func decode(content any, into runtime.Object) error {
	encoded, err := json.Marshal(content)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, into)
	if mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err); isMismatch {
		return fmt.Errorf("%s must be of type %s, not %s", mismatch.Field, mismatch.Type, mismatch.Value)
	}
	return cmp.Or(append(unknown, err)...)
}

func isDirective(key string) bool {
	name, _, _ := strings.Cut(key, "/")
	return slices.Contains([]string{"$patch", "$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList"}, name)
}

func withoutDirectives(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, child := range value {
			if !isDirective(key) {
				fields[key] = withoutDirectives(child)
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutDirectives(item)
		}
		return items
	default:
		return value
	}
}

// checkDeletions refuses "$patch: delete" on a list item that the object does not have. path ends in a dot, or is "".
func checkDeletions(path string, patch, object map[string]any, schema strategicpatch.LookupPatchMeta) error {
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		var err error
		// A lookup fails for a directive and for the keys of a plain map, under which there is no list to merge.
		switch value := patch[key].(type) {
		case map[string]any:
			if child, _, lookupErr := schema.LookupPatchMetadataForStruct(key); lookupErr == nil {
				own, _ := object[key].(map[string]any)
				err = checkDeletions(path+key+".", value, own, child)
			}
		case []any:
			if child, meta, lookupErr := schema.LookupPatchMetadataForSlice(key); lookupErr == nil {
				own, _ := object[key].([]any)
				err = checkItems(path+key, value, own, meta.GetPatchMergeKey(), child)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkItems(path string, patch, items []any, mergeKey string, schema strategicpatch.LookupPatchMeta) error {
	for _, item := range patch {
		fields, _ := item.(map[string]any)
		deletes := fields["$patch"] == "delete"
		if mergeKey == "" {
			if deletes {
				return fmt.Errorf("%s is replaced as a whole, so list the items to keep", path)
			}
			continue
		}
		id := fields[mergeKey]
		if id == nil && fields["$patch"] != "replace" {
			return fmt.Errorf("each item of %s needs its %s", path, mergeKey)
		}
		own := findItem(items, mergeKey, id)
		if deletes && own == nil {
			return fmt.Errorf("%s has no item with the %s %v to delete", path, mergeKey, id)
		}
		if err := checkDeletions(fmt.Sprintf("%s[%v].", path, id), fields, own, schema); err != nil {
			return err
		}
	}
	return nil
}

func findItem(items []any, mergeKey string, id any) map[string]any {
	for _, item := range items {
		if fields, _ := item.(map[string]any); equality.Semantic.DeepEqual(fields[mergeKey], id) {
			return fields
		}
	}
	return nil
}
