package kind

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Stored is an object as a back end holds it, which may have fields that the Go type lacks.
type Stored struct {
	// Object is what the Go type can hold of it.
	Object metav1.Object
	whole  map[string]any
	// visible is Object as a document.
	visible map[string]any
}

// DecodeStored reads an object from JSON, and keeps the fields that the Go type lacks.
func (k *Kind) DecodeStored(data []byte) (*Stored, error) {
	o, err := k.Decode(data)
	if err != nil {
		return nil, err
	}
	visible, err := k.Encode(o)
	if err != nil {
		return nil, err
	}
	stored := &Stored{Object: o, visible: visible.Object}
	return stored, json.Unmarshal(data, &stored.whole)
}

// Differs reports whether the object's status, and whether the rest of it, differs from the document's.
func (s *Stored) Differs(document *unstructured.Unstructured) (status, rest bool) {
	status = !reflect.DeepEqual(s.visible["status"], document.Object["status"])
	return status, !reflect.DeepEqual(withoutStatus(s.visible), withoutStatus(document.Object))
}

// withoutStatus also leaves out managedFields, which no writer chooses.
func withoutStatus(document map[string]any) map[string]any {
	rest := maps.Clone(document)
	delete(rest, "status")
	if metadata, isMap := rest["metadata"].(map[string]any); isMap {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		rest["metadata"] = metadata
	}
	return rest
}

// KeepStatus gives a document the stored status, as the Go type holds it.
func (s *Stored) KeepStatus(document *unstructured.Unstructured) {
	delete(document.Object, "status")
	if status, found := s.visible["status"]; found {
		document.Object["status"] = status
	}
}

// WithStatusOf returns the stored document with another's status.
func (s *Stored) WithStatusOf(document *unstructured.Unstructured) *unstructured.Unstructured {
	result := maps.Clone(s.whole)
	result["status"] = document.Object["status"]
	return &unstructured.Unstructured{Object: result}
}

// Overlay returns the document that replaces the stored one: desired, and the stored fields that the Go type lacks.
func (s *Stored) Overlay(desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	merged, err := overlayMap("", s.whole, s.visible, desired.Object)
	if err != nil {
		return nil, err
	}
	result := &unstructured.Unstructured{Object: merged}
	result.SetGroupVersionKind(desired.GroupVersionKind())
	return result, nil
}

// overlay makes to whole the change that leads from visible to desired.
func overlay(path string, whole, visible, desired any) (any, error) {
	if reflect.DeepEqual(visible, desired) {
		return whole, nil
	}
	switch desired := desired.(type) {
	case map[string]any:
		whole, wholeIsMap := whole.(map[string]any)
		visible, visibleIsMap := visible.(map[string]any)
		if wholeIsMap && visibleIsMap {
			return overlayMap(path, whole, visible, desired)
		}
	case []any:
		whole, _ := whole.([]any)
		visible, _ := visible.([]any)
		if len(whole) == len(visible) {
			return overlayList(path, whole, visible, desired)
		}
	}
	return desired, nil
}

func overlayMap(path string, whole, visible, desired map[string]any) (_ map[string]any, err error) {
	result := map[string]any{}
	for key, value := range whole {
		if _, isVisible := visible[key]; !isVisible {
			result[key] = value
		}
	}
	for key, value := range desired {
		_, isStored := whole[key]
		seen, isVisible := visible[key]
		if !isStored && isVisible && reflect.DeepEqual(seen, value) {
			// The Go type prints this field although it is unset.
			continue
		}
		if result[key], err = overlay(path+"."+key, whole[key], seen, value); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func overlayList(path string, whole, visible, desired []any) (_ []any, err error) {
	if !hasHiddenFields(whole, visible) {
		return desired, nil
	}
	origins, unused := matchItems(visible, desired)
	result := slices.Clone(desired)
	for i, origin := range origins {
		if origin >= 0 {
			if result[i], err = overlay(fmt.Sprintf("%s[%d]", path, i), whole[origin], visible[origin], desired[i]); err != nil {
				return nil, err
			}
			continue
		}
		// A new item with no name may be an edited one.
		for _, j := range unused {
			if identityOf(desired[i]) == "" && hasHiddenFields(whole[j], visible[j]) {
				return nil, fmt.Errorf("%s[%d] has fields that the Go type lacks, and it is not clear whether that item was "+
					"changed or removed; add the fields to the type, or change items and the list's length in separate writes",
					path, j)
			}
		}
	}
	return result, nil
}

// matchItems finds the stored item that each desired one came from, or -1. It also returns the stored items that are
// left.
func matchItems(visible, desired []any) (origins, unused []int) {
	origins = slices.Repeat([]int{-1}, len(desired))
	for j := range visible {
		unused = append(unused, j)
	}
	isEqual := func(i, j int) bool { return reflect.DeepEqual(desired[i], visible[j]) }
	hasSameIdentity := func(i, j int) bool { return identityOf(desired[i]) == identityOf(visible[j]) }
	hasSameName := func(i, j int) bool { return identityOf(desired[i]) != "" && hasSameIdentity(i, j) }
	hasSamePlace := func(i, j int) bool { return i == j && len(desired) == len(visible) && hasSameIdentity(i, j) }
	for _, matches := range []func(i, j int) bool{isEqual, hasSamePlace, hasSameName} {
		for i := range desired {
			if origins[i] >= 0 {
				continue
			}
			if at := slices.IndexFunc(unused, func(j int) bool { return matches(i, j) }); at >= 0 {
				origins[i] = unused[at]
				unused = slices.Delete(unused, at, at+1)
			}
		}
	}
	return origins, unused
}

// identityOf returns the value by which Kubernetes' conventions tell a list's items apart, or "".
func identityOf(item any) string {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"name", "id", "key", "type"} {
		if value, _ := fields[key].(string); value != "" {
			return key + "=" + value
		}
	}
	return ""
}

// hasHiddenFields reports whether whole has a field, at any depth, that visible lacks.
func hasHiddenFields(whole, visible any) bool {
	switch whole := whole.(type) {
	case map[string]any:
		visible, _ := visible.(map[string]any)
		for key, value := range whole {
			if seen, isVisible := visible[key]; !isVisible || hasHiddenFields(value, seen) {
				return true
			}
		}
	case []any:
		visible, _ := visible.([]any)
		for i := range min(len(whole), len(visible)) {
			if hasHiddenFields(whole[i], visible[i]) {
				return true
			}
		}
	}
	return false
}
