package library_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

type pairs = map[string]string

// environment is one test's namespace, and a factory whose requests it can count and intercept.
type environment struct {
	*testing.T
	cluster    *lab.Cluster
	namespace  string
	factory    *factory.KubeResourceClientFactory
	configMaps kubernetes.ConfigMapClient

	mu       sync.Mutex
	requests []string
	hook     hook
}

// hook answers a request, perhaps by way of the server.
type hook func(r *http.Request, server http.RoundTripper) (*http.Response, error)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newEnvironment(t *testing.T, cluster *lab.Cluster) *environment {
	e := &environment{T: t, cluster: cluster}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "library-"}}
	e.ok(cluster.Create(t.Context(), namespace))
	config := rest.CopyConfig(cluster.Config)
	config.Wrap(func(server http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			e.mu.Lock()
			e.requests = append(e.requests, verb(r)+" "+strings.Replace(r.URL.Path, e.namespace, "NS", 1))
			intercept := e.hook
			e.mu.Unlock()
			if intercept != nil {
				return intercept(r, server)
			}
			return server.RoundTrip(r)
		})
	})
	e.namespace, e.factory = namespace.Name, &factory.KubeResourceClientFactory{Cfg: config}
	e.configMaps = must(kubernetes.NewConfigMapClient(t.Context(), e.factory))(e)
	return e
}

func verb(r *http.Request) string {
	if r.URL.Query().Has("watch") {
		return "WATCH"
	}
	return r.Method
}

func (e *environment) intercept(h hook) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.hook = h
}

// before runs a function just ahead of the next request with that verb.
func (e *environment) before(method string, f func()) {
	e.intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if verb(r) == method {
			e.intercept(nil)
			f()
		}
		return server.RoundTrip(r)
	})
}

// sent returns the requests since the last call.
func (e *environment) sent() (requests []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	requests, e.requests = e.requests, nil
	return requests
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
	if diff := cmp.Diff(want, got); diff != "" {
		e.Fatalf("-want +got:\n%s", diff)
	}
}

func (e *environment) fails(err error, is func(error) bool) {
	e.Helper()
	if err == nil || !is(err) {
		e.Fatalf("got the error %v, which is not of the class wanted", err)
	}
}

func (e *environment) await(what string, done func() bool) {
	e.Helper()
	e.ok(lab.Await(e.Context(), 30*time.Second, func() error {
		if !done() {
			return errors.New("still waiting for " + what)
		}
		return nil
	}))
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

func (e *environment) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.namespace, Name: name}
}

func (e *environment) write(name string) *kubernetes.ConfigMap {
	e.Helper()
	o := kubernetes.NewConfigMap(e.namespace, name)
	o.Data = pairs{"key": "first"}
	return must(e.configMaps.Write(o, clients.WriteOpts{}))(e)
}
