package apply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "sigs.k8s.io/json"
)

// fields is one manager's entry in managedFields. Its keys are f:NAME, k:KEYS or v:VALUE, and "." for the node itself.
// structured-merge-diff needs each kind's schema to compare an entry with an object. This type needs none,
// because it walks the entry and the manifest together.
type fields map[string]fields

// fieldsOf parses an entry. It returns nil for an entry that cannot be read, which then owns nothing.
func fieldsOf(entry metav1.ManagedFieldsEntry) (owned fields) {
	if entry.FieldsV1 == nil || kubejson.UnmarshalCaseSensitivePreserveInts(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return nil
	}
	return owned
}

func (f fields) children() int {
	if _, self := f["."]; self {
		return len(f) - 1
	}
	return len(f)
}

// coversObject reports whether the entry owns each field of a manifest, and no other.
// It ignores the fields that identify the object, because no entry lists them.
func (f fields) coversObject(desired, live map[string]any) bool {
	rest := maps.Clone(desired)
	metadata, _ := desired["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "name")
	delete(metadata, "namespace")
	delete(rest, "apiVersion")
	delete(rest, "kind")
	rest["metadata"] = metadata
	return f.coversMap(rest, live)
}

func (f fields) covers(desired, live any) bool {
	switch desired := desired.(type) {
	case map[string]any:
		pairs, _ := live.(map[string]any)
		if f.children() == 0 {
			// The map is atomic, or has lost all its keys to others. Only its values show which.
			return live == nil || isSubset(desired, pairs)
		}
		return f.coversMap(desired, pairs)
	case []any:
		items, _ := live.([]any)
		return f.children() == 0 || f.coversList(desired, items)
	default:
		return f.children() == 0
	}
}

func (f fields) coversMap(desired, live map[string]any) bool {
	matched := 0
	for name, value := range desired {
		if child, owned := f["f:"+name]; owned && child.covers(value, live[name]) {
			matched++
		} else if owned || !isEmpty(value) || !isEmpty(live[name]) {
			return false
		}
	}
	return matched == f.children()
}

func (f fields) coversList(desired, live []any) bool {
	keysOf := f.keyFinder()
	stored := map[string]any{}
	for _, item := range live {
		for _, key := range keysOf(item) {
			stored[key] = item
		}
	}
	for _, item := range desired {
		if !slices.ContainsFunc(keysOf(item), func(key string) bool { return f[key].covers(item, stored[key]) }) {
			return false
		}
	}
	return len(desired) == f.children()
}

// isSubset reports whether live has every value of desired.
// It allows for added defaults, and for a number that is stored as text.
func isSubset(desired, live any) bool {
	switch desired := desired.(type) {
	case map[string]any:
		pairs, _ := live.(map[string]any)
		for name, value := range desired {
			if !isSubset(value, pairs[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(desired, items, isSubset)
	default:
		return desired == nil || fmt.Sprint(desired) == fmt.Sprint(live) || live == nil && reflect.ValueOf(desired).IsZero()
	}
}

// keyFinder returns a function that finds the entry's keys that match a list item.
// Several keys can match an item that leaves part of its key to a default, as a port does with its protocol.
func (f fields) keyFinder() func(item any) []string {
	parsed := map[string]any{}
	for key := range f {
		var wanted any
		_, text, _ := strings.Cut(key, ":")
		if kubejson.UnmarshalCaseSensitivePreserveInts([]byte(text), &wanted) == nil {
			parsed[key] = wanted
		}
	}
	return func(item any) (keys []string) {
		for key, wanted := range parsed {
			if strings.HasPrefix(key, "v:") && reflect.DeepEqual(wanted, item) ||
				strings.HasPrefix(key, "k:") && matchesKey(wanted, item) {
				keys = append(keys, key)
			}
		}
		return keys
	}
}

// matchesKey reports whether an item has the key's value in each key field that it sets.
func matchesKey(key, item any) bool {
	parts, _ := key.(map[string]any)
	pairs, isMap := item.(map[string]any)
	for name, part := range parts {
		if value, given := pairs[name]; given && !reflect.DeepEqual(value, part) {
			return false
		}
	}
	return isMap
}

// isEmpty reports whether a value is null or an empty list. An entry may not list such a field.
func isEmpty(value any) bool {
	items, isList := value.([]any)
	return value == nil || isList && len(items) == 0
}
