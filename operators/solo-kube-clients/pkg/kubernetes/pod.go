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

// Pod has the fields of a corev1.Pod.
type Pod struct{ external.Pod }

func init() {
	kind.Register[Pod, corev1.Pod](corev1.SchemeGroupVersion.WithResource("pods"), kind.Namespaced)
}

type (
	// PodList is a list of Pods.
	PodList = typed.List[*Pod]
	// PodClient reads, writes and watches Pods.
	PodClient = typed.Client[*Pod]
	// PodWatcher watches Pods.
	PodWatcher = typed.Watcher[*Pod]
	// PodReconciler makes Pods match a list.
	PodReconciler = typed.Reconciler[*Pod]
	// TransitionPodFunc decides whether a Pod that exists is written.
	TransitionPodFunc = typed.TransitionFunc[*Pod]
)

// CloneablePod describes the type that Pod embeds.
type CloneablePod interface {
	resources.Resource
	Clone() *external.Pod
}

// PodGVK is solo-kit's name for the kind, not the API server's.
var PodGVK = soloKind("Pod")

// NewPod returns a Pod with only a name. The namespace "" becomes "default".
func NewPod(namespace, name string) *Pod { return named(&Pod{}, namespace, name) }

// NewPodHashableResource returns an empty Pod.
func NewPodHashableResource() resources.HashableResource { return &Pod{} }

// Clone returns a deep copy.
func (r *Pod) Clone() resources.Resource { return &Pod{*r.Pod.Clone()} }

// GroupVersionKind returns PodGVK.
func (r *Pod) GroupVersionKind() schema.GroupVersionKind { return PodGVK }

// Hash is typed.Hash.
func (r *Pod) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *Pod) MustHash() uint64 { return mustHash(r) }

// NewPodClient returns a client on the factory's back end.
func NewPodClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (PodClient, error) {
	return NewPodClientWithToken(ctx, rcFactory, "")
}

// NewPodClientWithToken returns a client whose only credential is the token, unless that is "".
func NewPodClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (PodClient, error) {
	return newClient(ctx, rcFactory, &Pod{}, token, NewPodClientWithBase)
}

// NewPodClientWithBase gives types to a base client.
func NewPodClientWithBase(rc clients.ResourceClient) PodClient {
	return typed.NewClientWithBase[*Pod](rc)
}

// NewPodReconciler returns a reconciler. The status setter may be nil.
func NewPodReconciler(client PodClient, _ resources.StatusSetter) PodReconciler {
	return typed.NewReconciler(client)
}
