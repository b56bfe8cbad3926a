package kube

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Cluster is one identity's connection and informers. Identities share none, since each may read different things.
type Cluster struct {
	config *rest.Config
	client *http.Client
	// program is the field manager that the server derives for a plain write.
	program string

	mu        sync.Mutex
	informers map[scope]*informer
}

type scope struct {
	kind      kind.ID
	namespace string
}

// NewCluster copies the config, and makes no request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	switch {
	case config.QPS == 0:
		// The server has its own fairness, and client-go's default of 5 a second would stall a reconcile.
		config.QPS = -1
	case config.QPS > 0 && config.RateLimiter == nil:
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, cmp.Or(config.Burst, rest.DefaultBurst))
	}
	client, err := rest.HTTPClientFor(config)
	program, _, _ := strings.Cut(config.UserAgent, "/")
	return &Cluster{config: config, client: client, program: program, informers: map[scope]*informer{}}, err
}

// Backend returns a kind's back end. The informers that its lists start end with lifetime at the latest.
// With live set, lists start none.
func (c *Cluster) Backend(lifetime context.Context, k *kind.Kind, live bool) (store.Backend, error) {
	a, err := newAPI(k, c.config, c.client)
	return &backend{api: a, cluster: c, live: live, leases: leases{lifetime: lifetime}}, err
}

// acquire returns an informer that covers the namespace. It runs until the ctx of each of its users has ended.
func (c *Cluster) acquire(ctx context.Context, a api, namespace string) *informer {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.informers[scope{a.kind.ID, namespace}]
	// One for all namespaces will do once it has filled. Until then, it may turn out to be forbidden.
	if wide := c.informers[scope{a.kind.ID, ""}]; i == nil && wide != nil && wide.filled() {
		i = wide
	}
	if i == nil {
		i = startInformer(a, namespace)
		c.informers[scope{a.kind.ID, namespace}] = i
	}
	i.users++
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		i.users--
		if i.users == 0 {
			i.stop()
			delete(c.informers, scope{a.kind.ID, i.namespace})
		}
	})
	return i
}

// expect tells the informers of a write. One that starts later needs no telling, since its first list is consistent.
func (c *Cluster) expect(k *kind.Kind, o metav1.Object, deleted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, namespace := range []string{o.GetNamespace(), ""} {
		if i := c.informers[scope{k.ID, namespace}]; i != nil {
			i.expect(write{key: store.KeyOf(o), uid: o.GetUID(), version: o.GetResourceVersion(), deleted: deleted})
		}
	}
}
