package suite_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("list and watch", func() {
	It("take kubectl's flags and kinds", func() {
		label := "tier=" + here
		Expect(
			sync(Documents(WithMetadata(ConfigMap("b"), "labels: {tier: "+here+"}"), ConfigMap("a"), Deployment("web", "")),
				"--wait"),
		).To(Prints("3 created"))
		Expect(run("", "list", "cm", "-n", here).Stdout).To(MatchRegexp(`^NAME .*\na .*\nb .*\n$`))
		Expect(run("", "list", "-A", "-l", label).Stdout).To(MatchRegexp(`^NAMESPACE .*\n%s +configmap/b .*\n$`, here))
		Expect(run("", "list", "deploy,po", "-n", here, "-ojson")).To(Prints(`"kind": "Deployment"`, `"kind": "Pod"`))
		Expect(run("", "list", "widgets")).To(Fails("widgets", "configmaps"))
		Expect(run("", "list", "-o", "wide")).To(Fails("wide", "yaml"))
	})

	It("print each change until they are interrupted", func() {
		cmd, out := user.Command("watch", "cm", "-n", here), gbytes.NewBuffer()
		cmd.Stdout, cmd.Stderr = out, out
		Expect(cmd.Start()).To(Succeed())
		DeferCleanup(func() { _ = cmd.Process.Kill() })
		Eventually(out).Should(gbytes.Say(`configmaps=0`))
		Expect(sync(ConfigMap("seen"))).To(Prints("1 created"))
		Eventually(out).Should(gbytes.Say(`configmaps=1.*seen`))
		Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
		Expect(cmd.Wait()).To(Succeed())
	})
})
