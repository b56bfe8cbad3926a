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

// Service has the fields of a corev1.Service.
type Service struct{ external.Service }

func init() {
	kind.Register[Service, corev1.Service](corev1.SchemeGroupVersion.WithResource("services"), kind.Namespaced)
}

type (
	// ServiceList is a list of Services.
	ServiceList = typed.List[*Service]
	// ServiceClient reads, writes and watches Services.
	ServiceClient = typed.Client[*Service]
	// ServiceWatcher watches Services.
	ServiceWatcher = typed.Watcher[*Service]
	// ServiceReconciler makes Services match a list.
	ServiceReconciler = typed.Reconciler[*Service]
	// TransitionServiceFunc decides whether a Service that exists is written.
	TransitionServiceFunc = typed.TransitionFunc[*Service]
)

// CloneableService describes the type that Service embeds.
type CloneableService interface {
	resources.Resource
	Clone() *external.Service
}

// ServiceGVK is solo-kit's name for the kind, not the API server's.
var ServiceGVK = soloKind("Service")

// NewService returns a Service with only a name. The namespace "" becomes "default".
func NewService(namespace, name string) *Service { return named(&Service{}, namespace, name) }

// NewServiceHashableResource returns an empty Service.
func NewServiceHashableResource() resources.HashableResource { return &Service{} }

// Clone returns a deep copy.
func (r *Service) Clone() resources.Resource { return &Service{*r.Service.Clone()} }

// GroupVersionKind returns ServiceGVK.
func (r *Service) GroupVersionKind() schema.GroupVersionKind { return ServiceGVK }

// Hash is typed.Hash.
func (r *Service) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *Service) MustHash() uint64 { return mustHash(r) }

// NewServiceClient returns a client on the factory's back end.
func NewServiceClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (ServiceClient, error) {
	return NewServiceClientWithToken(ctx, rcFactory, "")
}

// NewServiceClientWithToken returns a client whose only credential is the token, unless that is "".
func NewServiceClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (ServiceClient, error) {
	return newClient(ctx, rcFactory, &Service{}, token, NewServiceClientWithBase)
}

// NewServiceClientWithBase gives types to a base client.
func NewServiceClientWithBase(rc clients.ResourceClient) ServiceClient {
	return typed.NewClientWithBase[*Service](rc)
}

// NewServiceReconciler returns a reconciler. The status setter may be nil.
func NewServiceReconciler(client ServiceClient, _ resources.StatusSetter) ServiceReconciler {
	return typed.NewReconciler(client)
}
