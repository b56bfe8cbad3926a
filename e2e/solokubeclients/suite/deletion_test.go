package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

// These are not in the fault tests, which allow no denied request: a namespace takes the operator's Role with it.
var _ = Describe("Deleting a namespace while run works in it", func() {
	var release *lab.Operator
	var other, far string

	BeforeEach(func() {
		other = newNamespace()
		far = InNamespace(other, ConfigMap("far"))
		release = install(lab.Values{"namespaces": []string{other}, "prune": lab.Values{"allowEmpty": true}})
		putSource("one", ConfigMap("near"), ConfigMap("goes"), far)
		Eventually(status).Should(SyncedAfter("3 created"))
	})

	deleteNamespace := func(name string) {
		GinkgoHelper()
		Expect(cluster.Delete(ctx, stub(Namespace(name)))).To(Succeed())
		Eventually(func() error { _, err := live(Namespace(name)); return err }).
			Should(MatchError(apierrors.IsNotFound, "not found"))
	}

	It("does not stall the set, if its objects leave the input afterwards", func() {
		deleteNamespace(other)
		putSource("one", ConfigMap("near"))
		Eventually(status).Should(And(Reports("Synced"), HaveKeyWithValue("objects", "1")))
		Expect(exists(ConfigMap("goes"))).To(BeFalse())
		Expect(field(ConfigMap("app"), "metadata", "annotations")).NotTo(ContainElement(other))
	})

	It("leaves the members outside it, if it is the set's own", func() {
		deleteNamespace(here)
		Eventually(release.Log).Should(MatchRegexp("Reconciler error|Cannot reconcile"))
		Expect(exists(far)).To(BeTrue())
	})
})
