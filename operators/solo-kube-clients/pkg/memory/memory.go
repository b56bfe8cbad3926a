// Package memory is the back end that keeps objects in the process, chiefly for tests.
package memory

import (
	"sync"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/local"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// InMemoryResourceCache holds objects of any kinds. Clients with the same cache see each other's.
type InMemoryResourceCache interface{ table(id kind.ID) *table }

type cache struct{ tables sync.Map }

// NewInMemoryResourceCache returns an empty cache.
func NewInMemoryResourceCache() InMemoryResourceCache { return &cache{} }

func (c *cache) table(id kind.ID) *table {
	t, _ := c.tables.LoadOrStore(id, newTable())
	return t.(*table)
}

// NewResourceClient returns a client for the kind of resourceType, such as &kubernetes.Pod{}.
// It panics on a type that is not this library's, where factory.MemoryResourceClientFactory returns an error.
func NewResourceClient(cache InMemoryResourceCache, resourceType resources.Resource) clients.ResourceClient {
	k, err := kind.Of(resourceType)
	if err != nil {
		panic(err)
	}
	t := cache.table(k.ID)
	return base.New(k, backend{local.Objects{Kind: k, Storage: t}, &t.feed})
}
