package test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// withCanary returns an install whose canary is node-3. Its limit would let two agents be replaced at once.
func withCanary(t *testing.T, g *WithT, version, manifest, settings string) *environment {
	t.Helper()
	rollout := "rollout: {maxUnavailable: 2, canary: {nodeSelector: {matchLabels: {canary: 'yes'}}, " + settings + "}}"
	env := installed(t, g, version, manifest, rollout)
	env.LabelNode("node-3", "canary", "yes")
	return env
}

func (env *environment) awaitCanary(phase v1.CanaryPhase) v1.CanaryStatus {
	env.Helper()
	env.Eventually(env.status).Should(HaveField("Canary", HaveValue(HaveField("Phase", phase))))
	return *env.status().Canary
}

func approval(change string) string { return "rollout: {canary: {approved: '" + change + "'}}" }

func TestCanarySoaksAcrossRestartsAndAgainAfterAFault(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.7.0", standIn, "soakSeconds: 900")
		monitor := env.Monitor()
		env.Edit(harmless)
		first := env.awaitCanary(v1.CanarySoaking)
		env.expectIdle()

		canary := env.agentsOn("node-3")
		env.SetUnready(canary, true)
		env.awaitCanary(v1.CanaryUpdating)
		env.SetUnready(canary, false)
		second := env.awaitCanary(v1.CanarySoaking)
		g.Expect(second.SoakEnds.Sub(first.SoakEnds.Time)).To(BeNumerically(">", 7*time.Minute))

		env.restart()
		inprocess.Advance(time.Until(second.SoakEnds.Time) - time.Second)
		env.Await(have("Ready", "False", "Deploying", "the canaries soak until"))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3"}))
		g.Expect(env.Await(ready()).Canary).To(BeNil())
		g.Expect(env.events()).NotTo(ContainElement(HaveField("Reason", "RolloutHung")))
	})
}

func TestApprovalCoversOneChangeAndAllItsGossipSteps(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.6.0", older, "manualApproval: true, soakSeconds: 5")
		g.Expect(env.Change(antreatest.QuietController).Starts).To(Equal([]string{"controller v2.6.0"}))

		monitor := env.Monitor()
		env.Edit(env.Release("2.7.0", standIn), approval("a guess"))
		upgrade := env.awaitCanary(v1.CanaryAwaitingApproval).Change
		env.expectIdle()
		inprocess.Advance(11 * time.Minute)
		env.Await(have("Ready", "False", "Deploying", "set spec.rollout.canary.approved to "+upgrade))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3"}))
		env.Edit(approval(upgrade))
		env.Await(ready())
		g.Expect(monitor.Report(0).Deleted).To(Equal(slices.Repeat([]string{"node-3", "node-1", "node-2", "node-4"}, 3)))

		monitor = env.Monitor()
		env.restartAgents()
		restart := env.awaitCanary(v1.CanaryAwaitingApproval).Change
		g.Expect(restart).NotTo(Equal(upgrade))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3"}))
	})
}

func TestFailingCanaryStopsTheRolloutAndARevertNeedsNoApproval(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.7.0", standIn, "manualApproval: true")
		monitor := env.Monitor()
		env.Edit(agentConfig(antreainstall.Poison))
		env.Await(available(), degraded("CanaryFailed", "on node-3 keeps crashing"))
		env.Edit(approval(env.awaitCanary(v1.CanaryFailed).Change))
		inprocess.Advance(11 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3"}))

		env.Edit("antreaAgentConfig: null")
		env.Await(ready())
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3", "node-3"}))
	})
}

func TestFailedSpecIsRevertedAndNotTriedAgainUntilItChanges(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.6.0", older, "autoRevert: true")
		reverted := And(available(), have("Progressing", "False", "AsExpected"),
			degraded("RolledBack", "on node-3 keeps crashing. The revert replaces that pod"))
		trace := env.TraceOf(func() {
			env.Edit(env.Release("2.7.0", standIn), agentConfig(antreainstall.Poison))
			g.Expect(env.Await(reverted)).To(And(HaveField("Version", "2.6.0"), HaveField("TargetVersion", "2.6.0")))
		})
		g.Expect(trace.Starts).
			To(Equal([]string{"controller v2.7.0", "agent v2.7.0 plain", "agent v2.6.0", "controller v2.6.0"}))
		g.Expect(env.WritesDuring(func() {
			env.restart()
			env.Edit("rollout: {maxUnavailable: 1}")
			env.Await(reverted)
			inprocess.Advance(5 * time.Minute)
		})).To(BeEmpty())

		env.Edit("antreaAgentConfig: null")
		g.Expect(env.Await(ready()).Version).To(Equal("2.7.0"))
	})
}

func TestCanaryThatNeverReportsHealthyIsRevertedAtTheDeadline(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.7.0", standIn+antreatest.AgentInfoCRD, "autoRevert: true")
		monitor := env.Monitor()
		env.Edit(agentConfig(antreainstall.Disconnect), "rollout: {progressDeadlineSeconds: 60}")
		env.Await(have("Progressing", "True", "Deploying", "waiting for a canary", "OpenflowConnectionUp"))
		env.Await(degraded("RolledBack", "after 1m0s", "OpenflowConnectionUp"), have("Progressing", "False", "AsExpected"))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3", "node-3"}))

		env.Edit("rollout: {canary: {autoRevert: false}}")
		env.Await(degraded("CanaryFailed"))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3", "node-3", "node-3"}))
	})
}

func TestCanaryNeedsAReadyNodeAndAValidSelector(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.7.0", standIn, "soakSeconds: 1")
		env.ExpectRefusal("rollout: {canary: {nodeSelector: {matchExpressions: [{key: a, operator: Is}]}}}",
			"InvalidAntreaInstallCR", "spec.rollout.canary.nodeSelector")
		env.KillNode("node-3")
		monitor := env.Monitor()
		env.Edit(harmless)
		env.Await(degraded("NoCanaryNodes"))
		g.Expect(monitor.Report(0).Deleted).To(BeEmpty())

		env.LabelNode("node-4", "canary", "yes")
		env.Await(ready())
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-4", "node-1", "node-2"}))
	})
}

func TestZonesAreRolledOneAtATime(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "rollout: {maxUnavailable: 100%, minReadySeconds: 5, oneZoneAtATime: true}")
		env.SpreadOverZones("b", "a")
		monitor := env.Monitor()
		env.Change(harmless)
		g.Expect(monitor.Report(5 * time.Second)).To(And(
			HaveField("Deleted", []string{"node-2", "node-4", "node-1", "node-3"}), HaveField("MostUnavailable", 2)))
	})
}
