// Package apply keeps objects of any kind as their manifests say, by server-side apply, and sends nothing while they are.
// It tells drift without a request, and without knowing a kind's defaults: whoever changes or removes a field takes it from its field manager.
package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DigestAnnotation holds the digest of the manifest that was last applied.
const DigestAnnotation = "microoperators.io/applied"

// The kinds that need care.
var (
	CRD       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Namespace = schema.GroupKind{Kind: "Namespace"}
	Secret    = schema.GroupKind{Kind: "Secret"}
)

// Key names an object, whatever its version.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of an object that has its kind filled in.
func KeyOf(object client.Object) Key {
	return Key{object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// stub returns metadata that names the object and says no more, for a client to fill in.
func stub(object client.Object) *metav1.PartialObjectMetadata {
	stub := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	stub.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return stub
}

// Prepare makes a manifest fit to apply, and stamps it with its digest. Call it after the last change to the manifest.
func Prepare(object *unstructured.Unstructured) error {
	// What kubectl get prints may be applied again.
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	delete(object.Object, "status")
	annotations := object.GetAnnotations()
	delete(annotations, DigestAnnotation)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	object.SetAnnotations(maps.Collect(maps.All(annotations)))

	switch KeyOf(object).GroupKind {
	case Secret:
		if err := foldStringData(object.Object); err != nil {
			return err
		}
	case clusterRole:
		// Its rules are the control plane's, which would take them back after every apply.
		if object.Object["aggregationRule"] != nil {
			delete(object.Object, "rules")
		}
	}
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(encoded)
	return unstructured.SetNestedField(object.Object, fmt.Sprintf("%x", digest[:16]), "metadata", "annotations", DigestAnnotation)
}

// foldStringData is needed because stringData is not stored, so that its keys would never be put back or removed. Its errors quote no value.
func foldStringData(secret map[string]any) error {
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		pairs, isMap := secret[field].(map[string]any)
		if !isMap && secret[field] != nil {
			return fmt.Errorf("%s must be a map", field)
		}
		for key, value := range pairs {
			text, isText := value.(string)
			if !isText && value != nil {
				return fmt.Errorf("the value of %s in %s must be a string; put it in quotes", key, field)
			}
			if field == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil {
				return fmt.Errorf("the value of %s in data is not base64; encode it, or put it in stringData", key)
			}
			data[key] = text
		}
		delete(secret, field)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}
