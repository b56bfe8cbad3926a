// Package clients holds the options of every call, and the untyped client beneath the typed ones.
package clients

import (
	"cmp"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// DefaultNamespace takes the place of "" in the name of a namespaced object. To List and Watch, "" means all.
const DefaultNamespace = "default"

// DefaultNamespaceIfEmpty returns DefaultNamespace for "".
func DefaultNamespaceIfEmpty(namespace string) string { return cmp.Or(namespace, DefaultNamespace) }

// ResourceWatcher is the Watch of a ResourceClient.
type ResourceWatcher interface {
	Watch(namespace string, opts WatchOpts) (<-chan resources.ResourceList, <-chan error, error)
}

// ResourceClient stores objects of one kind. Factories make them; a program may wrap one, or write its own.
// typed.Client describes the methods. For a cluster-scoped kind, the namespace is ignored.
type ResourceClient interface {
	// Kind returns the name of the objects' Go type.
	Kind() string
	// NewResource returns an empty object.
	NewResource() resources.Resource
	Register() error
	Read(namespace, name string, opts ReadOpts) (resources.Resource, error)
	Write(resource resources.Resource, opts WriteOpts) (resources.Resource, error)
	Delete(namespace, name string, opts DeleteOpts) error
	List(namespace string, opts ListOpts) (resources.ResourceList, error)
	ResourceWatcher
}
