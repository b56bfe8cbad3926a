// Package factorytest is the contract that every back end passes. A program can run it on its own wrappers of them.
package factorytest

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

// Run tests a factory's clients. Each subtest makes namespaces with random names and leaves them behind,
// so a cluster should be a throwaway one.
func Run(t *testing.T, f factory.ResourceClientFactory) {
	for _, group := range []map[string]func(*world){clientCases, watchCases, reconcileCases, scopeCases, snapshotCases} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			t.Run(name, func(t *testing.T) {
				w := &world{T: t, factory: f}
				w.namespaces = must(kubernetes.NewKubeNamespaceClient(t.Context(), f))(w)
				w.client = must(kubernetes.NewConfigMapClient(t.Context(), f))(w)
				w.namespace = w.newNamespace("contract-" + rand.String(8))
				group[name](w)
			})
		}
	}
}

type (
	pairs     = map[string]string
	configMap = kubernetes.ConfigMap
)

// world is one subtest's clients and namespace.
type world struct {
	*testing.T
	factory    factory.ResourceClientFactory
	namespaces kubernetes.KubeNamespaceClient
	client     kubernetes.ConfigMapClient
	namespace  string
}

func must[T any](value T, err error) func(*world) T {
	return func(w *world) T {
		w.Helper()
		w.ok(err)
		return value
	}
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("got %#v, want %#v", got, want)
	}
}

func (w *world) fails(err error, is func(error) bool) {
	w.Helper()
	if err == nil || !is(err) {
		w.Fatalf("got the error %v, which is not of the class wanted", err)
	}
}

func receive[T any](w *world, c <-chan T) (value T) {
	w.Helper()
	select {
	case value = <-c:
	case <-time.After(20 * time.Second):
		w.Fatal("nothing arrived")
	}
	return value
}

func (w *world) newNamespace(name string) string {
	w.Helper()
	return must(w.namespaces.Write(kubernetes.NewKubeNamespace("", name), clients.WriteOpts{}))(w).Name
}

func (w *world) object(name string, labels pairs) *configMap {
	o := kubernetes.NewConfigMap(w.namespace, name)
	o.Labels, o.Data = labels, pairs{"key": "value"}
	return o
}

func (w *world) write(o *configMap) *configMap {
	w.Helper()
	return must(w.client.Write(o, clients.WriteOpts{OverwriteExisting: true}))(w)
}

func (w *world) read(name string) *configMap {
	w.Helper()
	return must(w.client.Read(w.namespace, name, clients.ReadOpts{}))(w)
}

func (w *world) edit(name string, change func(*configMap)) *configMap {
	w.Helper()
	o := w.read(name)
	change(o)
	return w.write(o)
}

func (w *world) holds(names ...string) {
	w.Helper()
	w.equal(must(w.client.List(w.namespace, clients.ListOpts{}))(w).Names(), names)
}

func (w *world) reconcile(
	transition kubernetes.TransitionConfigMapFunc, opts clients.ListOpts, desired ...*configMap,
) error {
	return kubernetes.NewConfigMapReconciler(w.client, nil).Reconcile(w.namespace, desired, transition, opts)
}

func (w *world) settle(desired ...*configMap) {
	w.Helper()
	w.ok(w.reconcile(nil, clients.ListOpts{}, desired...))
}
