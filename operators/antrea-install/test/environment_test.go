// Package test runs antrea-install's controller in process, on a fake clock.
//
// A comment such as "Guards against antrea#723" names a field failure: U is vmware/antrea-operator-for-kubernetes,
// and CNO is openshift/cluster-network-operator.
package test

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	operatorcontroller "github.com/microoperators/microoperators/operators/antrea-install/internal/controller"
)

const (
	agent, controller, system = antreainstall.Agent, antreainstall.Controller, antreainstall.System
	// nodes is the default size of a cluster.
	nodes = 4
)

var (
	installCRDs = inprocess.ReadCRDs("../../../charts/antrea-install/generated/crds/*")

	standIn, older                   = antreatest.StandIn(), antreatest.OlderStandIn()
	replace, agentConfig             = antreatest.Replace, antreatest.AgentConfig
	have, available, ready, degraded = antreatest.Have, antreatest.Available, antreatest.Ready, antreatest.Degraded
)

// run runs an in-process test beside the others.
func run(t *testing.T, test func(*testing.T, *WithT)) {
	t.Helper()
	t.Parallel()
	inprocess.Test(t, test)
}

type options struct {
	nodes     int
	openShift bool
	// downloads serves every release URL. By default nothing can be downloaded.
	downloads http.RoundTripper
}

// environment is an in-process cluster and its operator.
type environment struct {
	*antreatest.Env
	cluster   *inprocess.Cluster
	operator  *inprocess.Manager
	downloads http.RoundTripper
}

func newEnvironment(t *testing.T, g *WithT, o options) *environment {
	t.Helper()
	crds := installCRDs
	if o.openShift {
		crds = slices.Concat(crds, openShiftCRDs())
	}
	cluster := inprocess.NewCluster(t, inprocess.Options{
		Schemes: runtime.SchemeBuilder{v1.AddToScheme, configv1.Install, operatorv1.Install},
		CRDs:    crds,
	})
	size := cmp.Or(o.nodes, nodes)
	controllers := startControllers(t, cluster, size)
	env := &environment{cluster: cluster, downloads: cmp.Or(o.downloads, inprocess.Transport(http.NotFoundHandler()))}
	env.Env = &antreatest.Env{
		Gomega:     g,
		Helper:     t.Helper,
		Ctx:        t.Context(),
		Client:     cluster.Client,
		Nodes:      size,
		OnPodStart: controllers.OnPodStart,
		Requests:   env.requests,
	}
	env.createNamespace(antreainstall.Key.Namespace)
	if o.openShift {
		g.Expect(lab.Apply(env.Ctx, env.Client, antreainstall.Networks)).To(Succeed())
	}
	env.restart()
	return env
}

// installed returns a cluster in which a release has been rolled out.
func installed(t *testing.T, g *WithT, version, manifest string, fields ...string) *environment {
	t.Helper()
	env := newEnvironment(t, g, options{})
	env.Create(append(fields, env.Release(version, manifest))...)
	env.Await(ready())
	return env
}

// openShiftCRDs have no schemas. As on OpenShift, the Networks have no status subresource.
func openShiftCRDs() []*apiextensionsv1.CustomResourceDefinition {
	type status = apiextensionsv1.CustomResourceSubresourceStatus
	crd := func(group, kind string, subresource *status) *apiextensionsv1.CustomResourceDefinition {
		plural := strings.ToLower(kind) + "s"
		object := antreatest.CRD(plural + "." + group)
		object.Spec = apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: subresource},
			}},
		}
		return object
	}
	return []*apiextensionsv1.CustomResourceDefinition{
		crd(configv1.GroupName, "Network", nil),
		crd(operatorv1.GroupName, "Network", nil),
		crd(configv1.GroupName, "ClusterOperator", &status{}),
	}
}

// restart stops the operator if it runs, and starts it.
// Its period is longer than Eventually's timeout, so that a resync cannot cover for a missed event.
func (env *environment) restart() {
	if env.operator != nil {
		env.operator.Stop()
	}
	env.operator = env.cluster.StartManager(inprocess.ManagerOptions{
		Name:      antreainstall.Name,
		Configure: operatorcontroller.NarrowCache,
		Setup: func(ctx context.Context, mgr manager.Manager) error {
			return operatorcontroller.Setup(ctx, mgr, operatorcontroller.Options{
				Namespace: antreainstall.Key.Namespace,
				Period:    operatorcontroller.ResyncPeriod,
				Transport: env.downloads,
			})
		},
	})
}

func (env *environment) requests() (requests []antreatest.Request) {
	for _, r := range env.cluster.Requests(antreainstall.Name) {
		requests = append(requests, antreatest.Request{Verb: r.Verb, Resource: r.Resource, Name: r.Name})
	}
	return requests
}

func (env *environment) events() []eventsv1.Event { return env.cluster.Events(antreainstall.Key) }

func (env *environment) createNamespace(name string) {
	env.Helper()
	env.Expect(env.Client.Create(env.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
}

// createAs creates a manifest's objects under a field manager, with annotations.
func (env *environment) createAs(fieldManager, manifest string, annotations map[string]string) {
	env.Helper()
	for _, object := range must(lab.Decode(manifest)) {
		object.SetAnnotations(annotations)
		env.Expect(env.Client.Create(env.Ctx, object, client.FieldOwner(fieldManager))).To(Succeed())
	}
}

// kubectlApply installs a manifest as kubectl apply would, and waits for its agents.
func (env *environment) kubectlApply(manifest string) {
	env.Helper()
	env.createAs("kubectl-client-side-apply", manifest, nil)
	env.AwaitAgents()
}

// helmInstall installs a manifest as Helm would for the release antrea in a namespace. It writes no record.
func (env *environment) helmInstall(namespace, manifest string) {
	env.Helper()
	env.createAs("helm", manifest, map[string]string{
		"meta.helm.sh/release-name":      "antrea",
		"meta.helm.sh/release-namespace": namespace,
	})
}

// fail has the API server refuse one kind of the operator's requests, until the result is called.
func (env *environment) fail(verb, resource string, err error) (restore func()) {
	return env.cluster.Intercept(func(r inprocess.Request) error {
		if r.User == antreainstall.Name && r.Verb == verb && r.Resource == resource {
			return err
		}
		return nil
	})
}

// expectIdle fails if anything at all is written across a restart and three resyncs.
func (env *environment) expectIdle() {
	env.Helper()
	inprocess.Advance(time.Second)
	writes, reconciles := len(env.cluster.Writes(antreainstall.Name)), env.Reconciles()
	env.restart()
	inprocess.Advance(3*operatorcontroller.ResyncPeriod + time.Minute)
	env.Expect(env.cluster.Writes(antreainstall.Name)[writes:]).To(BeEmpty())
	// The start adds one reconcile, and one for the batch of events that fills the caches.
	env.Expect(env.Reconciles() - reconciles).To(And(BeNumerically(">=", 4), BeNumerically("<=", 6)))
}

// must panics on an error. It is for reads of the test's own fixtures.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
