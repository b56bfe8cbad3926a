package apply

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// secretDigestPrefix starts a digest that leaves out a Secret's values. It is not a hexadecimal digit,
// so no other digest starts with it.
const secretDigestPrefix = "s"

// secretCopies are the annotations in which other tools keep a Secret's values, or a hash of them. Applying a Secret
// removes them. Argo CD writes kubectl's annotation under a field manager of its own.
var secretCopies = []string{
	corev1.LastAppliedConfigAnnotation,
	"kapp.k14s.io/original", "kapp.k14s.io/original-diff", "kapp.k14s.io/original-diff-full",
	"kapp.k14s.io/original-diff-md5",
}

// HasGuessableDigest reports whether a live Secret has a digest that may cover its values, as early releases wrote.
// Applying the Secret replaces that digest.
func HasGuessableDigest(live *unstructured.Unstructured) bool {
	if KeyOf(live).GroupKind != Secret || live.Object["data"] == nil {
		return false
	}
	digest, found := live.GetAnnotations()[DigestAnnotation]
	return found && !strings.HasPrefix(digest, secretDigestPrefix)
}

func hasSecretCopies(object *unstructured.Unstructured) bool {
	if KeyOf(object).GroupKind != Secret {
		return false
	}
	annotations := object.GetAnnotations()
	return slices.ContainsFunc(secretCopies, func(name string) bool { return annotations[name] != "" })
}

func removeSecretCopies(object *unstructured.Unstructured) {
	if !hasSecretCopies(object) {
		return
	}
	for _, name := range secretCopies {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", name)
	}
}

// hasSecretValues reports whether the live Secret has each value of the manifest, which the digest cannot show.
func hasSecretValues(desired, live *unstructured.Unstructured) bool {
	wanted, _ := desired.Object["data"].(map[string]any)
	stored, _ := live.Object["data"].(map[string]any)
	for key, value := range wanted {
		// An empty value may be read back as null.
		if text, _ := stored[key].(string); text != value {
			return false
		}
	}
	return true
}

// foldStringData moves stringData into data, encoded as the API server returns it. stringData is not stored, so its
// keys would never be put back or removed. The errors quote no value.
func foldStringData(secret map[string]any) error {
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		pairs, isMap := secret[field].(map[string]any)
		if !isMap && secret[field] != nil {
			return fmt.Errorf("%s must be a map", field)
		}
		for key, value := range pairs {
			content, err := secretValue(field, key, value)
			if err != nil {
				return err
			}
			data[key] = base64.StdEncoding.EncodeToString(content)
		}
		delete(secret, field)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}

func secretValue(field, key string, value any) ([]byte, error) {
	// The key is not quoted, because YAML reads all of KEY=VALUE or KEY:VALUE as a key.
	if len(validation.IsConfigMapKey(key)) > 0 {
		return nil, fmt.Errorf(
			"a key in %s has a character other than a letter, a digit, -, _ or a dot; write each as KEY: VALUE", field)
	}
	text, isText := value.(string)
	if !isText && value != nil {
		return nil, fmt.Errorf("the value of %s in %s must be a string; put it in quotes", key, field)
	}
	if field == "stringData" {
		return []byte(text), nil
	}
	content, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("the value of %s in data is not base64; encode it, or put it in stringData", key)
	}
	return content, nil
}
