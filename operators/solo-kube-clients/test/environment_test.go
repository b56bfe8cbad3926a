// Package test runs solo-kube-clients' commands and controller against an in-process cluster, on a fake clock.
// A comment such as kc#192 names the field failure that a test guards against: kc is fluxcd/kustomize-controller,
// and k8s is kubernetes/kubernetes.
package test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cli"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

const (
	// here is the namespace of the set, which is named app.
	here = "shop"
	// user runs the commands, and operator is the controller.
	user, operator = "user", "operator"
	period         = 10 * time.Minute
)

var stays = ConfigMap("stays")

// environment is one test's cluster.
type environment struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	cluster *inprocess.Cluster
	client  client.Client
}

func test(t *testing.T, body func(e *environment)) {
	t.Helper()
	t.Parallel()
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		cluster := inprocess.NewCluster(t, inprocess.Options{})
		e := &environment{WithT: g, t: t, ctx: t.Context(), cluster: cluster, client: cluster.Client}
		e.create(Namespace(here))
		go e.runWorkloads()
		body(e)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (e *environment) runAs(name, stdin string, args ...string) Result {
	var stdout, stderr strings.Builder
	program := cli.Program{
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Config: e.cluster.Config(name),
	}
	code := program.Run(e.ctx, args)
	return Result{Code: code, Stdout: stdout.String(), Stderr: stderr.String()}
}

func (e *environment) run(stdin string, args ...string) Result { return e.runAs(user, stdin, args...) }

func setArgs(command string, args ...string) []string {
	return append([]string{command, "-n", here, "--applyset", "app", "--prune"}, args...)
}

func (e *environment) sync(manifests string, args ...string) Result {
	return e.run(manifests, setArgs("sync", append(args, "-f", "-")...)...)
}

func (e *environment) diff(manifests string, args ...string) Result {
	return e.run(manifests, setArgs("diff", append(args, "-f", "-")...)...)
}

// writesOf returns the writes that a user sends during the action, dry runs and leases aside.
func (e *environment) writesOf(name string, action func()) (writes []string) {
	before := len(e.cluster.Writes(name))
	action()
	for _, request := range e.cluster.Writes(name)[before:] {
		writes = append(writes, request.String())
	}
	return writes
}

func (e *environment) expectNoWrite(action func()) {
	e.t.Helper()
	e.Expect(e.writesOf(user, action)).To(BeEmpty())
}

// stub returns the object that a manifest describes, by default in the set's namespace.
func stub(manifest string) *unstructured.Unstructured {
	object := must(lab.Decode(manifest))[0]
	if object.GetNamespace() == "" {
		object.SetNamespace(here)
	}
	return object
}

func (e *environment) create(manifest string) {
	e.t.Helper()
	e.Expect(e.client.Create(e.ctx, stub(manifest))).To(Succeed())
}

func (e *environment) delete(manifest string) {
	e.t.Helper()
	e.Expect(e.client.Delete(e.ctx, stub(manifest))).To(Succeed())
}

// edit merges YAML into an object, as a field manager.
func (e *environment) edit(manifest, manager, patch string) {
	e.t.Helper()
	e.Expect(e.client.Patch(e.ctx, stub(manifest), lab.MergePatch(patch), client.FieldOwner(manager))).To(Succeed())
}

func (e *environment) live(manifest string) (*unstructured.Unstructured, error) {
	object := stub(manifest)
	err := e.client.Get(e.ctx, client.ObjectKeyFromObject(object), object)
	return object, err
}

// exists is false for an object that is being deleted.
func (e *environment) exists(manifest string) bool {
	e.t.Helper()
	object, err := e.live(manifest)
	e.Expect(err).To(Or(Succeed(), MatchError(apierrors.IsNotFound, "not found")))
	return err == nil && object.GetDeletionTimestamp() == nil
}

func (e *environment) field(manifest string, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(must(e.live(manifest)).Object, path...)
	return value
}

// start runs the controller with the options that the chart gives it by default, after any changes to them.
func (e *environment) start(changes ...func(*controller.Options)) *inprocess.Manager {
	options := controller.Options{
		Set:    must(membership.Parse("configmaps/app", here)),
		Source: applyset.Source{Selector: labels.SelectorFromSet(labels.Set{"microoperators.io/applyset": "app"})},
		Policy: plan.Policy{Prune: true, AwaitReady: true, OwnNamespace: here},
		Period: period,
	}
	for _, change := range changes {
		change(&options)
	}
	return e.cluster.StartManager(inprocess.ManagerOptions{
		Name:  operator,
		Setup: func(_ context.Context, mgr manager.Manager) error { return controller.Setup(mgr, options) },
	})
}

func (e *environment) putSource(name string, manifests ...string) {
	e.t.Helper()
	e.Expect(lab.Apply(e.ctx, e.client, "---\n"+InNamespace(here, SourceMap(name, manifests...)))).To(Succeed())
}

var statusKey = client.ObjectKey{Namespace: here, Name: "app-status"}

func (e *environment) status() (map[string]string, error) {
	var stored corev1.ConfigMap
	err := e.client.Get(e.ctx, statusKey, &stored)
	return stored.Data, err
}

// reconciles counts the reads of the status, with which each reconcile begins.
func (e *environment) reconciles() int {
	isOther := func(r inprocess.Request) bool { return r.Verb != "get" || r.Name != statusKey.Name }
	return len(slices.DeleteFunc(e.cluster.Requests(operator), isOther))
}

// reconcilesDuring advances the clock, and returns how many reconciles began meanwhile.
func (e *environment) reconcilesDuring(duration time.Duration) int {
	before := e.reconciles()
	inprocess.Advance(duration)
	return e.reconciles() - before
}
