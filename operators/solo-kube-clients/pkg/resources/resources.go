// Package resources describes objects whose kind is not known at compile time.
package resources

import (
	"fmt"
	"hash"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
)

// Resource is an object of any kind.
type Resource interface {
	// GetMetadata returns a copy; edits need SetMetadata.
	GetMetadata() *core.Metadata
	// SetMetadata leaves alone what core.Metadata lacks, such as finalizers and the UID.
	SetMetadata(meta *core.Metadata)
	Equal(that any) bool
}

// CloneableResource makes deep copies of itself.
type CloneableResource interface {
	Resource
	Clone() Resource
}

// HashableResource hashes its content.
type HashableResource interface {
	Resource
	Hash(hasher hash.Hash64) (uint64, error)
	MustHash() uint64
}

// VersionedResource knows the name that solo-kit gives its kind.
type VersionedResource interface {
	Resource
	GroupVersionKind() schema.GroupVersionKind
}

// InputResource is only there to spell StatusSetter.
type InputResource interface{ Resource }

// StatusSetter is what the reconcilers' constructors take. They never call it, so nil will do.
type StatusSetter interface {
	SetStatus(resource InputResource, status *core.Status)
}

// Clone returns a deep copy. It panics unless the resource is a CloneableResource, as all from this library are.
func Clone(resource Resource) Resource { return resource.(CloneableResource).Clone() }

// Kind returns the name of the resource's Go type, such as "*kubernetes.Pod".
func Kind(resource Resource) string { return fmt.Sprintf("%T", resource) }

// UpdateMetadata edits a resource's metadata in place.
func UpdateMetadata(resource Resource, update func(meta *core.Metadata)) {
	meta := resource.GetMetadata()
	update(meta)
	resource.SetMetadata(meta)
}

// ValidateName refuses a name that is not a DNS-1123 subdomain.
func ValidateName(name string) error {
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return fmt.Errorf("invalid name %q: %s", name, strings.Join(problems, "; "))
	}
	return nil
}

// ResourceList is a list of objects of any kinds.
type ResourceList []Resource

// Find returns the first object with that namespace and name, or a not-exist error.
func (list ResourceList) Find(namespace, name string) (Resource, error) {
	ref := &core.ResourceRef{Namespace: namespace, Name: name}
	if i := slices.IndexFunc(list, func(r Resource) bool { return r.GetMetadata().Match(ref) }); i >= 0 {
		return list[i], nil
	}
	return nil, errors.NewNotExistErr(namespace, name)
}

// Names returns each object's name.
func (list ResourceList) Names() (names []string) {
	list.Each(func(r Resource) { names = append(names, r.GetMetadata().GetName()) })
	return names
}

// Each calls f with each object.
func (list ResourceList) Each(f func(resource Resource)) {
	for _, r := range list {
		f(r)
	}
}
