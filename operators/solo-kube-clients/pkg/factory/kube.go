package factory

import (
	"context"
	"errors"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kube"
)

// KubeResourceClientFactory keeps objects in a cluster. Its clients share one informer for each kind and namespace,
// which starts with the first List or Watch. A client with a token shares nothing.
type KubeResourceClientFactory struct {
	// Cfg is copied, never changed. A QPS of 0 means no client-side limit.
	Cfg *rest.Config
	// LiveLists makes each List a request, and starts no informer for it. That suits a program that lists once.
	LiveLists bool

	once   sync.Once
	shared *kube.Cluster
	err    error
}

// NewResourceClient implements ResourceClientFactory, and makes no request. An informer that the client's lists have
// started stops when ctx ends, or 15 minutes after the last of them, unless a watch needs it.
func (f *KubeResourceClientFactory) NewResourceClient(
	ctx context.Context, params NewResourceClientParams,
) (clients.ResourceClient, error) {
	if f.Cfg == nil {
		return nil, errors.New("KubeResourceClientFactory needs a Cfg")
	}
	k, err := kind.Of(params.ResourceType)
	if err != nil {
		return nil, err
	}
	cluster, err := f.cluster(params.Token)
	if err != nil {
		return nil, err
	}
	backend, err := cluster.Backend(ctx, k, f.LiveLists)
	if err != nil {
		return nil, err
	}
	return base.New(k, backend), nil
}

func (f *KubeResourceClientFactory) cluster(token string) (*kube.Cluster, error) {
	if token == "" {
		f.once.Do(func() { f.shared, f.err = kube.NewCluster(f.Cfg) })
		return f.shared, f.err
	}
	// A certificate, a plugin or a wrapped transport would otherwise speak for the token's holder.
	config := rest.AnonymousClientConfig(f.Cfg)
	if config.BearerToken = strings.TrimPrefix(token, "Bearer "); config.BearerToken == "" {
		return nil, errors.New(`the token has nothing after "Bearer "`)
	}
	return kube.NewCluster(config)
}
