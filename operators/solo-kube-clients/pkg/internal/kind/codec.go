package kind

import (
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// Clone returns a deep copy of a plain object or a handle. A type without generated copies goes through JSON.
func Clone[T metav1.Object](o T) T {
	switch source := any(o).(type) {
	case resources.CloneableResource:
		return source.Clone().(T)
	case runtime.Object:
		return source.DeepCopyObject().(T)
	}
	clone := reflect.New(reflect.TypeOf(o).Elem()).Interface().(T)
	if err := convert(o, clone); err != nil {
		panic(fmt.Sprintf("a %T cannot be copied, since it does not survive JSON: %v", o, err))
	}
	return clone
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// Encode returns an object as a document with apiVersion and kind.
func (k *Kind) Encode(o metav1.Object) (*unstructured.Unstructured, error) {
	document := &unstructured.Unstructured{}
	if err := convert(o, &document.Object); err != nil {
		return nil, err
	}
	document.SetGroupVersionKind(k.GVK())
	return document, nil
}

// Decode reads an object from JSON.
func (k *Kind) Decode(data []byte) (metav1.Object, error) {
	o := k.Empty()
	return o, json.Unmarshal(data, o)
}

// Trim removes what no client hands out: managedFields, which are large, and the apiVersion and kind, which the Go type
// tells.
func Trim(o metav1.Object) metav1.Object {
	o.SetManagedFields(nil)
	if typed, ok := o.(interface{ GetObjectKind() schema.ObjectKind }); ok {
		typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	return o
}
