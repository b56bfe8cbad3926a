package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// check validates the fields that every kind has. It reads them directly,
// because Unstructured's getters treat a value of the wrong type as absent.
func check(object *unstructured.Unstructured) error {
	if object.GetKind() == "Kustomization" && strings.HasPrefix(object.GetAPIVersion(), "kustomize.config.k8s.io/") {
		return errors.New("a kustomization is not an object; give the output of kubectl kustomize")
	}
	for _, path := range []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"} {
		raw, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
		text, isText := raw.(string)
		if raw != nil && !isText {
			return fmt.Errorf("%s must be a string; put it in quotes", path)
		}
		if text == "" && path != "metadata.namespace" {
			return fmt.Errorf("the object has no %s", path)
		}
	}
	if version, err := schema.ParseGroupVersion(object.GetAPIVersion()); err != nil || version.Version == "" {
		return fmt.Errorf("apiVersion %q is not VERSION or GROUP/VERSION", object.GetAPIVersion())
	}
	// Clients resolve a kind in lower case, but the API server then rejects the object.
	if kind := object.GetKind(); kind == strings.ToLower(kind) {
		return fmt.Errorf("the kind %q must have its capital letters, as in ConfigMap", kind)
	}
	if problems := content.IsPathSegmentName(object.GetName()); len(problems) > 0 {
		return fmt.Errorf("the name %q %s", object.GetName(), problems[0])
	}
	if namespace := object.GetNamespace(); namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not a namespace's name", namespace)
	}
	metadata := object.Object["metadata"].(map[string]any)
	for _, name := range []string{"labels", "annotations"} {
		if err := checkStrings(metadata, name); err != nil {
			return err
		}
	}
	return metav1validation.ValidateLabels(object.GetLabels(), field.NewPath("metadata", "labels")).ToAggregate()
}

func checkStrings(metadata map[string]any, name string) error {
	pairs, isMap := metadata[name].(map[string]any)
	if metadata[name] == nil {
		delete(metadata, name)
	} else if !isMap {
		return fmt.Errorf("metadata.%s must be a map", name)
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if pairs[key] == nil {
			pairs[key] = ""
		} else if _, isText := pairs[key].(string); !isText {
			return fmt.Errorf("the value of %s in metadata.%s must be a string; put it in quotes", key, name)
		}
	}
	return nil
}
