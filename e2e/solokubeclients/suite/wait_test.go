package suite_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
)

func ending(job, phase string) string {
	return strings.Replace(job, "template: {", fmt.Sprintf("template: {metadata: {annotations: {%s: %s}}, ", lab.PhaseAnnotation, phase), 1)
}

var _ = Describe("--wait", func() {
	It("times out on a Deployment whose pods are not ready, and names it", func() {
		web := deployment("web", "annotations: {"+lab.UnreadyAnnotation+": ''}")
		Expect(sync(web)).To(prints("1 created"))
		Expect(sync(web, "--wait", "--timeout=5s")).To(fails("timed out after 5s", "stdin:1: Deployment "+here+"/web: "))
		Expect(sync(deployment("web", ""), "--wait")).To(prints("all ready"))
	})

	It("waits for a Job to be complete, and stops when one has failed", Label("kc#686"), func() {
		Expect(sync(job("running", "a", ""))).To(prints("1 created"))
		Eventually(field).WithArguments(job("running", "", ""), "status", "startTime").ShouldNot(BeNil())
		Expect(sync(job("running", "a", ""), "--wait", "--timeout=5s")).To(fails("not yet Complete"))
		Expect(sync(ending(job("good", "a", ""), "Succeeded"), "--wait")).To(prints("all ready"))
		Expect(sync(ending(job("bad", "a", "backoffLimit: 0"), "Failed"), "--wait")).To(fails("BackoffLimitExceeded"))
	})

	It("takes a Job that has deleted itself for finished, and starts it again only when it changes", Label("kapp#333"), func() {
		once := ending(job("once", "a", "ttlSecondsAfterFinished: 0"), "Succeeded")
		Expect(sync(once, "--wait")).To(prints("1 created", "all ready"))
		Eventually(exists).WithArguments(once).Should(BeFalse())
		expectNoWrite(func() { Expect(sync(once, "--wait")).To(prints("1 unchanged", "all ready")) })
		Expect(sync(strings.Replace(once, `"a"`, `"b"`, 1), "--wait")).To(prints("1 created", "all ready"))
	})
})
