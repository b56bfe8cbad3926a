package apply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DigestAnnotation holds the digest of the manifest that was last applied. It leaves out a Secret's values.
const DigestAnnotation = "microoperators.io/applied"

// Kinds that get special handling.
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
	return Key{
		GroupKind: object.GetObjectKind().GroupVersionKind().GroupKind(),
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
	}
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// stub returns metadata with only the object's kind, namespace and name, for a client to fill in.
func stub(object client.Object) *metav1.PartialObjectMetadata {
	stub := &metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()},
	}
	stub.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return stub
}

// serverSetMetadata lists the metadata that the API server sets. Prepare removes it,
// so that the output of kubectl get can serve as a manifest.
var serverSetMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	"managedFields", "selfLink",
}

// Prepare normalizes a manifest for Apply, and stamps it with its digest. Call it after the manifest's last change.
func Prepare(object *unstructured.Unstructured) error {
	for _, field := range serverSetMetadata {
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
		removeSecretCopies(object)
	case clusterRole:
		// The control plane owns the rules of an aggregated role, and would take them back after every apply.
		if object.Object["aggregationRule"] != nil {
			delete(object.Object, "rules")
		}
	}
	digest, err := digestOf(object)
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(object.Object, digest, "metadata", "annotations", DigestAnnotation)
}

// digestOf hashes a manifest.
// It leaves out a Secret's values, because anyone who may see the annotation could otherwise test guesses against it.
func digestOf(object *unstructured.Unstructured) (string, error) {
	content, prefix := object.Object, ""
	if KeyOf(object).GroupKind == Secret && content["data"] != nil {
		content = maps.Clone(content)
		prefix = secretDigestPrefix
		delete(content, "data")
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s%x", prefix, sha256.Sum256(encoded))[:32], nil
}
