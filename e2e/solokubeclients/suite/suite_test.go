// Package suite_test runs the real solo-kube-clients against a lab cluster. A label such as kc#192 names the field
// failure that a spec guards against: kc is fluxcd/kustomize-controller, k8s is kubernetes/kubernetes, and kgw is
// kgateway-dev/kgateway.
package suite_test

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var (
	ctx     = context.Background()
	theLab  *lab.Lab
	env     *solokubeclients.Environment
	cluster *lab.Cluster
	// user runs the commands. It is a service account that may do anything, so that the audit log has its requests.
	user *lab.Operator
	// here is the present spec's own namespace.
	here   string
	serial int
)

var (
	all            = []string{"*"}
	allPermissions = lab.Values{
		"extraRules": []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}, {NonResourceURLs: all, Verbs: all}},
	}
)

func TestSuite(t *testing.T) { RunSuite(t, "solo-kube-clients") }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	env = Must(solokubeclients.NewEnvironment(ctx, theLab))
	cluster = env.Cluster
	user = Must(cluster.Install(ctx, env.Binary, allPermissions))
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

func run(stdin string, args ...string) Result {
	GinkgoHelper()
	result := solokubeclients.Capture(user.Command(args...), stdin)
	Expect(result.Stderr).NotTo(Or(ContainSubstring("DATA RACE"), ContainSubstring("panic")))
	return result
}

func setArgs(command string, args ...string) []string {
	return append([]string{command, "-n", here, "--applyset", "app", "--prune"}, args...)
}

func sync(manifests string, args ...string) Result {
	GinkgoHelper()
	return run(manifests, setArgs("sync", append(args, "-f", "-")...)...)
}

func diff(manifests string) Result {
	GinkgoHelper()
	return run(manifests, setArgs("diff", "-f", "-")...)
}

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
