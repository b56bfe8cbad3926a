package kubernetes

import (
	"context"
	"hash"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

// CustomResourceDefinition has the fields of a apiextensionsv1.CustomResourceDefinition.
type CustomResourceDefinition struct {
	external.CustomResourceDefinition
}

func init() {
	kind.Register[CustomResourceDefinition, apiextensionsv1.CustomResourceDefinition](
		apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), kind.Cluster)
}

type (
	// CustomResourceDefinitionList is a list of CustomResourceDefinitions.
	CustomResourceDefinitionList = typed.List[*CustomResourceDefinition]
	// CustomResourceDefinitionClient reads, writes and watches CustomResourceDefinitions.
	CustomResourceDefinitionClient = typed.ClusterClient[*CustomResourceDefinition]
	// CustomResourceDefinitionWatcher watches CustomResourceDefinitions.
	CustomResourceDefinitionWatcher = typed.ClusterWatcher[*CustomResourceDefinition]
	// CustomResourceDefinitionReconciler makes CustomResourceDefinitions match a list.
	CustomResourceDefinitionReconciler = typed.Reconciler[*CustomResourceDefinition]
	// TransitionCustomResourceDefinitionFunc decides whether a CustomResourceDefinition that exists is written.
	TransitionCustomResourceDefinitionFunc = typed.TransitionFunc[*CustomResourceDefinition]
)

// CloneableCustomResourceDefinition describes the type that CustomResourceDefinition embeds.
type CloneableCustomResourceDefinition interface {
	resources.Resource
	Clone() *external.CustomResourceDefinition
}

// CustomResourceDefinitionGVK is solo-kit's name for the kind, not the API server's.
var CustomResourceDefinitionGVK = soloKind("CustomResourceDefinition")

// NewCustomResourceDefinition returns a CustomResourceDefinition with only a name. The namespace is ignored.
func NewCustomResourceDefinition(namespace, name string) *CustomResourceDefinition {
	return named(&CustomResourceDefinition{}, namespace, name)
}

// NewCustomResourceDefinitionHashableResource returns an empty CustomResourceDefinition.
func NewCustomResourceDefinitionHashableResource() resources.HashableResource {
	return &CustomResourceDefinition{}
}

// Clone returns a deep copy.
func (r *CustomResourceDefinition) Clone() resources.Resource {
	return &CustomResourceDefinition{*r.CustomResourceDefinition.Clone()}
}

// GroupVersionKind returns CustomResourceDefinitionGVK.
func (r *CustomResourceDefinition) GroupVersionKind() schema.GroupVersionKind {
	return CustomResourceDefinitionGVK
}

// Hash is typed.Hash.
func (r *CustomResourceDefinition) Hash(hasher hash.Hash64) (uint64, error) {
	return typed.Hash(r, hasher)
}

// MustHash is Hash with a new hasher.
func (r *CustomResourceDefinition) MustHash() uint64 { return mustHash(r) }

// NewCustomResourceDefinitionClient returns a client on the factory's back end.
func NewCustomResourceDefinitionClient(
	ctx context.Context, rcFactory factory.ResourceClientFactory,
) (CustomResourceDefinitionClient, error) {
	return NewCustomResourceDefinitionClientWithToken(ctx, rcFactory, "")
}

// NewCustomResourceDefinitionClientWithToken returns a client whose only credential is the token, unless that is "".
func NewCustomResourceDefinitionClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (CustomResourceDefinitionClient, error) {
	return newClient(ctx, rcFactory, &CustomResourceDefinition{}, token, NewCustomResourceDefinitionClientWithBase)
}

// NewCustomResourceDefinitionClientWithBase gives types to a base client.
func NewCustomResourceDefinitionClientWithBase(rc clients.ResourceClient) CustomResourceDefinitionClient {
	return typed.NewClusterClientWithBase[*CustomResourceDefinition](rc)
}

// NewCustomResourceDefinitionReconciler returns a reconciler. The status setter may be nil.
func NewCustomResourceDefinitionReconciler(
	client CustomResourceDefinitionClient, _ resources.StatusSetter,
) CustomResourceDefinitionReconciler {
	return typed.NewReconciler(client)
}
