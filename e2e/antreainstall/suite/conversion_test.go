package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

// These have the versions and the conversion of ippools in Antrea 1.x and 2.x. The webhook's Service does not exist.
const (
	poolSchema = "schema: {openAPIV3Schema: {type: object, properties: {%s: {type: string}}}}"
	poolCRD    = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ippools.crd.antrea.io, labels: {%s}}
spec:
  group: crd.antrea.io
  scope: Cluster
  names: {kind: IPPool, plural: ippools}
  versions:
    - {name: v1alpha2, served: true, storage: %t, ` + poolSchema + "}\n"
	poolConversion = "    - {name: v1beta1, served: true, storage: true, " + poolSchema + `}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: absent, namespace: kube-system}}}
`
)

func ipPool(version, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "crd.antrea.io/" + version, "kind": "IPPool", "metadata": map[string]any{"name": name},
	}}
}

var _ = Describe("Going back to a release that does not serve a CRD's conversion webhook", func() {
	var env *environment
	var old, converting string
	crd := func() client.Object { return antreatest.CRD("ippools.crd.antrea.io") }
	removeCRD := func() {
		Expect(client.IgnoreNotFound(env.Client.Delete(ctx, crd()))).To(Succeed())
		Eventually(env.Has).WithArguments(crd()).Should(BeFalse())
	}
	create := func(pool *unstructured.Unstructured) {
		GinkgoHelper()
		Eventually(func() error { return env.Client.Create(ctx, pool) }).Should(Succeed())
	}

	BeforeEach(func() {
		env = sharedEnvironment()
		removeCRD()
		DeferCleanup(func() {
			env.reset()
			removeCRD()
		})
		old = env.Release("2.7.0", standIn+fmt.Sprintf(poolCRD, "", true, "gateway"))
		converting = env.Release("2.7.1",
			standIn+fmt.Sprintf(poolCRD+poolConversion, "served-by: antrea-controller", false, "gateway", "subnetInfo"))
		env.Create(old, "rollout: {maxUnavailable: 100%}")
		env.Await(ready())
	})

	It("makes objects writable again, and restores the CRD once it has none", func() {
		pool := ipPool("v1alpha2", "old")
		create(pool)
		env.Change(converting)
		env.Change(old)
		env.Await(have("CRDsKept", "True", "StoredVersions", crd().GetName()))
		env.Patch(pool, "gateway: 10.0.0.1")

		env.Delete(pool)
		env.AwaitReconcile()
		env.Await(ready(), Not(ContainElement(HaveField("Type", "CRDsKept"))))
		Expect(env.Read(crd())).To(And(
			HaveField("Status.StoredVersions", ConsistOf("v1alpha2")),
			HaveField("Spec.Conversion.Strategy", apiextensionsv1.NoneConverter)))
	})

	It("reports an object that the newer release has stored, and keeps it whole under any override", func() {
		env.Change(converting)
		pool := ipPool("v1beta1", "new")
		pool.Object["subnetInfo"] = "10.0.0.1"
		create(pool)
		env.Edit(old, "overrides: [StoredVersions]")
		env.Await(available(), degraded("ConversionUnavailable", crd().GetName(), "v1beta1", "upgrade again"))

		env.Change(converting)
		Eventually(env.Read).WithArguments(ipPool("v1beta1", "new")).
			Should(HaveField("Object", HaveKeyWithValue("subnetInfo", "10.0.0.1")))
	})
})
