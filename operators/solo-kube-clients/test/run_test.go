package test

import (
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

func TestRunPrunesNothingWhileASourceHasLostItsLabel(t *testing.T) {
	test(t, func(e *environment) {
		running, db := e.start(), ConfigMap("db")
		e.putSource("one", ConfigMap("web"))
		e.Eventually(e.status).Should(SyncedAfter("1 created"))
		e.putSource("two", db)
		e.Eventually(e.status).Should(And(SyncedAfter("1 created"), HaveKeyWithValue("objects", "2")))
		original := must(e.live(db)).GetUID()

		running.Stop()
		e.edit(ConfigMap("two"), "kubectl-replace", "metadata: {labels: null}")
		e.start()
		e.Eventually(e.status).Should(Reports("IncompleteInput", "ConfigMap two no longer has the label"))
		e.putSource("one", ConfigMap("web"), ConfigMap("added"))
		e.Eventually(e.exists).WithArguments(ConfigMap("added")).Should(BeTrue())

		// Deleting the source and creating it again.
		e.delete(ConfigMap("two"))
		e.Eventually(e.status).Should(Reports("IncompleteInput", "two was deleted"))
		e.putSource("two", db)
		e.Eventually(e.status).Should(Reports("Synced"))
		e.Expect(e.live(db)).To(HaveField("GetUID()", original))
	})
}

func TestRunDefersPruningAcrossARestartAndRepairsDriftMeanwhile(t *testing.T) {
	test(t, func(e *environment) {
		old, next := ConfigMap("old"), ConfigMap("next")
		running := e.start()
		e.putSource("one", old, Deployment("web", ""))
		e.Eventually(e.status).Should(SyncedAfter("2 created"))
		e.putSource("one", next, Deployment("web", NeverReady))
		e.Eventually(e.status).Should(Reports("Progressing", "Deployment "+here+"/web", "pruning waits"))

		running.Stop()
		e.start()
		e.delete(next)
		e.Eventually(e.exists).WithArguments(next).Should(BeTrue())
		e.Expect(e.reconcilesDuring(4 * period)).To(BeNumerically(">", 3))
		e.Expect(e.exists(old)).To(BeTrue())

		e.putSource("one", next, Deployment("web", "annotations: {a: b}"))
		e.Eventually(e.status).Should(SyncedAfter("1 pruned"))
	})
}
