// Package config reads, fills in and checks Antrea's config files. It does no I/O.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// File is a config file. A key is given by its path, as in wireGuard.port.
type File struct {
	// text is kept, with its comments, until a key is set.
	text string
	tree map[string]any
}

// Parse reads a file. It refuses a repeated key, with which Antrea would not start.
func Parse(text string) (File, error) {
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return File{}, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	f := File{text: text}
	if kubejson.UnmarshalCaseSensitivePreserveInts(encoded, &f.tree) != nil {
		return File{}, errors.New("it must be lines of KEY: VALUE")
	}
	return f, nil
}

// Text returns the file as Antrea is to read it.
func (f File) Text() string {
	if f.text != "" {
		return f.text
	}
	text, _ := yaml.Marshal(f.tree) // It came from JSON.
	return string(text)
}

// With returns a file in which a key has a value of one of JSON's types.
func (f File) With(path string, value any) File {
	keys := strings.Split(path, ".")
	if old, found, _ := unstructured.NestedFieldNoCopy(f.tree, keys...); found && canonical(old) == canonical(value) {
		return f
	}
	tree := map[string]any{}
	if f.tree != nil {
		tree = runtime.DeepCopyJSON(f.tree)
	}
	section := tree
	for _, key := range keys[:len(keys)-1] {
		if _, isMap := section[key].(map[string]any); !isMap {
			section[key] = map[string]any{}
		}
		section = section[key].(map[string]any)
	}
	section[keys[len(keys)-1]] = value
	return File{tree: tree}
}

// leaves returns every value that is not a section, nulls too.
func (f File) leaves() map[string]any {
	leaves := map[string]any{}
	var walk func(prefix string, section map[string]any)
	walk = func(prefix string, section map[string]any) {
		for key, value := range section {
			key = pathStep(key)
			if inner, isMap := value.(map[string]any); isMap && len(inner) > 0 {
				walk(prefix+key+".", inner)
			} else {
				leaves[prefix+key] = value
			}
		}
	}
	walk("", f.tree)
	return leaves
}

// pathStep quotes a key with a dot, which to Antrea is not a path.
func pathStep(key string) string {
	if strings.Contains(key, ".") {
		return fmt.Sprintf("%q", key)
	}
	return key
}

// Keys returns the paths that the file lists, in order. It leaves out gates, which a release lists only in comments.
func (f File) Keys() []string {
	keys := slices.Sorted(maps.Keys(f.leaves()))
	return slices.DeleteFunc(keys, func(path string) bool { return strings.HasPrefix(path+".", gatePrefix) })
}

// Values returns what the file itself sets.
func (f File) Values() Values {
	values := Values{}
	for path, value := range f.leaves() {
		if text := canonical(value); text != "" {
			values[path] = text
		}
	}
	return values
}

// canonical is "" for the values that leave a key to its default.
func canonical(value any) string {
	items, isList := value.([]any)
	section, isMap := value.(map[string]any)
	switch {
	case value == nil || isMap && len(section) == 0 || isList && len(items) == 0:
		return ""
	case isList:
		encoded, _ := json.Marshal(items) // It came from JSON.
		return string(encoded)
	default:
		return fmt.Sprint(value)
	}
}
