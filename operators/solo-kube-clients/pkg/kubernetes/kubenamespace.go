package kubernetes

import (
	"context"
	"hash"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

// KubeNamespace has the fields of a corev1.Namespace.
type KubeNamespace struct{ external.KubeNamespace }

func init() {
	kind.Register[KubeNamespace, corev1.Namespace](corev1.SchemeGroupVersion.WithResource("namespaces"), kind.Cluster)
}

type (
	// KubeNamespaceList is a list of KubeNamespaces.
	KubeNamespaceList = typed.List[*KubeNamespace]
	// KubeNamespaceClient reads, writes and watches KubeNamespaces.
	KubeNamespaceClient = typed.ClusterClient[*KubeNamespace]
	// KubeNamespaceWatcher watches KubeNamespaces.
	KubeNamespaceWatcher = typed.ClusterWatcher[*KubeNamespace]
	// KubeNamespaceReconciler makes KubeNamespaces match a list.
	KubeNamespaceReconciler = typed.Reconciler[*KubeNamespace]
	// TransitionKubeNamespaceFunc decides whether a KubeNamespace that exists is written.
	TransitionKubeNamespaceFunc = typed.TransitionFunc[*KubeNamespace]
)

// CloneableKubeNamespace describes the type that KubeNamespace embeds.
type CloneableKubeNamespace interface {
	resources.Resource
	Clone() *external.KubeNamespace
}

// KubeNamespaceGVK is solo-kit's name for the kind, not the API server's.
var KubeNamespaceGVK = soloKind("KubeNamespace")

// NewKubeNamespace returns a KubeNamespace with only a name. The namespace is ignored.
func NewKubeNamespace(namespace, name string) *KubeNamespace {
	return named(&KubeNamespace{}, namespace, name)
}

// NewKubeNamespaceHashableResource returns an empty KubeNamespace.
func NewKubeNamespaceHashableResource() resources.HashableResource { return &KubeNamespace{} }

// Clone returns a deep copy.
func (r *KubeNamespace) Clone() resources.Resource { return &KubeNamespace{*r.KubeNamespace.Clone()} }

// GroupVersionKind returns KubeNamespaceGVK.
func (r *KubeNamespace) GroupVersionKind() schema.GroupVersionKind { return KubeNamespaceGVK }

// Hash is typed.Hash.
func (r *KubeNamespace) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *KubeNamespace) MustHash() uint64 { return mustHash(r) }

// NewKubeNamespaceClient returns a client on the factory's back end.
func NewKubeNamespaceClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (KubeNamespaceClient, error) {
	return NewKubeNamespaceClientWithToken(ctx, rcFactory, "")
}

// NewKubeNamespaceClientWithToken returns a client whose only credential is the token, unless that is "".
func NewKubeNamespaceClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (KubeNamespaceClient, error) {
	return newClient(ctx, rcFactory, &KubeNamespace{}, token, NewKubeNamespaceClientWithBase)
}

// NewKubeNamespaceClientWithBase gives types to a base client.
func NewKubeNamespaceClientWithBase(rc clients.ResourceClient) KubeNamespaceClient {
	return typed.NewClusterClientWithBase[*KubeNamespace](rc)
}

// NewKubeNamespaceReconciler returns a reconciler. The status setter may be nil.
func NewKubeNamespaceReconciler(client KubeNamespaceClient, _ resources.StatusSetter) KubeNamespaceReconciler {
	return typed.NewReconciler(client)
}
