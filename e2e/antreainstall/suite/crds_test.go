package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

var _ = Describe("An upgrade", func() {
	It("is refused while it drops a CRD version that is still stored", Label("antrea#6261"), func() {
		const schema = "schema: {openAPIV3Schema: {type: object}}"
		const v1 = "    - {name: v1, served: true, storage: true, " + schema + "}\n"
		const alpha = "    - {name: v1alpha1, served: true, storage: %t, " + schema + "}\n"
		own := replace(standIn, "samples", "relics", "Sample", "Relic")
		env := installed(replace(own, v1, fmt.Sprintf(alpha, true)))
		env.Change(env.Release("2.7.1", replace(own, v1, v1+fmt.Sprintf(alpha, false))))
		env.ExpectRefusal(env.Release("2.7.2", own), "StoredVersions", "relics.stand-in.invalid v1alpha1")
		env.Change(env.Release("2.7.2", own), "overrides: [StoredVersions]")
		crd := antreatest.CRD("relics.stand-in.invalid")
		Expect(env.Read(crd)).To(And(
			HaveField("Status.StoredVersions", ConsistOf("v1")),
			HaveField("Spec.Versions", HaveLen(1))))

		By("keeping the newer CRD on the way back")
		env.Change(env.Release("2.7.0", replace(own, v1, fmt.Sprintf(alpha, true))))
		env.Await(have("CRDsKept", "True", "StoredVersions", crd.Name))
	})

	It("removes a conversion webhook that Antrea has written its CA into", func() {
		plain := replace(standIn, "samples", "groups", "Sample", "Group")
		converting := replace(plain, "  name: groups.stand-in.invalid\nspec:\n", `  name: groups.stand-in.invalid
  labels: {served-by: antrea-controller}
spec:
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: antrea, namespace: kube-system}}}
`)
		env := installed(converting)
		crd := func() (client.Object, error) { return env.Read(antreatest.CRD("groups.stand-in.invalid")) }
		Eventually(crd).Should(HaveField("Spec.Conversion.Webhook.ClientConfig.CABundle", Not(BeEmpty())))
		env.Change(env.Release("2.7.1", converting))
		Expect(crd()).To(HaveField("Spec.Conversion.Webhook.ClientConfig.CABundle", Not(BeEmpty())))
		env.Change(env.Release("2.7.2", plain))
		Expect(crd()).To(HaveField("Spec.Conversion",
			&apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}))
	})
})
