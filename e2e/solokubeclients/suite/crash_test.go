package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/faults"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("A sync that is killed", func() {
	It("has put its objects on record", func() {
		stays, stray := ConfigMap("stays"), InNamespace(newNamespace(), Deployment("stray", ""))
		Expect(sync(stays)).To(Prints("1 created"))
		dir := WriteFiles(GinkgoTB(), map[string]string{"a.yaml": Documents(stays, stray)})
		Expect(faults.Interrupt(user, 2, setArgs("sync", "-f", dir)...)).To(HaveSuffix("/deployments/stray"))
		// Its holder is known to be dead, so there is no need to wait for the lease to expire.
		Expect(cluster.Delete(ctx, stub(Lease))).To(Succeed())
		Expect(sync(stays)).To(Prints("stray pruned"))
	})
})
