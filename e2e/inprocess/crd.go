package inprocess

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func toCRD(object *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd)
}

// definedKind returns the kind that a CRD defines, and nothing for any other object.
func definedKind(object *unstructured.Unstructured) schema.GroupKind {
	if object.GetKind() != crdKind.Kind {
		return schema.GroupKind{}
	}
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	name, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: name}
}

// establishCRD fills in the status of a CRD that is about to be stored.
func establishCRD(object *unstructured.Unstructured) error {
	crd, err := toCRD(object)
	if err != nil {
		return err
	}
	crd.Status.AcceptedNames = crd.Spec.Names
	for _, version := range crd.Spec.Versions {
		if version.Storage && !slices.Contains(crd.Status.StoredVersions, version.Name) {
			crd.Status.StoredVersions = append(crd.Status.StoredVersions, version.Name)
		}
	}
	for _, conditionType := range []apiextensionsv1.CustomResourceDefinitionConditionType{
		apiextensionsv1.NamesAccepted, apiextensionsv1.Established,
	} {
		apihelpers.SetCRDCondition(crd, apiextensionsv1.CustomResourceDefinitionCondition{
			Type: conditionType, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: crd.CreationTimestamp,
		})
	}
	object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&crd.Status)
	return err
}

// deleteCRD deletes a CRD's objects, and holds the CRD with a finalizer until they have gone.
func (s *store) deleteCRD(crd *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	objects := s.objectsOf(definedKind(crd))
	if len(objects) == 0 || crd.GetDeletionTimestamp() != nil {
		return s.remove(crd)
	}
	crd = crd.DeepCopy()
	controllerutil.AddFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
	crd, err := s.remove(crd)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if _, err := s.remove(object); err != nil {
			return nil, err
		}
	}
	return crd, nil
}

// updateCRDs follows a change: a CRD's decides what is served, and the removal of its last object ends its deletion.
func (s *store) updateCRDs(before, after *unstructured.Unstructured) error {
	if before != nil && before.GetKind() == crdKind.Kind {
		defined := definedKind(before)
		s.kinds = slices.DeleteFunc(s.kinds, func(k kind) bool { return k.GroupKind() == defined })
	}
	if after == nil {
		return s.finishCRDDeletion(before.GroupVersionKind().GroupKind())
	}
	if after.GetKind() != crdKind.Kind {
		return nil
	}
	crd, err := toCRD(after)
	if err != nil {
		return err
	}
	s.kinds = append(s.kinds, kindsOf(crd)...)
	return nil
}

func (s *store) finishCRDDeletion(defined schema.GroupKind) error {
	crd := s.deletingCRD(defined)
	if crd == nil || len(s.objectsOf(defined)) > 0 {
		return nil
	}
	released := crd.DeepCopy()
	controllerutil.RemoveFinalizer(released, apiextensionsv1.CustomResourceCleanupFinalizer)
	_, err := s.put(crd, released)
	return err
}

// deletingCRD returns the kind's CRD if that is being deleted, and otherwise nil.
func (s *store) deletingCRD(defined schema.GroupKind) *unstructured.Unstructured {
	for _, object := range s.latest {
		if definedKind(object) == defined && object.GetDeletionTimestamp() != nil {
			return object
		}
	}
	return nil
}

func (s *store) objectsOf(groupKind schema.GroupKind) []*unstructured.Unstructured {
	return s.selectObjects(func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().GroupKind() == groupKind
	})
}

// applyRootSchema prunes and defaults a custom resource. The schema may be nil.
func applyRootSchema(object *unstructured.Unstructured, root *apiextensionsv1.JSONSchemaProps) {
	if root == nil {
		return
	}
	gvk, metadata := object.GroupVersionKind(), object.Object["metadata"]
	delete(object.Object, "metadata")
	applySchema(object.Object, root)
	object.SetGroupVersionKind(gvk)
	object.Object["metadata"] = metadata
}

// applySchema removes nulls and unknown fields from a value, and adds the defaults.
// The API server's own packages for this would link in CEL and most of the server.
func applySchema(value any, props *apiextensionsv1.JSONSchemaProps) {
	if items, ok := value.([]any); ok && props.Items != nil {
		for _, item := range items {
			applySchema(item, props.Items.Schema)
		}
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return
	}
	for name, property := range props.Properties {
		if fields[name] == nil && property.Default != nil {
			var defaultValue any
			_ = utiljson.Unmarshal(property.Default.Raw, &defaultValue)
			fields[name] = defaultValue
		}
	}
	for name, field := range fields {
		property, known := props.Properties[name]
		switch {
		case known && field == nil && !property.Nullable:
			delete(fields, name)
		case known:
			applySchema(field, &property)
		case props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil:
			applySchema(field, props.AdditionalProperties.Schema)
		case props.AdditionalProperties == nil && !ptr.Deref(props.XPreserveUnknownFields, false):
			delete(fields, name)
		}
	}
}
