package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

func TestPruningWaitsOnlyForTheObjectsThatTheSyncChanged(t *testing.T) {
	test(t, func(e *environment) {
		old, next := ConfigMap("old"), ConfigMap("next")
		e.Expect(e.sync(Documents(old, Deployment("web", "")))).To(Prints("2 created"))
		stuck := Documents(next, Deployment("web", NeverReady))
		for range 2 {
			e.Expect(e.sync(stuck, "--wait", "--timeout=4s")).To(Fails("pruning waits", "--prune-before-ready", "timed out"))
			e.Expect(e.exists(old)).To(BeTrue())
		}
		e.Expect(e.sync(stuck, "--wait", "--timeout=3s", "--prune-before-ready").Stdout).To(ContainSubstring("old pruned"))
		e.Expect(e.sync(Deployment("web", NeverReady), "--wait", "--timeout=3s").Stdout).To(ContainSubstring("next pruned"))

		e.Expect(e.sync(Documents(old, Deployment("web", NeverReady)))).To(Prints("1 created"))
		e.Expect(e.sync(Deployment("web", "annotations: {a: b}"), "--wait")).To(Prints("old pruned", "all ready"))
	})
}

func TestWaitTimesOutOnAnUnreadyDeploymentAndNamesIt(t *testing.T) {
	test(t, func(e *environment) {
		web := Deployment("web", NeverReady)
		e.Expect(e.sync(web)).To(Prints("1 created"))
		e.Expect(e.sync(web, "--wait", "--timeout=5s")).
			To(Fails("timed out after 5s", "stdin:1: Deployment "+here+"/web: "))
		e.Expect(e.sync(Deployment("web", ""), "--wait")).To(Prints("all ready"))
	})
}

// kc#686
func TestWaitTimesOutOnAJobThatIsStillRunning(t *testing.T) {
	test(t, func(e *environment) {
		running := Job("running", "a", "")
		e.Expect(e.sync(running)).To(Prints("1 created"))
		started := lab.MergePatch("status: {startTime: '2000-01-01T00:00:00Z', active: 1}")
		e.Expect(e.client.Status().Patch(e.ctx, stub(running), started)).To(Succeed())
		e.Expect(e.sync(running, "--wait", "--timeout=5s")).To(Fails("not yet Complete"))
	})
}
