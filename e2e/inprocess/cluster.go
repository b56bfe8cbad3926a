package inprocess

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// TestUser is the user of Cluster.Client.
const TestUser = "test"

// Options says which kinds a cluster serves beyond Kubernetes' own.
type Options struct {
	// Schemes register Go types for the clients and managers. A type is served only if CRDs or Kinds has it too.
	Schemes runtime.SchemeBuilder
	// CRDs are created at the start. A test can create and delete more through the client.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Kinds and ClusterKinds are served with a status subresource, and with no schema and no CRD.
	// Those in Kinds are namespaced.
	Kinds, ClusterKinds []schema.GroupVersionKind
}

// Cluster is an in-memory Kubernetes API. It starts with the namespaces default and kube-system.
type Cluster struct {
	// Client has no cache. Its writes are those of TestUser.
	Client client.WithWatch
	Scheme *runtime.Scheme

	t     *testing.T
	store *store

	mu           sync.Mutex
	requests     []Request
	interceptors []*func(Request) error
}

// NewCluster returns a cluster for use inside Test.
func NewCluster(t *testing.T, options Options) *Cluster {
	t.Helper()
	c := &Cluster{t: t, Scheme: runtime.NewScheme(), store: newStore(options)}
	schemes := append(runtime.SchemeBuilder{clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme}, options.Schemes...)
	check(t, schemes.AddToScheme(c.Scheme))

	var err error
	c.Client, err = client.NewWithWatch(c.Config(TestUser), client.Options{Scheme: c.Scheme})
	check(t, err)
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
		check(t, c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	for _, crd := range options.CRDs {
		check(t, c.Client.Create(t.Context(), crd.DeepCopy()))
	}
	return c
}

// Config returns a configuration for a client. Its requests are recorded under the user's name.
func (c *Cluster) Config(user string) *rest.Config {
	return &rest.Config{
		// Nothing dials this address.
		Host:          "http://127.0.0.1:1",
		Transport:     Transport(c),
		BearerToken:   user,
		UserAgent:     user,
		QPS:           -1,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}
}

// Admit adds a mutating admission hook. It runs before each object is stored, and before is nil for a creation.
// An error refuses the write. The hook must not call the cluster.
func (c *Cluster) Admit(hook func(before, after *unstructured.Unstructured) error) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.store.admitters = append(c.store.admitters, hook)
}

// Objects returns every stored object, and a channel that is closed at the next change. The objects are read-only.
func (c *Cluster) Objects() ([]*unstructured.Unstructured, <-chan struct{}) {
	return c.store.snapshot()
}

// Events returns the events.k8s.io events about the objects of that name, oldest first.
func (c *Cluster) Events(key client.ObjectKey) []eventsv1.Event {
	c.t.Helper()
	var list eventsv1.EventList
	check(c.t, c.Client.List(c.t.Context(), &list))
	events := slices.DeleteFunc(list.Items, func(event eventsv1.Event) bool {
		return event.Regarding.Namespace != key.Namespace || event.Regarding.Name != key.Name
	})
	slices.SortStableFunc(events, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	return events
}

// ReadCRDs reads one CRD from each file that matches the pattern, such as "../../../charts/psc/generated/crds/*".
// Parsing is slow, so call it once for all tests. It panics if there is no such file, or if one is not a CRD.
func ReadCRDs(pattern string) []*apiextensionsv1.CustomResourceDefinition {
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		panic("no file matches " + pattern)
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		content, err := os.ReadFile(file)
		if err == nil {
			err = yaml.UnmarshalStrict(content, &crds[i])
		}
		if err != nil {
			panic(file + ": " + err.Error())
		}
	}
	return crds
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
