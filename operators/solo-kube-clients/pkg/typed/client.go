package typed

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

type client[T metav1.Object] struct {
	source base.Source
	// err says why the base client does not suit T. The constructors' signatures leave no room to return it.
	err error
}

func newClient[T metav1.Object](rc clients.ResourceClient) *client[T] {
	k, err := kind.For[T](rc.NewResource)
	source := base.Source{Kind: k, Client: rc}
	if err == nil {
		err = source.Check()
	}
	return &client[T]{source, err}
}

func (c *client[T]) BaseClient() clients.ResourceClient { return c.source.Client }
func (c *client[T]) Register() error                    { return c.source.Client.Register() }
func (c *client[T]) as(o metav1.Object) T               { return kind.As[T](c.source.Kind, o) }

func (c *client[T]) result(resource resources.Resource, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	o, err := c.source.Kind.Unwrap(resource)
	if err != nil {
		return none, err
	}
	return c.as(o), nil
}

func (c *client[T]) Read(namespace, name string, opts clients.ReadOpts) (T, error) {
	if c.err != nil {
		return c.result(nil, c.err)
	}
	return c.result(c.source.Client.Read(namespace, name, opts.WithDefaults()))
}

func (c *client[T]) Write(resource T, opts clients.WriteOpts) (T, error) {
	if c.err != nil {
		return c.result(nil, c.err)
	}
	stored, err := c.source.Client.Write(kind.AsResource(resource), opts.WithDefaults())
	return c.result(stored, err)
}

func (c *client[T]) Delete(namespace, name string, opts clients.DeleteOpts) error {
	if c.err != nil {
		return c.err
	}
	return c.source.Client.Delete(namespace, name, opts.WithDefaults())
}

func (c *client[T]) List(namespace string, opts clients.ListOpts) (List[T], error) {
	if c.err != nil {
		return nil, c.err
	}
	return base.List[List[T]](c.source, namespace, opts, c.as)
}

func (c *client[T]) Watch(namespace string, opts clients.WatchOpts) (<-chan List[T], <-chan error, error) {
	if c.err != nil {
		return nil, nil, c.err
	}
	return base.Watch[List[T]](c.source, namespace, opts, c.as)
}

type clusterClient[T metav1.Object] struct{ *client[T] }

func (c clusterClient[T]) Read(name string, opts clients.ReadOpts) (T, error) {
	return c.client.Read("", name, opts)
}

func (c clusterClient[T]) Delete(name string, opts clients.DeleteOpts) error {
	return c.client.Delete("", name, opts)
}

func (c clusterClient[T]) List(opts clients.ListOpts) (List[T], error) {
	return c.client.List("", opts)
}

func (c clusterClient[T]) Watch(opts clients.WatchOpts) (<-chan List[T], <-chan error, error) {
	return c.client.Watch("", opts)
}
