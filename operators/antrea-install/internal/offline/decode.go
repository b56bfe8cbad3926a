package offline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "sigs.k8s.io/json"
)

// decode reads an object into its type. Its errors name the field. isStrict refuses fields that the type lacks.
func decode[T any](object *unstructured.Unstructured, into *T, isStrict bool) error {
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return err
	}
	unknown, err := kubejson.UnmarshalStrict(encoded, into, kubejson.DisallowUnknownFields)
	if err != nil {
		return explain(object.Object, func(part map[string]any) error {
			encoded, _ := json.Marshal(part) // It is a part of what has just been encoded.
			return kubejson.UnmarshalCaseSensitivePreserveInts(encoded, new(T))
		})
	}
	if !isStrict {
		return nil
	}
	return errors.Join(unknown...)
}

// explain finds the field that an object cannot be read for, by reading ever smaller parts of it.
// The decoder's own errors give no index or map key, and no field at all for a type such as a quantity.
func explain(object map[string]any, read func(map[string]any) error) error {
	path, err := narrow("", object, func(part any) error { return read(part.(map[string]any)) })
	typeErr, isTypeErr := errors.AsType[*json.UnmarshalTypeError](err)
	if !isTypeErr {
		return fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Errorf("%s must be %s, not %s", path, describeType(typeErr.Type), describeValue(typeErr.Value))
}

// narrow returns the deepest path under a value that read fails on. read takes a replacement for the value.
func narrow(path string, value any, read func(any) error) (string, error) {
	switch typed := value.(type) {
	case map[string]any:
		if read(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			readField := func(part any) error { return read(map[string]any{key: part}) }
			if readField(typed[key]) != nil {
				return narrow(strings.TrimPrefix(path+"."+key, "."), typed[key], readField)
			}
		}
	case []any:
		if read([]any{}) != nil {
			break
		}
		readItem := func(part any) error { return read([]any{part}) }
		for i, item := range typed {
			if readItem(item) != nil {
				return narrow(fmt.Sprintf("%s[%d]", path, i), item, readItem)
			}
		}
	}
	return path, read(value)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text (quote it, or start a block of lines with |)"
	case reflect.Bool:
		return "true or false"
	case reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a whole number of at most %d bits", t.Bits())
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a section"
	default:
		return t.String()
	}
}

// describeValue rewords the decoder's name for a value.
func describeValue(name string) string {
	names := map[string]string{
		"string": "text", "bool": "true or false", "number": "a number", "array": "a list", "object": "a section",
	}
	return cmp.Or(names[name], strings.TrimPrefix(name, "number "))
}
