package suite_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("--wait", func() {
	It("waits for a Job to be complete, and stops when one has failed", Label("kc#686"), func() {
		Expect(sync(Ending(Job("good", "a", ""), "Succeeded"), "--wait")).To(Prints("all ready"))
		Expect(sync(Ending(Job("bad", "a", "backoffLimit: 0"), "Failed"), "--wait")).To(Fails("BackoffLimitExceeded"))
	})
})

var _ = Describe("A failed Job that deletes itself", func() {
	failing := Ending(Job("migrate", "a", "backoffLimit: 0, ttlSecondsAfterFinished: 0"), "Failed")

	It("fails each later --wait, until its manifest changes", func() {
		Expect(sync(failing, "--wait")).To(Fails("Job " + here + "/migrate"))
		Eventually(func() error { _, err := live(failing); return err }).ShouldNot(Succeed())
		expectNoWrite(func() { Expect(sync(failing, "--wait")).To(Fails("it failed, and has since been deleted")) })
		Expect(sync(strings.Replace(failing, "Failed", "Succeeded", 1), "--wait")).To(Prints("1 created", "all ready"))
	})
})
