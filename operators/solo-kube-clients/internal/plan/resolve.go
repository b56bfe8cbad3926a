package plan

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// ScopeFunc reports whether the cluster serves a kind in namespaces, or why it does not serve it.
type ScopeFunc func(schema.GroupVersionKind) (namespaced bool, err error)

// Resolve returns copies of the documents that are ready to apply: each in its namespace, labelled for the set, and
// prepared. A kind that a CRD of the input defines need not be served yet.
func Resolve(
	documents []manifest.Document, namespace string, set membership.Set, scope ScopeFunc,
) (resolved []manifest.Document, err error) {
	scope = withDefinitions(documents, scope)
	first := map[apply.Key]manifest.Position{}
	for _, document := range documents {
		document.Object = document.Object.DeepCopy()
		if resolveErr := resolve(document.Object, namespace, set, scope); resolveErr != nil {
			err = errors.Join(err, document.Errorf("%s: %w", apply.KeyOf(document.Object), resolveErr))
			continue
		}
		key := apply.KeyOf(document.Object)
		if at, repeated := first[key]; repeated {
			err = errors.Join(err, document.Errorf("%s is also at %s", key, at))
			continue
		}
		first[key], resolved = document.Position, append(resolved, document)
	}
	if err != nil {
		return nil, err
	}
	return resolved, nil
}

func resolve(object *unstructured.Unstructured, namespace string, set membership.Set, scope ScopeFunc) error {
	switch namespaced, err := scope(object.GroupVersionKind()); {
	case err != nil:
		return err
	case !namespaced:
		object.SetNamespace("")
	case object.GetNamespace() == "":
		object.SetNamespace(namespace)
	}
	err := errors.Join(checkAnnotation(object, PruneAnnotation), checkAnnotation(object, ReplaceAnnotation))
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", membership.PartOfLabel)
	if set.Exists() {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{membership.PartOfLabel: set.ID()}))
	}
	if encoded, _ := object.MarshalJSON(); len(encoded) > manifest.MaxObjectBytes {
		return errors.New("it is over the API server's limit of 3 MiB")
	}
	return apply.Prepare(object)
}

func withDefinitions(documents []manifest.Document, scope ScopeFunc) ScopeFunc {
	defined := map[schema.GroupVersionKind]bool{}
	for _, document := range documents {
		if crd := document.Object; apply.KeyOf(crd).GroupKind == apply.CRD {
			versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
			list, _ := versions.([]any)
			for _, version := range list {
				if fields, _ := version.(map[string]any); fields["served"] == true {
					defined[KindDefinedBy(crd).WithVersion(text(fields, "name"))] = text(crd.Object, "spec", "scope") == "Namespaced"
				}
			}
		}
	}
	return func(kind schema.GroupVersionKind) (bool, error) {
		if namespaced, found := defined[kind]; found {
			return namespaced, nil
		}
		return scope(kind)
	}
}

// KindDefinedBy reads a CRD.
func KindDefinedBy(crd *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: text(crd.Object, "spec", "group"), Kind: text(crd.Object, "spec", "names", "kind")}
}

// HasBeenEstablished reports whether a live CRD's kind has ever been served, so that objects of it may be stored.
func HasBeenEstablished(crd *unstructured.Unstructured) bool {
	return text(crd.Object, "status", "acceptedNames", "kind") != ""
}

func text(fields map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(fields, path...)
	return value
}
