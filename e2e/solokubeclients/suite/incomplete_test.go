package suite_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("An input that may be incomplete", func() {
	It("is accepted when the chart's values lift the guards", func() {
		dir := WriteFiles(GinkgoTB(), map[string]string{
			"a.yaml":     Claim("data", "fast"),
			"sub/b.yaml": ConfigMap("unread"),
		})
		release := install(lab.Values{
			"kinds": []string{"configmaps", "persistentvolumeclaims", "deployments.apps"}, "takeOver": true,
			"source": lab.Values{"path": dir, "ignoreSubfolders": true},
			"prune":  lab.Values{"volumes": true, "beforeReady": true},
		})
		Eventually(exists).WithArguments(Claim("data", "fast")).Should(BeTrue())
		fromHelm := Annotated(ConfigMap("from-helm"), "meta.helm.sh/release-name: old")
		Expect(cluster.Create(ctx, stub(fromHelm))).To(Succeed())
		next := filepath.Join(dir, ".next")
		Expect(os.WriteFile(next, []byte(Documents(ConfigMap("from-helm"), Deployment("web", NeverReady))), 0o600)).
			To(Succeed())
		Expect(os.Rename(next, filepath.Join(dir, "a.yaml"))).To(Succeed())
		Eventually(exists).WithArguments(Claim("data", "fast")).Should(BeFalse())
		Expect(live(fromHelm)).To(HaveField("GetLabels()", HaveKey(PartOf)))
		Expect(exists(ConfigMap("unread"))).To(BeFalse())
		Expect(release.Denied()).To(BeEmpty())
	})
})
