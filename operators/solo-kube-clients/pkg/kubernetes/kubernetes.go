// Package kubernetes has clients, lists and reconcilers for ConfigMap, CustomResourceDefinition, Deployment, Job,
// KubeNamespace, Pod and Service, under the names that solo-kit gives them. Package typed does the work, describes
// the methods, and serves any other kind.
package kubernetes

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

func soloKind(name string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "kubernetes.solo.io", Version: "kubernetes", Kind: name}
}

func named[T resources.Resource](r T, namespace, name string) T {
	r.SetMetadata(&core.Metadata{Namespace: namespace, Name: name})
	return r
}

func mustHash(r resources.HashableResource) uint64 {
	sum, err := r.Hash(nil)
	if err != nil {
		panic(err)
	}
	return sum
}

func newClient[C any](
	ctx context.Context, f factory.ResourceClientFactory, sample resources.Resource, token string,
	withBase func(clients.ResourceClient) C,
) (none C, _ error) {
	rc, err := f.NewResourceClient(ctx, factory.NewResourceClientParams{ResourceType: sample, Token: token})
	if err != nil {
		return none, fmt.Errorf("making a client for %T: %w", sample, err)
	}
	return withBase(rc), nil
}
