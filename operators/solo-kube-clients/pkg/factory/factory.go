// Package factory chooses where a client's objects are stored: in a cluster, in memory or in files.
package factory

import (
	"cmp"
	"context"
	"errors"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/file"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// ResourceClientFactory makes base clients. One factory serves any number of kinds.
type ResourceClientFactory interface {
	NewResourceClient(ctx context.Context, params NewResourceClientParams) (clients.ResourceClient, error)
}

// NewResourceClientParams describes the client to make.
type NewResourceClientParams struct {
	// ResourceType is any object of the kind, such as &kubernetes.Pod{}.
	ResourceType resources.Resource
	// Token is a bearer token, with or without "Bearer ", to use in place of the factory's credentials.
	// Memory and files have none, and ignore it.
	Token string
}

// WithToken returns a factory whose clients have that Token.
func WithToken(f ResourceClientFactory, token string) ResourceClientFactory {
	return withToken{f, token}
}

type withToken struct {
	factory ResourceClientFactory
	token   string
}

func (f withToken) NewResourceClient(
	ctx context.Context, params NewResourceClientParams,
) (clients.ResourceClient, error) {
	params.Token = cmp.Or(params.Token, f.token)
	return f.factory.NewResourceClient(ctx, params)
}

// MemoryResourceClientFactory keeps objects in a cache.
type MemoryResourceClientFactory struct {
	Cache memory.InMemoryResourceCache
}

// NewResourceClient implements ResourceClientFactory.
func (f *MemoryResourceClientFactory) NewResourceClient(
	_ context.Context, params NewResourceClientParams,
) (clients.ResourceClient, error) {
	if f.Cache == nil {
		return nil, errors.New("MemoryResourceClientFactory needs a Cache")
	}
	if _, err := kind.Of(params.ResourceType); err != nil {
		return nil, err
	}
	return memory.NewResourceClient(f.Cache, params.ResourceType), nil
}

// FileResourceClientFactory keeps each object in RootDir/NAMESPACE/NAME.yaml, or RootDir/NAME.yaml if it is
// cluster-scoped. It reads .yml too. Only one process should write to a root.
type FileResourceClientFactory struct {
	RootDir string
}

// NewResourceClient implements ResourceClientFactory.
func (f *FileResourceClientFactory) NewResourceClient(
	_ context.Context, params NewResourceClientParams,
) (clients.ResourceClient, error) {
	if f.RootDir == "" {
		return nil, errors.New("FileResourceClientFactory needs a RootDir")
	}
	k, err := kind.Of(params.ResourceType)
	if err != nil {
		return nil, err
	}
	backend, err := file.New(k, f.RootDir)
	if err != nil {
		return nil, err
	}
	return base.New(k, backend), nil
}
