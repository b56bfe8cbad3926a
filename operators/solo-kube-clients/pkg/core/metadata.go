// Package core holds solo-kit's view of an object's metadata.
package core

import "google.golang.org/protobuf/types/known/wrapperspb"

// Metadata is the part of ObjectMeta that GetMetadata and SetMetadata carry. Its getters accept nil.
type Metadata struct {
	Name            string
	Namespace       string
	ResourceVersion string
	Labels          map[string]string
	Annotations     map[string]string
	Generation      int64
	OwnerReferences []*Metadata_OwnerReference
}

// Metadata_OwnerReference names an owner.
//
//nolint:revive // Ported programs use these spellings.
type Metadata_OwnerReference struct {
	ApiVersion         string
	Kind               string
	Name               string
	Uid                string
	Controller         *wrapperspb.BoolValue
	BlockOwnerDeletion *wrapperspb.BoolValue
}

// Status is only there to spell resources.StatusSetter. Kubernetes kinds have a status of their own.
type Status struct{}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// GetName returns Name.
func (m *Metadata) GetName() string { return orZero(m).Name }

// GetNamespace returns Namespace.
func (m *Metadata) GetNamespace() string { return orZero(m).Namespace }

// GetResourceVersion returns ResourceVersion.
func (m *Metadata) GetResourceVersion() string { return orZero(m).ResourceVersion }

// GetLabels returns Labels.
func (m *Metadata) GetLabels() map[string]string { return orZero(m).Labels }

// GetAnnotations returns Annotations.
func (m *Metadata) GetAnnotations() map[string]string { return orZero(m).Annotations }

// GetGeneration returns Generation.
func (m *Metadata) GetGeneration() int64 { return orZero(m).Generation }

// GetOwnerReferences returns OwnerReferences.
func (m *Metadata) GetOwnerReferences() []*Metadata_OwnerReference { return orZero(m).OwnerReferences }

// Ref returns the namespace and name.
func (m *Metadata) Ref() *ResourceRef {
	return &ResourceRef{Namespace: m.GetNamespace(), Name: m.GetName()}
}

// Match reports whether ref names this object.
func (m *Metadata) Match(ref *ResourceRef) bool { return *m.Ref() == orZero(ref) }

// Less orders by namespace, then name.
func (m *Metadata) Less(other *Metadata) bool {
	a, b := m.Ref(), other.Ref()
	return a.Namespace < b.Namespace || a.Namespace == b.Namespace && a.Name < b.Name
}

// ResourceRef names an object. Its getters accept nil.
type ResourceRef struct {
	Name      string
	Namespace string
}

// GetName returns Name.
func (r *ResourceRef) GetName() string { return orZero(r).Name }

// GetNamespace returns Namespace.
func (r *ResourceRef) GetNamespace() string { return orZero(r).Namespace }

// Strings returns the namespace and the name.
func (r ResourceRef) Strings() (namespace, name string) { return r.Namespace, r.Name }

// Key returns "NAMESPACE.NAME".
func (r ResourceRef) Key() string { return r.Namespace + "." + r.Name }
