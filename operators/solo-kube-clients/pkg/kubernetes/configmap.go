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

// ConfigMap has the fields of a corev1.ConfigMap.
type ConfigMap struct{ external.ConfigMap }

func init() {
	kind.Register[ConfigMap, corev1.ConfigMap](corev1.SchemeGroupVersion.WithResource("configmaps"), kind.Namespaced)
}

type (
	// ConfigMapList is a list of ConfigMaps.
	ConfigMapList = typed.List[*ConfigMap]
	// ConfigMapClient reads, writes and watches ConfigMaps.
	ConfigMapClient = typed.Client[*ConfigMap]
	// ConfigMapWatcher watches ConfigMaps.
	ConfigMapWatcher = typed.Watcher[*ConfigMap]
	// ConfigMapReconciler makes ConfigMaps match a list.
	ConfigMapReconciler = typed.Reconciler[*ConfigMap]
	// TransitionConfigMapFunc decides whether a ConfigMap that exists is written.
	TransitionConfigMapFunc = typed.TransitionFunc[*ConfigMap]
)

// CloneableConfigMap describes the type that ConfigMap embeds.
type CloneableConfigMap interface {
	resources.Resource
	Clone() *external.ConfigMap
}

// ConfigMapGVK is solo-kit's name for the kind, not the API server's.
var ConfigMapGVK = soloKind("ConfigMap")

// NewConfigMap returns a ConfigMap with only a name. The namespace "" becomes "default".
func NewConfigMap(namespace, name string) *ConfigMap { return named(&ConfigMap{}, namespace, name) }

// NewConfigMapHashableResource returns an empty ConfigMap.
func NewConfigMapHashableResource() resources.HashableResource { return &ConfigMap{} }

// Clone returns a deep copy.
func (r *ConfigMap) Clone() resources.Resource { return &ConfigMap{*r.ConfigMap.Clone()} }

// GroupVersionKind returns ConfigMapGVK.
func (r *ConfigMap) GroupVersionKind() schema.GroupVersionKind { return ConfigMapGVK }

// Hash is typed.Hash.
func (r *ConfigMap) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *ConfigMap) MustHash() uint64 { return mustHash(r) }

// NewConfigMapClient returns a client on the factory's back end.
func NewConfigMapClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (ConfigMapClient, error) {
	return NewConfigMapClientWithToken(ctx, rcFactory, "")
}

// NewConfigMapClientWithToken returns a client whose only credential is the token, unless that is "".
func NewConfigMapClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (ConfigMapClient, error) {
	return newClient(ctx, rcFactory, &ConfigMap{}, token, NewConfigMapClientWithBase)
}

// NewConfigMapClientWithBase gives types to a base client.
func NewConfigMapClientWithBase(rc clients.ResourceClient) ConfigMapClient {
	return typed.NewClientWithBase[*ConfigMap](rc)
}

// NewConfigMapReconciler returns a reconciler. The status setter may be nil.
func NewConfigMapReconciler(client ConfigMapClient, _ resources.StatusSetter) ConfigMapReconciler {
	return typed.NewReconciler(client)
}
