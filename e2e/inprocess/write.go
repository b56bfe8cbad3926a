package inprocess

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errModified = errors.New(
	"the object has been modified; please apply your changes to the latest version and try again",
)

// serve carries out a call that is about one object.
func (s *store) serve(call call) (object *unstructured.Unstructured, created bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call.Verb == "create" {
		object, err = s.create(call)
		return object, true, err
	}
	current, err := s.get(call.kind.GroupVersionKind, client.ObjectKey{Namespace: call.Namespace, Name: call.Name})
	if err != nil {
		return nil, false, err
	}
	mayCreate := call.patchType == types.ApplyPatchType && call.Subresource == ""
	if current == nil && !mayCreate {
		return nil, false, apierrors.NewNotFound(call.kind.groupResource(), call.Name)
	}
	switch call.Verb {
	case "get":
		object = current
	case "delete":
		object, err = s.delete(call, current)
	default:
		object, err = s.update(call, current)
	}
	return object, current == nil, err
}

func (s *store) create(call call) (*unstructured.Unstructured, error) {
	object, err := requestedObject(call, nil)
	if err != nil {
		return nil, err
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + rand.String(5))
	}
	existing, err := s.get(call.kind.GroupVersionKind, client.ObjectKeyFromObject(object))
	if err != nil {
		return nil, err
	}
	if existing != nil && call.kind.Kind != "Event" {
		return nil, apierrors.NewAlreadyExists(call.kind.groupResource(), object.GetName())
	}
	if existing != nil {
		// An event is named after the time, and the fake clock may not have moved since the last one.
		object.SetName(fmt.Sprintf("%s.%08d", object.GetName(), len(s.changes)))
	}
	return s.insert(call, object)
}

func (s *store) insert(call call, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := s.checkCanCreate(call); err != nil {
		return nil, err
	}
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetDeletionTimestamp(nil)
	if call.kind.hasStatus || call.kind.schema != nil {
		object.SetGeneration(1)
	}
	if err := s.admit(call.kind, nil, object); err != nil {
		return nil, err
	}
	if call.DryRun {
		return object, nil
	}
	return s.put(nil, object)
}

func (s *store) checkCanCreate(call call) error {
	if s.deletingCRD(call.kind.GroupKind()) != nil {
		err := errors.New("create not allowed while custom resource definition is terminating")
		return apierrors.NewForbidden(call.kind.groupResource(), call.Name, err)
	}
	if !call.kind.namespaced {
		return nil
	}
	namespace, err := s.get(corev1.SchemeGroupVersion.WithKind("Namespace"), client.ObjectKey{Name: call.Namespace})
	if err == nil && namespace == nil {
		return apierrors.NewNotFound(corev1.Resource("namespaces"), call.Namespace)
	}
	return err
}

// update serves an update or a patch. current is nil if a server-side apply creates the object.
func (s *store) update(call call, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object, err := requestedObject(call, current)
	if err != nil {
		return nil, err
	}
	if current == nil && object.GetUID() != "" {
		return nil, apierrors.NewConflict(call.kind.groupResource(), call.Name, errors.New("uid mismatch"))
	}
	if current == nil {
		object.SetResourceVersion("")
		return s.insert(call, object)
	}
	if err := checkPreconditions(call, current, object.GetUID(), object.GetResourceVersion()); err != nil {
		return nil, err
	}
	if current.GetDeletionTimestamp() != nil && !sets.New(current.GetFinalizers()...).HasAll(object.GetFinalizers()...) {
		path := field.NewPath("metadata", "finalizers")
		cause := field.Forbidden(path, "no new finalizers can be added if the object is being deleted")
		return nil, apierrors.NewInvalid(call.kind.GroupKind(), call.Name, field.ErrorList{cause})
	}
	object.SetUID(current.GetUID())
	object.SetResourceVersion(current.GetResourceVersion())
	object.SetCreationTimestamp(current.GetCreationTimestamp())
	object.SetDeletionTimestamp(current.GetDeletionTimestamp())
	object.SetGeneration(current.GetGeneration())
	if err := s.admit(call.kind, current, object); err != nil {
		return nil, err
	}
	if sameContent(current, object) {
		return current, nil
	}
	if current.GetGeneration() > 0 && !reflect.DeepEqual(specOf(current), specOf(object)) {
		object.SetGeneration(current.GetGeneration() + 1)
	}
	if call.DryRun {
		return object, nil
	}
	return s.put(current, object)
}

func (s *store) delete(call call, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(types.UID), ResourceVersion: new("")}}
	if len(call.body) > 0 {
		if err := json.Unmarshal(call.body, &options); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	err := checkPreconditions(call, current, *options.Preconditions.UID, *options.Preconditions.ResourceVersion)
	if err != nil || call.DryRun || len(options.DryRun) > 0 {
		return current, err
	}
	if call.kind.GroupVersionKind == crdKind {
		return s.deleteCRD(current)
	}
	return s.remove(current)
}

// checkPreconditions compares the UID and the resource version that a request gives, if any, with the object's.
func checkPreconditions(call call, current *unstructured.Unstructured, uid types.UID, resourceVersion string) error {
	if cmp.Or(uid, current.GetUID()) != current.GetUID() {
		err := fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s)", uid, current.GetUID())
		return apierrors.NewConflict(call.kind.groupResource(), call.Name, err)
	}
	if cmp.Or(resourceVersion, current.GetResourceVersion()) != current.GetResourceVersion() {
		return apierrors.NewConflict(call.kind.groupResource(), call.Name, errModified)
	}
	return nil
}

func (s *store) admit(k kind, before, object *unstructured.Unstructured) error {
	if k.GroupVersionKind == crdKind {
		if err := establishCRD(object); err != nil {
			return err
		}
	}
	for _, admit := range s.admitters {
		if err := admit(before, object); err != nil {
			return err
		}
	}
	return nil
}

// sameContent reports whether two objects differ in nothing but the times of their managed fields.
func sameContent(a, b *unstructured.Unstructured) bool {
	withoutTimes := func(object *unstructured.Unstructured) map[string]any {
		object = object.DeepCopy()
		entries := object.GetManagedFields()
		for i := range entries {
			entries[i].Time = nil
		}
		object.SetManagedFields(entries)
		return object.Object
	}
	return reflect.DeepEqual(withoutTimes(a), withoutTimes(b))
}

// specOf returns the part of an object whose changes count as a new generation.
func specOf(object *unstructured.Unstructured) map[string]any {
	spec := maps.Clone(object.Object)
	delete(spec, "metadata")
	delete(spec, "status")
	return spec
}
