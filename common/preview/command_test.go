package preview_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/common/reconcile"
)

var poolKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Pool"}

const poolCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(self.max) || self.size <= self.max", message: size is above max}
            properties:
              size: {type: integer, default: 3}
              max: {type: integer, maximum: 100}
              note: {type: string}
              zone:
                type: string
                x-kubernetes-validations: [{rule: self == oldSelf, message: zone cannot change}]
`

func pool(metadata, spec string) string {
	return fmt.Sprintf("\n---\n{apiVersion: example.com/v1, kind: Pool, metadata: {name: web, %s}, spec: {%s}}\n",
		metadata, spec)
}

// world is a cluster, and the command run against it.
type world struct {
	*WithT
	t      *testing.T
	client client.WithWatch
	// plan is the operator's planner. By default it plans nothing.
	plan preview.Planner
	// seen is the cluster that the planner was last given.
	seen *preview.Cluster
}

// newWorld has the namespace shop, and the objects. It serves Pools only if their CRD is among those.
func newWorld(t *testing.T, objects string) *world {
	t.Helper()
	w := &world{WithT: NewWithT(t), t: t}
	scheme := runtime.NewScheme()
	w.Expect(clientgoscheme.AddToScheme(scheme)).To(Succeed())
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(apply.CRD.WithVersion("v1"), meta.RESTScopeRoot)
	mapper.Add(apply.Namespace.WithVersion("v1"), meta.RESTScopeRoot)
	for _, kind := range []string{"ConfigMap", "Secret", "Service"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	if strings.Contains(objects, poolCRD) {
		mapper.Add(poolKind, meta.RESTScopeNamespace)
	}
	documents, err := manifest.Decode("cluster",
		[]byte(objects+"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"))
	w.Expect(err).NotTo(HaveOccurred())

	// The fake client rewrites managedFields, so custom resources are served as they were given.
	builder := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper)
	custom := map[apply.Key]*unstructured.Unstructured{}
	for _, document := range documents {
		if scheme.Recognizes(document.Object.GroupVersionKind()) {
			builder.WithObjects(document.Object)
		} else {
			custom[apply.KeyOf(document.Object)] = document.Object
		}
	}
	w.client = builder.WithInterceptorFuncs(interceptor.Funcs{
		Get: func(
			ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption,
		) error {
			kind := apply.KeyOf(into).GroupKind
			if found := custom[apply.Key{GroupKind: kind, Namespace: key.Namespace, Name: key.Name}]; found != nil {
				found.DeepCopyInto(into.(*unstructured.Unstructured))
				return nil
			}
			if kind == poolKind.GroupKind() {
				return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
			}
			return c.Get(ctx, key, into)
		},
	}).Build()
	return w
}

// run returns the command's output, and its error or exit code.
func (w *world) run(stdin string, args ...string) (string, error) {
	command := preview.Command(preview.Options{
		Planner: func(ctx context.Context, cluster *preview.Cluster) (preview.Plan, error) {
			w.seen = cluster
			if w.plan == nil {
				return preview.Plan{}, nil
			}
			return w.plan(ctx, cluster)
		},
	})
	flags := flag.NewFlagSet("plan", flag.ContinueOnError)
	command.Flags(flags)
	w.Expect(flags.Parse(args)).To(Succeed())
	if err := command.Validate(); err != nil {
		return "", err
	}
	var stdout strings.Builder
	err := command.Inspect(w.t.Context(), operator.Invocation{
		Client: w.client, Namespace: "shop", Stdin: strings.NewReader(stdin), Stdout: &stdout,
	})
	return stdout.String(), err
}

func (w *world) report(manifests string) (report preview.Report) {
	w.t.Helper()
	output, err := w.run(manifests, "-f", "-", "-o", "json")
	w.Expect(json.Unmarshal([]byte(output), &report)).To(Succeed(), "%v", err)
	return report
}

func TestOutputAndExitCodes(t *testing.T) {
	w := newWorld(t, "")
	var planned preview.Plan
	w.plan = func(context.Context, *preview.Cluster) (preview.Plan, error) { return planned, nil }
	w.Expect(w.run("")).To(Equal("No changes.\n"))
	w.Expect(w.run("", "-o", "json")).
		To(MatchJSON(`{"result": "noChanges", "manifests": [], "actions": [], "refusals": [], "warnings": []}`))

	planned.Actions = []preview.Action{{Verb: preview.Skip, Description: "skip vm-3"}}
	planned.Warnings = []string{"two\nlines"}
	w.Expect(w.run("")).To(Equal("Actions:\n  skip vm-3\n\nWarnings:\n  two lines\n\nNo changes.\n"))

	changes := preview.Compare(
		map[string]string{"size": "1", "same": "x", "gone": "", "password": "old-secret"},
		map[string]string{"size": "2", "same": "x", "added": "a b", "password": "new-secret"},
		func(field string) bool { return field == "password" })
	planned = preview.Plan{Actions: []preview.Action{
		{Verb: preview.Update, Description: "update the pool", Changes: changes},
		{Verb: preview.Replace, Description: "replace 2 VMs", Disruptive: true, Affects: []string{"vm-1", "vm-2"}},
	}}
	output, err := w.run("")
	w.Expect(err).To(Equal(operator.ExitCode(1)))
	w.Expect(output).To(Equal(`Actions:
  update the pool
      added: (unset) -> "a b"
      gone: "" -> (unset)
      password: changed (the values are hidden)
      size: 1 -> 2
