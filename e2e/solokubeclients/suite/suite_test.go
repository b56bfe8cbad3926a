// Package suite_test runs the real solo-kube-clients against a lab cluster. A label such as kc#192 names the field failure that a spec guards against:
// kc is fluxcd/kustomize-controller, k8s is kubernetes/kubernetes, and kgw is kgateway-dev/kgateway.
package suite_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var (
	ctx     = context.Background()
	theLab  *lab.Lab
	world   *solokubeclients.Environment
	cluster *lab.Cluster
	// user runs the commands. It is a service account that may do anything, so that the audit log has its requests.
	user *lab.Operator
	// here is the present spec's own namespace.
	here   string
	serial int
)

var (
	all      = []string{"*"}
	almighty = lab.Values{"extraRules": []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}, {NonResourceURLs: all, Verbs: all}}}
)

const partOf = "applyset.kubernetes.io/part-of"

func TestSuite(t *testing.T) { RunSuite(t, "solo-kube-clients") }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	world = Must(solokubeclients.NewEnvironment(ctx, theLab))
	cluster = world.Cluster
	user = Must(cluster.Install(ctx, world.Binary, almighty))
})

var _ = AfterSuite(func() { Expect(theLab.Crashes(solokubeclients.Name)).To(BeEmpty()) })

var _ = BeforeEach(func() { here = newNamespace() })

func unique(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func newNamespace() string {
	name := unique("team")
	Expect(cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	return name
}

type outcome = solokubeclients.Outcome

func run(stdin string, args ...string) outcome {
	GinkgoHelper()
	result := solokubeclients.Capture(user.Command(args...), stdin)
	Expect(result.Stderr).NotTo(Or(ContainSubstring("DATA RACE"), ContainSubstring("panic")))
	return result
}

func setArgs(command string, args ...string) []string {
	return append([]string{command, "-n", here, "--applyset", "app", "--prune"}, args...)
}

func sync(manifests string, args ...string) outcome {
	GinkgoHelper()
	return run(manifests, setArgs("sync", append(args, "-f", "-")...)...)
}

func diff(manifests string, args ...string) outcome {
	GinkgoHelper()
	return run(manifests, setArgs("diff", append(args, "-f", "-")...)...)
}

func ends(code int, stream string, parts ...string) types.GomegaMatcher {
	checks := []types.GomegaMatcher{HaveField("Code", code)}
	for _, part := range parts {
		checks = append(checks, HaveField(stream, ContainSubstring(part)))
	}
	// As one value, so that a failure shows both streams.
	return Satisfy(func(o outcome) bool { return Must(And(checks...).Match(o)) })
}

func prints(parts ...string) types.GomegaMatcher  { return ends(0, "Stdout", parts...) }
func differs(parts ...string) types.GomegaMatcher { return ends(1, "Stdout", parts...) }
func fails(parts ...string) types.GomegaMatcher   { return ends(1, "Stderr", parts...) }

// writesOf returns the requests that an account's action has sent, dry runs and leases aside.
func writesOf(o *lab.Operator, action func()) (writes []string) {
	GinkgoHelper()
	before := len(Must(o.Writes()))
	action()
	for _, request := range Must(o.Writes())[before:] {
		writes = append(writes, request.String())
	}
	return writes
}

func expectNoWrite(action func()) {
	GinkgoHelper()
	Expect(writesOf(user, action)).To(BeEmpty())
}

func documents(manifests ...string) string { return strings.Join(manifests, "\n---\n") }

func configMap(name string, fields ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, strings.Join(fields, ", "))
}

// withMetadata adds fields to the metadata of one of these one-line manifests.
func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"
}

func deployment(name, podFields string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: 1, selector: {matchLabels: {app: %[1]s}}, "+
		"template: {metadata: {labels: {app: %[1]s}, %s}, spec: {containers: [{name: main, image: a, ports: [{containerPort: 80}], resources: {limits: {cpu: 1000m}}}]}}}}", name, podFields)
}

func job(name, image, fields string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: %q}]}}, %s}}", name, image, fields)
}

// widgets returns a CRD of a new group, and a function that gives the manifests of its objects.
func widgets() (crd string, widget func(name, spec string) string) {
	group := unique("g") + ".example.com"
	crd = fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s}, spec: {group: %[1]s, scope: Namespaced, "+
		"names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}", group)
	return crd, func(name, spec string) string {
		return fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: %s}, spec: {%s}}", group, name, spec)
	}
}

// stub returns the object that a manifest names, by default in the spec's namespace.
func stub(manifest string) *unstructured.Unstructured {
	object := Must(lab.Decode(manifest))[0]
	if object.GetNamespace() == "" {
		object.SetNamespace(here)
	}
	return object
}

func live(manifest string) (*unstructured.Unstructured, error) {
	object := stub(manifest)
	return object, cluster.Get(ctx, client.ObjectKeyFromObject(object), object)
}

// exists is false for an object that is being deleted.
func exists(manifest string) bool {
	GinkgoHelper()
	object, err := live(manifest)
	Expect(err).To(Or(Succeed(), MatchError(apierrors.IsNotFound, "not found")))
	return err == nil && object.GetDeletionTimestamp() == nil
}

func field(manifest string, path ...string) any {
	GinkgoHelper()
	value, _, _ := unstructured.NestedFieldNoCopy(Must(live(manifest)).Object, path...)
	return value
}

// edit merges YAML into an object, as a field manager.
func edit(manifest, manager, patch string) {
	GinkgoHelper()
	Expect(cluster.Patch(ctx, stub(manifest), lab.MergePatch(patch), client.FieldOwner(manager))).To(Succeed())
}
