package kubernetes

import (
	"context"
	"hash"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

// Deployment has the fields of a appsv1.Deployment.
type Deployment struct{ external.Deployment }

func init() {
	kind.Register[Deployment, appsv1.Deployment](appsv1.SchemeGroupVersion.WithResource("deployments"), kind.Namespaced)
}

type (
	// DeploymentList is a list of Deployments.
	DeploymentList = typed.List[*Deployment]
	// DeploymentClient reads, writes and watches Deployments.
	DeploymentClient = typed.Client[*Deployment]
	// DeploymentWatcher watches Deployments.
	DeploymentWatcher = typed.Watcher[*Deployment]
	// DeploymentReconciler makes Deployments match a list.
	DeploymentReconciler = typed.Reconciler[*Deployment]
	// TransitionDeploymentFunc decides whether a Deployment that exists is written.
	TransitionDeploymentFunc = typed.TransitionFunc[*Deployment]
)

// CloneableDeployment describes the type that Deployment embeds.
type CloneableDeployment interface {
	resources.Resource
	Clone() *external.Deployment
}

// DeploymentGVK is solo-kit's name for the kind, not the API server's.
var DeploymentGVK = soloKind("Deployment")

// NewDeployment returns a Deployment with only a name. The namespace "" becomes "default".
func NewDeployment(namespace, name string) *Deployment { return named(&Deployment{}, namespace, name) }

// NewDeploymentHashableResource returns an empty Deployment.
func NewDeploymentHashableResource() resources.HashableResource { return &Deployment{} }

// Clone returns a deep copy.
func (r *Deployment) Clone() resources.Resource { return &Deployment{*r.Deployment.Clone()} }

// GroupVersionKind returns DeploymentGVK.
func (r *Deployment) GroupVersionKind() schema.GroupVersionKind { return DeploymentGVK }

// Hash is typed.Hash.
func (r *Deployment) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *Deployment) MustHash() uint64 { return mustHash(r) }

// NewDeploymentClient returns a client on the factory's back end.
func NewDeploymentClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (DeploymentClient, error) {
	return NewDeploymentClientWithToken(ctx, rcFactory, "")
}

// NewDeploymentClientWithToken returns a client whose only credential is the token, unless that is "".
func NewDeploymentClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (DeploymentClient, error) {
	return newClient(ctx, rcFactory, &Deployment{}, token, NewDeploymentClientWithBase)
}

// NewDeploymentClientWithBase gives types to a base client.
func NewDeploymentClientWithBase(rc clients.ResourceClient) DeploymentClient {
	return typed.NewClientWithBase[*Deployment](rc)
}

// NewDeploymentReconciler returns a reconciler. The status setter may be nil.
func NewDeploymentReconciler(client DeploymentClient, _ resources.StatusSetter) DeploymentReconciler {
	return typed.NewReconciler(client)
}
