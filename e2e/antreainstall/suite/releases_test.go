package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// The fresh install comes second, because the first spec's uninstall also removes what reset leaves behind.
var _ = Describe("With Antrea's real releases", Ordered, func() {
	It("the replaced operator's sample asks for a release, takes over in place, and upgrades to 2.7.0", func() {
		env := sharedEnvironment()
		env.InstallAsReplacedOperator(GinkgoTB(), v1.Kubernetes)
		takeover := env.TakeOverFromReplacedOperator(GinkgoTB(), v1.Kubernetes)
		DeferCleanup(env.uninstall)
		Expect(takeover.FewestReady).To(Equal(nodes))

		// The upgrade has to remove this conversion webhook, although Antrea's controller owns a field of it.
		Eventually(env.Read).WithArguments(antreatest.CRD("clustergroups.crd.antrea.io")).
			Should(HaveField("Spec.Conversion.Webhook.ClientConfig.CABundle", Not(BeEmpty())))
		env.UpgradeThroughRealReleases(GinkgoTB())
		env.expectIdle()
	})

	It("a fresh install of the newest one succeeds", func() {
		env := sharedEnvironment()
		DeferCleanup(env.uninstall)
		env.InstallRealRelease(GinkgoTB(), v1.Kubernetes, "2.7.0")
	})
})
