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
	groups := []map[string]func(*environment){clientCases, watchCases, reconcileCases, scopeCases, snapshotCases}
	for _, group := range groups {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			t.Run(name, func(t *testing.T) {
				e := &environment{T: t, factory: f}
				e.namespaces = must(kubernetes.NewKubeNamespaceClient(t.Context(), f))(e)
				e.client = must(kubernetes.NewConfigMapClient(t.Context(), f))(e)
				e.namespace = e.newNamespace("contract-" + rand.String(8))
				group[name](e)
			})
		}
	}
}

type (
	pairs     = map[string]string
	configMap = kubernetes.ConfigMap
)

// environment is one subtest's clients and namespace.
type environment struct {
	*testing.T
	factory    factory.ResourceClientFactory
	namespaces kubernetes.KubeNamespaceClient
	client     kubernetes.ConfigMapClient
	namespace  string
}

func must[T any](value T, err error) func(*environment) T {
	return func(e *environment) T {
		e.Helper()
		e.ok(err)
		return value
	}
}

func (e *environment) ok(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *environment) equal(got, want any) {
	e.Helper()
	if !reflect.DeepEqual(got, want) {
		e.Fatalf("got %#v, want %#v", got, want)
	}
}

func (e *environment) fails(err error, is func(error) bool) {
	e.Helper()
	if err == nil || !is(err) {
		e.Fatalf("got the error %v, which is not of the class wanted", err)
	}
}

func receive[T any](e *environment, c <-chan T) (value T) {
	e.Helper()
	select {
	case value = <-c:
	case <-time.After(20 * time.Second):
		e.Fatal("nothing arrived")
	}
	return value
}

func (e *environment) newNamespace(name string) string {
	e.Helper()
	return must(e.namespaces.Write(kubernetes.NewKubeNamespace("", name), clients.WriteOpts{}))(e).Name
}

func (e *environment) object(name string, labels pairs) *configMap {
	o := kubernetes.NewConfigMap(e.namespace, name)
	o.Labels, o.Data = labels, pairs{"key": "value"}
	return o
}

func (e *environment) write(o *configMap) *configMap {
	e.Helper()
	return must(e.client.Write(o, clients.WriteOpts{OverwriteExisting: true}))(e)
}

func (e *environment) read(name string) *configMap {
	e.Helper()
	return must(e.client.Read(e.namespace, name, clients.ReadOpts{}))(e)
}

func (e *environment) edit(name string, change func(*configMap)) *configMap {
	e.Helper()
	o := e.read(name)
	change(o)
	return e.write(o)
}

func (e *environment) holds(names ...string) {
	e.Helper()
	e.equal(must(e.client.List(e.namespace, clients.ListOpts{}))(e).Names(), names)
}

func (e *environment) reconcile(
	transition kubernetes.TransitionConfigMapFunc, opts clients.ListOpts, desired ...*configMap,
) error {
	return kubernetes.NewConfigMapReconciler(e.client, nil).Reconcile(e.namespace, desired, transition, opts)
}

func (e *environment) mustReconcile(desired ...*configMap) {
	e.Helper()
	e.ok(e.reconcile(nil, clients.ListOpts{}, desired...))
}
