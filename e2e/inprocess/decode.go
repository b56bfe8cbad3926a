package inprocess

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
)

// requestedObject returns the object that a create, update or patch asks for, with its defaults and managed fields.
// current is nil if there is no object yet.
func requestedObject(call call, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := newObject(call.kind.GroupVersionKind)
	if current != nil {
		live = current.DeepCopy()
	}
	object, err := decodeBody(call, live)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	manager, err := newFieldManager(call)
	if err != nil {
		return nil, err
	}

	isApply := call.patchType == types.ApplyPatchType
	if isApply {
		if call.kind.hasStatus && call.Subresource == "" {
			delete(object.Object, "status")
		}
		applied, err := manager.Apply(live, object, call.fieldManager, call.force)
		if err != nil {
			return nil, err
		}
		object = applied.(*unstructured.Unstructured).DeepCopy()
	}
	object = keepOtherSubresource(call, live, object)
	if err := normalize(call.kind, object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if isApply {
		return object, nil
	}
	return manager.UpdateNoErrors(live, object, call.fieldManager).(*unstructured.Unstructured), nil
}

// decodeBody returns the object in the request's body, or live with the body's patch applied.
func decodeBody(call call, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	content := call.body
	if call.Verb == "patch" {
		var err error
		if content, err = applyPatch(call, live); err != nil {
			return nil, err
		}
	}
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(content, &object.Object); err != nil {
		return nil, err
	}
	object.SetGroupVersionKind(call.kind.GroupVersionKind)
	object.SetNamespace(call.Namespace)
	return object, nil
}

func applyPatch(call call, live *unstructured.Unstructured) ([]byte, error) {
	if call.patchType == types.ApplyPatchType {
		return yaml.ToJSON(call.body)
	}
	original, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	switch call.patchType {
	case types.MergePatchType:
		return jsonpatch.MergePatch(original, call.body)
	case types.JSONPatchType:
		patch, err := jsonpatch.DecodePatch(call.body)
		if err != nil {
			return nil, err
		}
		return patch.Apply(original)
	case types.StrategicMergePatchType:
		typed, err := builtInScheme().New(call.kind.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(original, call.body, typed)
	default:
		return nil, fmt.Errorf("unknown patch type %q", call.patchType)
	}
}

// keepOtherSubresource undoes a status write's changes to the rest of the object, and any other write's to the status.
func keepOtherSubresource(call call, live, object *unstructured.Unstructured) *unstructured.Unstructured {
	// A kubelet registers its Node with a status.
	if !call.kind.hasStatus || call.Verb == "create" && call.kind.Kind == "Node" {
		return object
	}
	result, statusFrom := object, live
	if call.Subresource == "status" {
		result, statusFrom = live.DeepCopy(), object
		result.SetUID(object.GetUID())
		result.SetResourceVersion(object.GetResourceVersion())
		result.SetManagedFields(object.GetManagedFields())
	}
	delete(result.Object, "status")
	if status, found := statusFrom.Object["status"]; found {
		result.Object["status"] = runtime.DeepCopyJSONValue(status)
	}
	return result
}

// normalize gives an object the form in which an API server would store it.
func normalize(k kind, object *unstructured.Unstructured) error {
	if !k.builtIn {
		applyRootSchema(object, k.schema)
		return nil
	}
	typed, err := builtInScheme().New(k.GroupVersionKind)
	if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return err
	}
	if secret, ok := typed.(*corev1.Secret); ok {
		moveStringData(secret)
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return err
}

func moveStringData(secret *corev1.Secret) {
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(builtInScheme())
})

func newFieldManager(call call) (*managedfields.FieldManager, error) {
	typeConverter := managedfields.NewDeducedTypeConverter()
	if call.kind.builtIn {
		typeConverter = builtInTypes()
	}
	gvk, scheme := call.kind.GroupVersionKind, unstructuredScheme{}
	return managedfields.NewDefaultCRDFieldManager(
		typeConverter, scheme, scheme, scheme, gvk, gvk.GroupVersion(), call.Subresource, nil)
}

// unstructuredScheme is what a field manager needs of a scheme, for objects whose versions differ in name only.
type unstructuredScheme struct{}

func (unstructuredScheme) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	return newObject(gvk), nil
}

func (unstructuredScheme) Default(runtime.Object) {}

func (unstructuredScheme) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	gvk, _ := target.KindForGroupVersionKinds([]schema.GroupVersionKind{in.GetObjectKind().GroupVersionKind()})
	return withVersion(in.(*unstructured.Unstructured), gvk.GroupVersion()), nil
}

func (unstructuredScheme) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (unstructuredScheme) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
