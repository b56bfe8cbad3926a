package test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/fixtures"
)

var failing = Ending(Job("migrate", "a", "backoffLimit: 0, ttlSecondsAfterFinished: 0"), "Failed")

func TestAnIncompleteInputDoesNotForgetHowAJobEnded(t *testing.T) {
	test(t, func(e *environment) {
		dir := WriteFiles(e.t, map[string]string{"top.yaml": ConfigMap("top"), "db/migrate.yaml": failing})
		e.Expect(e.run("", setArgs("sync", "-Rf", dir, "--wait")...)).To(Fails("Job " + here + "/migrate"))
		e.Eventually(func() error { _, err := e.live(failing); return err }).ShouldNot(Succeed())
		e.Expect(e.writesOf(user, func() {
			e.Expect(e.run("", setArgs("sync", "-f", dir)...)).To(Prints("1 unchanged"))
			e.Expect(e.run("", setArgs("sync", "-Rf", dir, "--wait")...)).To(Fails("it failed, and has since been deleted"))
		})).NotTo(ContainElement(ContainSubstring("jobs")))
	})
}

func TestAJobStaysFailedAfterAChangeThatDoesNotRunItAgain(t *testing.T) {
	test(t, func(e *environment) {
		lasting := strings.Replace(failing, "ttlSecondsAfterFinished: 0", "ttlSecondsAfterFinished: 600", 1)
		e.Expect(e.sync(lasting, "--wait")).To(Fails("Job " + here + "/migrate"))
		relabelled := WithMetadata(lasting, "labels: {version: b}")
		e.Expect(e.sync(relabelled)).To(Prints("1 configured"))
		e.delete(relabelled)
		e.Expect(e.sync(relabelled, "--wait")).To(Fails("it failed, and has since been deleted"))
	})
}

func TestAFailedJobKeepsRunFromBeingReadyAcrossARestart(t *testing.T) {
	test(t, func(e *environment) {
		running := e.start()
		e.putSource("one", failing)
		e.Eventually(e.status).Should(Reports("ObjectFailed", "has since been deleted"))
		e.Expect(e.writesOf(operator, func() {
			running.Stop()
			e.start()
			e.Expect(e.reconcilesDuring(4 * period)).To(BeNumerically(">", 3))
		})).NotTo(ContainElement(ContainSubstring("jobs")))
		e.Expect(e.status()).To(Reports("ObjectFailed"))
	})
}

// kapp#333
func TestAJobThatDeletedItselfRunsAgainOnlyWhenItChanges(t *testing.T) {
	test(t, func(e *environment) {
		once := Ending(Job("once", "a", "ttlSecondsAfterFinished: 0"), "Succeeded")
		e.Expect(e.sync(once, "--wait")).To(Prints("1 created", "all ready"))
		e.Eventually(e.exists).WithArguments(once).Should(BeFalse())
		e.expectNoWrite(func() { e.Expect(e.sync(once, "--wait")).To(Prints("1 unchanged", "all ready")) })
		e.Expect(e.sync(strings.Replace(once, `"a"`, `"b"`, 1), "--wait")).To(Prints("1 created", "all ready"))
	})
}
