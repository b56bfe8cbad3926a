package kube

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

type backend struct {
	api
	cluster *Cluster
	live    bool
	leases  leases
	// hasStatusSubresource is set once a write has shown that, so that a change of status alone takes one write.
	hasStatusSubresource atomic.Bool
}

func (b *backend) Get(ctx context.Context, key store.Key) (metav1.Object, error) {
	o, err := b.object(ctx, b.at(key, b.client.Get()))
	if apierrors.IsNotFound(err) {
		return nil, key.NotExist()
	}
	return o, errors.Wrapf(err, "reading %s", key)
}

// List asks the server whenever the cache is not fit to answer, so it is never stale and never fails for want of a
// watch.
func (b *backend) List(ctx context.Context, namespace string, selector labels.Selector) (store.Set, error) {
	if !b.live && b.leases.lifetime.Err() == nil {
		if set, ok := b.cached(ctx, namespace); ok {
			return set, nil
		}
	}
	listed, err := b.list(ctx, namespace, selector)
	return listed.set, err
}

func (b *backend) cached(ctx context.Context, namespace string) (store.Set, bool) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	set, current, err := b.cluster.acquire(ctx, b.api, namespace).read(ctx)
	if err != nil || ctx.Err() != nil {
		return set, false
	}
	b.leases.renew(namespace, func(lease context.Context) { b.cluster.acquire(lease, b.api, namespace) })
	return set, current
}

func (b *backend) Follow(ctx context.Context, namespace string, _ time.Duration) (*store.Feed, error) {
	i := b.cluster.acquire(ctx, b.api, namespace)
	_, _, err := i.read(ctx)
	return &i.feed, err
}
