// Package kind ties a Go type to its place in the Kubernetes API. Beneath the typed clients,
// an object is always the plain Kubernetes type, such as *corev1.Pod.
package kind

import (
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// Scope says whether a kind's objects have a namespace.
type Scope bool

// The scopes.
const (
	Namespaced Scope = false
	Cluster    Scope = true
)

// Kind describes a kind.
type Kind struct {
	ID
	// Handle is the type that the program sees: a pointer to Type, or to a wrapper of it.
	Handle reflect.Type

	wrap   func(metav1.Object) resources.Resource
	unwrap func(any) metav1.Object
}

// ID is equal for kinds that may share stored objects.
type ID struct {
	Resource schema.GroupVersionResource
	Scope    Scope
	// Type is the plain struct. As in a runtime.Scheme, its name is the kind's.
	Type reflect.Type
}

// New describes a type that has no wrapper.
func New[T metav1.Object](resource schema.GroupVersionResource, scope Scope) (*Kind, error) {
	handle := reflect.TypeFor[T]()
	if err := checkShape(handle); err != nil {
		return nil, err
	}
	if resource.Version == "" || resource.Resource == "" {
		return nil, fmt.Errorf("%v needs an API version and a plural name, but got %#v", handle, resource)
	}
	k := &Kind{ID: ID{resource, scope, handle.Elem()}, Handle: handle}
	k.wrap = func(o metav1.Object) resources.Resource { return &box{o, k} }
	return k, nil
}

func checkShape(t reflect.Type) error {
	if t != nil && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct {
		f, ok := t.Elem().FieldByName("ObjectMeta")
		if ok && len(f.Index) == 1 && f.Type == reflect.TypeFor[metav1.ObjectMeta]() {
			return nil
		}
	}
	return fmt.Errorf("%v is not a pointer to a struct that embeds metav1.ObjectMeta", t)
}

// GVK returns the kind's real name.
func (k *Kind) GVK() schema.GroupVersionKind {
	return k.Resource.GroupVersion().WithKind(k.Type.Name())
}

// Empty returns a new object.
func (k *Kind) Empty() metav1.Object { return reflect.New(k.Type).Interface().(metav1.Object) }

// Namespace returns the namespace of an object that was given this one.
func (k *Kind) Namespace(given string) string {
	if k.Scope == Cluster {
		return ""
	}
	return clients.DefaultNamespaceIfEmpty(given)
}

// ListNamespace returns the namespace that a list or a watch covers, or "" for all.
func (k *Kind) ListNamespace(given string) (string, error) {
	if k.Scope == Cluster || given == "" {
		return "", nil
	}
	if problems := validation.IsDNS1123Label(given); len(problems) > 0 {
		return "", fmt.Errorf("invalid namespace %q: %s", given, strings.Join(problems, "; "))
	}
	return given, nil
}

// Validate refuses what cannot name an object, and so all that could leave a URL's or a file's path.
func (k *Kind) Validate(namespace, name string) error {
	if _, err := k.ListNamespace(namespace); err != nil {
		return err
	}
	// Other kinds have rules of their own: a ClusterRole's name may hold colons.
	if k.unwrap != nil || name == "" {
		return resources.ValidateName(name)
	}
	if problems := content.IsPathSegmentName(name); len(problems) > 0 {
		return fmt.Errorf("invalid name %q: %s", name, strings.Join(problems, "; "))
	}
	return nil
}
