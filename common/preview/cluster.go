package preview

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
)

// Cluster is the cluster as it would be once the manifests are applied. It is a whole client, so that it can stand in
// for a reconciler's own, but every write fails with operator.ErrReadOnly.
type Cluster struct {
	// Client reads the cluster as it is now.
	client.Client
	// Namespace is the value of --namespace, or "".
	Namespace string

	// given holds the manifests' objects, as they would be stored.
	given []*unstructured.Unstructured
}

// Given returns the keys of the manifests' objects, in the files' order.
func (c *Cluster) Given() []apply.Key {
	var keys []apply.Key
	for _, object := range c.given {
		keys = append(keys, apply.KeyOf(object))
	}
	return keys
}

func (c *Cluster) find(key apply.Key) *unstructured.Unstructured {
	i := slices.IndexFunc(c.given, func(object *unstructured.Unstructured) bool { return apply.KeyOf(object) == key })
	if i < 0 {
		return nil
	}
	return c.given[i]
}

// Get implements client.Reader.
func (c *Cluster) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	kind, err := c.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	given := c.find(apply.Key{GroupKind: kind.GroupKind(), Namespace: key.Namespace, Name: key.Name})
	if given == nil {
		return c.Client.Get(ctx, key, into, opts...)
	}
	return convert(given, kind, into)
}

// List implements client.Reader. The manifests' objects come last, on the last page.
func (c *Cluster) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	given := slices.DeleteFunc(slices.Clone(c.given), func(object *unstructured.Unstructured) bool {
		return apply.KeyOf(object).GroupKind != kind.GroupKind()
	})
	err = c.Client.List(ctx, list, opts...)
	// A kind whose CRD is not installed yet has only the manifests' objects.
	if len(given) == 0 || err != nil && !meta.IsNoMatchError(err) {
		return err
	}

	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item runtime.Object) bool {
		key := apply.KeyOf(item.(client.Object))
		key.GroupKind = kind.GroupKind()
		return c.find(key) != nil
	})
	options := (&client.ListOptions{}).ApplyOptions(opts)
	for _, object := range given {
		if list.GetContinue() != "" || !matches(object, options) {
			continue
		}
		item, err := newItem(list)
		if err != nil {
			return err
		}
		if err := convert(object, kind, item); err != nil {
			return err
		}
		items = append(items, item)
	}
	return meta.SetList(list, items)
}

func matches(object *unstructured.Unstructured, options *client.ListOptions) bool {
	if namespace := object.GetNamespace(); options.Namespace != "" && namespace != "" && namespace != options.Namespace {
		return false
	}
	if options.LabelSelector != nil && !options.LabelSelector.Matches(labels.Set(object.GetLabels())) {
		return false
	}
	if options.FieldSelector == nil {
		return true
	}
	values := fields.Set{}
	for _, requirement := range options.FieldSelector.Requirements() {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(requirement.Field, ".")...)
		if value != nil {
			values[requirement.Field] = fmt.Sprint(value)
		}
	}
	return options.FieldSelector.Matches(values)
}

func newItem(list client.ObjectList) (runtime.Object, error) {
	items, err := meta.GetItemsPtr(list)
	if err != nil {
		return nil, err
	}
	return reflect.New(reflect.TypeOf(items).Elem().Elem()).Interface().(runtime.Object), nil
}

// convert copies an object into a typed, unstructured or metadata-only one.
func convert(object *unstructured.Unstructured, kind schema.GroupVersionKind, into runtime.Object) error {
	if object.GroupVersionKind() != kind {
		return fmt.Errorf("give %s with the apiVersion %s, because only the API server can convert it from %s",
			apply.KeyOf(object), kind.GroupVersion(), object.GetAPIVersion())
	}
	content := object.DeepCopy().Object
	if generic, isGeneric := into.(*unstructured.Unstructured); isGeneric {
		generic.Object = content
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}
