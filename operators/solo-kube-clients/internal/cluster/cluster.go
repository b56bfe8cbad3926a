// Package cluster reads objects of any kind from the API server, with no cache, and holds a set's lock.
package cluster

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Concurrency is how many requests are in flight at once.
const Concurrency = 16

// ErrNotServed is the error for a kind that the cluster is known not to have.
var ErrNotServed = errors.New("the cluster does not serve")

// Cluster is one API server.
type Cluster struct {
	client.WithWatch
	Config *rest.Config
	// LockHolder, if set, is a name shared by processes that never work at once. Each takes the set's lease from a dead
	// one without waiting.
	LockHolder string

	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	metadata  metadata.Interface
	warnings  *warningFilter
}

// Connect sends no request.
func Connect(config *rest.Config) (*Cluster, error) {
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Config: config, discovery: memory.NewMemCacheClient(direct)}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(c.discovery)

	// Searching a Namespace lists deprecated kinds too, and the user cannot act on those warnings.
	quiet := rest.CopyConfig(config)
	quiet.WarningHandlerWithContext = rest.NoWarnings{}
	c.metadata, err = metadata.NewForConfig(quiet)
	if err != nil {
		return nil, err
	}
	filtered := rest.CopyConfig(config)
	c.warnings = &warningFilter{next: config.WarningHandler}
	filtered.WarningHandlerWithContext = c.warnings
	c.WithWatch, err = client.NewWithWatch(filtered, client.Options{Mapper: c.mapper})
	return c, err
}

// Rediscover reads again which kinds are served.
func (c *Cluster) Rediscover() error {
	c.mapper.Reset()
	if _, err := c.discovery.ServerGroups(); err != nil {
		return fmt.Errorf("cannot ask the API server for its kinds: %w", err)
	}
	return nil
}

// Mapping finds a kind at the version given, or with none at its preferred one. A group that does not answer is not
// taken for one that is absent.
func (c *Cluster) Mapping(kind schema.GroupKind, version ...string) (*meta.RESTMapping, error) {
	mapping, err := c.mapper.RESTMapping(kind, version...)
	if !meta.IsNoMatchError(err) {
		return mapping, err
	}
	_, _, err = c.discovery.ServerGroupsAndResources()
	if failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
		for groupVersion, cause := range failed {
			if groupVersion.Group == kind.Group {
				return nil, fmt.Errorf("the API %s does not answer: %w", groupVersion, cause)
			}
		}
	} else if err != nil {
		return nil, err
	}
	if len(version) == 0 {
		return nil, fmt.Errorf("%w %s", ErrNotServed, kind)
	}
	return nil, fmt.Errorf("%w %s in %s; check the spelling, or put its CRD in the input",
		ErrNotServed, kind.Kind, kind.WithVersion(version[0]).GroupVersion())
}

// Namespaced is a plan.ScopeFunc.
func (c *Cluster) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	mapping, err := c.Mapping(kind.GroupKind(), kind.Version)
	return err == nil && isNamespaced(mapping), err
}

func isNamespaced(mapping *meta.RESTMapping) bool {
	return mapping.Scope.Name() == meta.RESTScopeNameNamespace
}
