package test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/inprocess"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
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

func TestRunRecordsAFailedJobBeforeItReportsIt(t *testing.T) {
	test(t, func(e *environment) {
		// The Job fails and is deleted during the sync that creates it, so no plan has seen the failure.
		var created atomic.Bool
		remove := e.cluster.Intercept(func(r inprocess.Request) error {
			switch {
			case r.User != operator || !strings.Contains(r.String(), "jobs"):
			case r.IsWrite():
				created.Store(true)
			case created.Load():
				time.Sleep(4 * workloadDelay)
			}
			return nil
		})
		e.putSource("one", failing)
		running := e.start()
		e.Eventually(e.status, time.Minute).Should(Reports("ObjectFailed"))
		running.Stop()
		remove()

		e.start()
		e.Expect(e.reconcilesDuring(period)).To(BeNumerically(">", 0))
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
