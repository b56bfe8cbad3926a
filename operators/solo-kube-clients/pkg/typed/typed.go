// Package typed is the generic client, list and reconciler. T is a pointer to any struct that embeds metav1.ObjectMeta
// and is named as its kind: *corev1.Secret, or a custom resource's type. It needs no scheme and no methods.
// Package kubernetes names the instances for seven kinds.
package typed

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Writer is what clients of both scopes have in common.
type Writer[T metav1.Object] interface {
	BaseClient() clients.ResourceClient
	// Register does nothing on this library's back ends.
	Register() error
	// Write creates an object, or with OverwriteExisting replaces the whole of one whose resourceVersion is the same.
	// It stores a changed status, keeps fields that T lacks, and does not recreate an object that was deleted after it
	// was read. It returns what was stored, and does not change its argument.
	Write(resource T, opts clients.WriteOpts) (T, error)
}

// Client is the client of a namespaced kind. It is safe for concurrent use, and all that it returns is a copy.
type Client[T metav1.Object] interface {
	Writer[T]
	// Read is never cached.
	Read(namespace, name string, opts clients.ReadOpts) (T, error)
	Delete(namespace, name string, opts clients.DeleteOpts) error
	// List returns a sorted list, which shows every earlier write by this factory's clients. The namespace "" means all.
	List(namespace string, opts clients.ListOpts) (List[T], error)
	Watcher[T]
}

// Watcher watches a namespaced kind.
type Watcher[T metav1.Object] interface {
	// Watch sends a sorted list at once, and after each change. It fails if it cannot get the first. Later failures go
	// to the error channel, which need not be read, while it tries again. Both channels close when opts.Ctx ends.
	Watch(namespace string, opts clients.WatchOpts) (<-chan List[T], <-chan error, error)
}

// ClusterClient is a Client for a cluster-scoped kind.
type ClusterClient[T metav1.Object] interface {
	Writer[T]
	Read(name string, opts clients.ReadOpts) (T, error)
	Delete(name string, opts clients.DeleteOpts) error
	List(opts clients.ListOpts) (List[T], error)
	ClusterWatcher[T]
}

// ClusterWatcher is a Watcher for a cluster-scoped kind.
type ClusterWatcher[T metav1.Object] interface {
	Watch(opts clients.WatchOpts) (<-chan List[T], <-chan error, error)
}

// NewClient returns the client of a namespaced kind.
func NewClient[T metav1.Object](
	ctx context.Context, f factory.ResourceClientFactory, resource schema.GroupVersionResource,
) (Client[T], error) {
	rc, err := newBase[T](ctx, f, resource, kind.Namespaced)
	if err != nil {
		return nil, err
	}
	return NewClientWithBase[T](rc), nil
}

// NewClusterClient returns the client of a cluster-scoped kind.
func NewClusterClient[T metav1.Object](
	ctx context.Context, f factory.ResourceClientFactory, resource schema.GroupVersionResource,
) (ClusterClient[T], error) {
	rc, err := newBase[T](ctx, f, resource, kind.Cluster)
	if err != nil {
		return nil, err
	}
	return NewClusterClientWithBase[T](rc), nil
}

// NewClientWithBase gives types to a base client. If that is for another kind, each call fails.
func NewClientWithBase[T metav1.Object](rc clients.ResourceClient) Client[T] { return newClient[T](rc) }

// NewClusterClientWithBase is NewClientWithBase for a cluster-scoped kind.
func NewClusterClientWithBase[T metav1.Object](rc clients.ResourceClient) ClusterClient[T] {
	return clusterClient[T]{newClient[T](rc)}
}

func newBase[T metav1.Object](
	ctx context.Context, f factory.ResourceClientFactory, resource schema.GroupVersionResource, scope kind.Scope,
) (clients.ResourceClient, error) {
	k, err := kind.New[T](resource, scope)
	if err != nil {
		return nil, err
	}
	rc, err := f.NewResourceClient(ctx, factory.NewResourceClientParams{ResourceType: k.Wrap(k.Empty())})
	if err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", resource.GroupResource(), err)
	}
	return rc, nil
}
