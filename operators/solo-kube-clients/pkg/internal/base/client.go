// Package base turns a back end into a clients.ResourceClient, and reads any such client as sets of entries.
package base

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

type client struct {
	kind    *kind.Kind
	backend store.Backend
	history History
}

// New returns the client of a back end.
func New(k *kind.Kind, backend store.Backend) clients.ResourceClient {
	return &client{kind: k, backend: backend}
}

func (c *client) Kind() string                    { return c.kind.Handle.String() }
func (c *client) NewResource() resources.Resource { return c.kind.Wrap(c.kind.Empty()) }
func (c *client) Register() error                 { return nil }

func (c *client) key(namespace, name string) (store.Key, error) {
	return store.Key{Namespace: c.kind.Namespace(namespace), Name: name}, c.kind.Validate(namespace, name)
}

func (c *client) result(o metav1.Object, err error) (resources.Resource, error) {
	if err != nil {
		return nil, err
	}
	return c.kind.Wrap(kind.Trim(o)), nil
}

func (c *client) Read(namespace, name string, opts clients.ReadOpts) (resources.Resource, error) {
	key, err := c.key(namespace, name)
	if err != nil {
		return nil, err
	}
	return c.result(c.backend.Get(opts.WithDefaults().Ctx, key))
}

func (c *client) Write(resource resources.Resource, opts clients.WriteOpts) (resources.Resource, error) {
	o, err := c.kind.Unwrap(resource)
	if err != nil {
		return nil, err
	}
	key, err := c.key(o.GetNamespace(), o.GetName())
	if err != nil {
		return nil, err
	}
	o = kind.Trim(kind.Clone(o))
	o.SetNamespace(key.Namespace)
	mode, given := opts.StorageWriteOpts.(store.Mode)
	if !given && opts.OverwriteExisting {
		mode = store.Replace
	}
	stored, err := c.backend.Write(opts.WithDefaults().Ctx, o, mode)
	return c.result(stored, err)
}

func (c *client) Delete(namespace, name string, opts clients.DeleteOpts) error {
	key, err := c.key(namespace, name)
	if err != nil {
		return err
	}
	err = c.backend.Delete(opts.WithDefaults().Ctx, key, opts)
	if opts.IgnoreNotExist && errors.IsNotExist(err) {
		return nil
	}
	return err
}

func (c *client) List(namespace string, opts clients.ListOpts) (resources.ResourceList, error) {
	return List[resources.ResourceList](Source{c.kind, c}, namespace, opts, c.kind.Wrap)
}

func (c *client) Watch(namespace string, opts clients.WatchOpts) (<-chan resources.ResourceList, <-chan error, error) {
	return Watch[resources.ResourceList](Source{c.kind, c}, namespace, opts, c.kind.Wrap)
}
