package suite_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("Pruning keeps", func() {
	stays := ConfigMap("stays")

	It("a Namespace that it may not search, which the chart allows only where the set may have objects", func() {
		values := lab.Values{"clusterKinds": []string{"namespaces"}, "prune": lab.Values{"namespaces": true}}
		name := unique("doomed")
		release, doomed := install(values), Namespace(name)
		putSource("one", stays, doomed)
		Eventually(status).Should(SyncedAfter("2 created"))
		putSource("one", stays)
		Eventually(status).Should(HaveKeyWithValue("notes", ContainSubstring("cannot be searched for objects to keep")))
		Expect(exists(doomed)).To(BeTrue())

		values["namespaces"] = []string{name}
		Expect(release.Upgrade(ctx, values)).To(Succeed())
		Expect(release.Start(ctx)).To(Succeed())
		Eventually(exists).WithArguments(doomed).Should(BeFalse())

		By("still not reading Secrets anywhere else")
		account := "--as=system:serviceaccount:" + here + ":" + release.Name
		Must(cluster.Kubectl(ctx, "", "get", "configmaps", "-n", here, account))
		for _, other := range []string{here, "kube-system"} {
			output, _ := cluster.Kubectl(ctx, "", "get", "secrets", "-n", other, account)
			Expect(output).To(ContainSubstring("secrets is forbidden"))
		}
	})
})

var _ = Describe("An immutable change", func() {
	It("of a volume is refused with a warning about its data", func() {
		disk := unique("disk")
		Expect(sync(Documents(Claim("data", "fast"), Volume(disk, "/a")))).To(Prints("2 created"))
		refused := sync(Documents(Claim("data", "slow"), Volume(disk, "/b")))
		Expect(refused).To(Fails("replace=true"))
		Expect(strings.Count(refused.Stderr, "data will be lost")).To(Equal(2))
		Expect(diff(Annotated(Claim("data", "slow"), "microoperators.io/replace: 'true'"))).
			To(Warns(1, "would be replaced: the volume's data will be lost"))
	})

	It("does not replace a ConfigMap that has someone else's key", func() {
		frozen := func(value string) string {
			manifest := strings.Replace(ConfigMap("frozen", "a: "+value), " data:", " immutable: true, data:", 1)
			return Annotated(manifest, "microoperators.io/replace: 'true'")
		}
		Expect(sync(ConfigMap("frozen", "a: one"))).To(Prints("1 created"))
		edit(frozen("one"), "kubectl-edit", "data: {theirs: b}")
		Expect(sync(frozen("one"))).To(Prints("1 configured"))
		Expect(sync(frozen("two"))).To(Fails("someone else wrote would be lost: theirs"))
		Expect(Must(live(frozen("one"))).Object["data"]).To(HaveKey("theirs"))
	})
})
