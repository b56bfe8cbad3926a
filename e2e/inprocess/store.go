package inprocess

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// storageVersion is the version under which the fake client keeps every kind,
// so that all served versions share objects.
const storageVersion = "storage"

// store holds the objects in a fake client, which gives them resource versions and honours their finalizers.
// It adds the log of changes that watches read.
type store struct {
	mu        sync.Mutex
	fake      client.Client
	kinds     []kind
	admitters []func(before, after *unstructured.Unstructured) error
	changes   []change
	// latest has each object as the log last saw it.
	latest map[types.UID]*unstructured.Unstructured
	// changed is closed and replaced at each change.
	changed chan struct{}
}

// change is one entry of the log. before is nil for a creation, and after for a removal.
type change struct {
	revision      int
	before, after *unstructured.Unstructured
}

func newStore(options Options) *store {
	scheme := runtime.NewScheme()
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker)
	s := &store{
		fake:    builder.WithGlobalResourceVersionCounter().WithReturnManagedFields().Build(),
		kinds:   slices.Clone(builtInKinds()),
		latest:  map[types.UID]*unstructured.Unstructured{},
		changed: make(chan struct{}),
	}
	for _, gvk := range options.Kinds {
		s.kinds = append(s.kinds, schemalessKind(gvk, true))
	}
	for _, gvk := range options.ClusterKinds {
		s.kinds = append(s.kinds, schemalessKind(gvk, false))
	}
	return s
}

func (s *store) servedKinds() []kind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.kinds)
}

func (s *store) findKind(request Request) (kind, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.kinds {
		if k.resource == request.Resource && k.Group == request.Group && k.Version == request.Version {
			return k, true
		}
	}
	return kind{}, false
}

func (s *store) snapshot() ([]*unstructured.Unstructured, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.latest), compareNames), s.changed
}

// list returns the matching objects in the API server's order, and the store's revision.
func (s *store) list(filter filter) ([]*unstructured.Unstructured, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.selectObjects(filter.matches), s.changes[len(s.changes)-1].revision
}

func (s *store) changesSince(revision int) ([]change, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := sort.Search(len(s.changes), func(i int) bool { return s.changes[i].revision > revision })
	return s.changes[first:], s.changed
}

// The methods below need the lock.

func (s *store) selectObjects(matches func(*unstructured.Unstructured) bool) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, object := range s.latest {
		if matches(object) {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, compareNames)
	return objects
}

// get returns an object in the version of gvk, or nil.
func (s *store) get(gvk schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	object := newObject(gvk.GroupKind().WithVersion(storageVersion))
	err := s.fake.Get(context.Background(), key, object)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return withVersion(object, gvk.GroupVersion()), err
}

// put stores an object. before is nil if it is new. An update that removes the last finalizer may remove the object.
func (s *store) put(before, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored := inStorageVersion(object)
	var err error
	if before == nil {
		err = s.fake.Create(context.Background(), stored)
	} else {
		err = s.fake.Update(context.Background(), stored)
	}
	if err != nil {
		return nil, err
	}
	stored = withVersion(stored, object.GroupVersionKind().GroupVersion())
	if stored.GetDeletionTimestamp() != nil && len(stored.GetFinalizers()) == 0 {
		return stored, s.record(stored.GetResourceVersion(), before, nil)
	}
	return stored, s.record(stored.GetResourceVersion(), before, stored)
}

// remove deletes an object, or marks it as being deleted if it has finalizers.
func (s *store) remove(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if object.GetDeletionTimestamp() != nil {
		return object, nil
	}
	// The fake client's Delete changes neither the generation nor, if the object goes, the resource version.
	stored := inStorageVersion(object)
	if stored.GetGeneration() > 0 {
		stored.SetGeneration(stored.GetGeneration() + 1)
	}
	if err := s.fake.Update(context.Background(), stored); err != nil {
		return nil, err
	}
	if err := s.fake.Delete(context.Background(), stored); err != nil {
		return nil, err
	}
	after, err := s.get(object.GroupVersionKind(), client.ObjectKeyFromObject(object))
	if err != nil {
		return nil, err
	}
	if after == nil {
		return object, s.record(stored.GetResourceVersion(), object, nil)
	}
	return after, s.record(after.GetResourceVersion(), object, after)
}

func (s *store) record(resourceVersion string, before, after *unstructured.Unstructured) error {
	revision, err := strconv.Atoi(resourceVersion)
	if err != nil {
		return err
	}
	s.changes = append(s.changes, change{revision: revision, before: before, after: after})
	if after == nil {
		delete(s.latest, before.GetUID())
	} else {
		s.latest[after.GetUID()] = after
	}
	close(s.changed)
	s.changed = make(chan struct{})
	return s.updateCRDs(before, after)
}

func compareNames(a, b *unstructured.Unstructured) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

func newObject(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

// withVersion returns a shallow copy with another apiVersion, as a CRD with no conversion webhook would.
func withVersion(object *unstructured.Unstructured, version schema.GroupVersion) *unstructured.Unstructured {
	converted := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	converted.SetAPIVersion(version.String())
	return converted
}

func inStorageVersion(object *unstructured.Unstructured) *unstructured.Unstructured {
	return withVersion(
		object.DeepCopy(),
		schema.GroupVersion{Group: object.GroupVersionKind().Group, Version: storageVersion},
	)
}