! replace 2 VMs
      vm-1 vm-2

2 changes, 1 of them disruptive (marked with !).
`))

	w.Expect(planned.Refuse("Pool web", reconcile.NeedsUser("Quota", "raise it"))).To(Succeed())
	output, err = w.run("")
	w.Expect(err).To(Equal(operator.ExitCode(2)))
	w.Expect(output).To(ContainSubstring("Refusals:\n  Pool web: Quota: raise it\n\n1 refusal. 2 changes"))
	output, _ = w.run("", "-o", "json")
	w.Expect(output).To(And(ContainSubstring(`"result": "refused"`), Not(ContainSubstring("secret"))))
}

func TestRefuseListsEveryRefusalAndReturnsTheRest(t *testing.T) {
	g := NewWithT(t)
	first, second := reconcile.NeedsUser("First", "one"), reconcile.NeedsUser("Second", "%w", errors.New("two"))
	failure := errors.New("no answer")
	var plan preview.Plan
	rest := plan.Refuse("web", fmt.Errorf("%w. Also, %w", errors.Join(first, failure, first), second))
	g.Expect(rest).To(MatchError("no answer"))
	g.Expect(plan.Refuse("web", nil)).To(Succeed())
	g.Expect(plan.Refusals).To(Equal([]preview.Refusal{
		{Object: "web", Reason: "First", Message: "one"}, {Object: "web", Reason: "Second", Message: "two"},
	}))
}

func TestFilesAndFlags(t *testing.T) {
	w := newWorld(t, "")
	folder, empty := t.TempDir(), t.TempDir()
	configMap := func(name string) string {
		return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
	}
	for name, content := range map[string]string{"a.yaml": configMap("a"), "b.txt": configMap("b"), "c.md": "# c"} {
		w.Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
	}
	w.Expect(w.run(configMap("c"), "-f", folder, "-f", filepath.Join(folder, "b.txt"), "-f", "-", "--namespace", "new")).
		To(Equal("Manifests:\n  ConfigMap new/a is created\n  ConfigMap new/b is created\n  ConfigMap new/c is created\n" +
			"\nWarnings:\n  the namespace new does not exist; create it before you apply the files\n\nNo changes.\n"))
	w.Expect(w.seen.Namespace).To(Equal("new"))

	for args, message := range map[string]string{
		"-o yaml":                      "-o takes text or json",
		"--namespace a,b":              "one namespace",
		"-f " + empty:                  "has no objects",
		"-f -":                         "stdin has no objects",
		"-f " + empty + "/absent.yaml": "no such file",
		"-f https://example.invalid/a": "does not read a URL",
	} {
		_, err := w.run("", strings.Fields(args)...)
		w.Expect(err).To(MatchError(ContainSubstring(message)), args)
	}
}
