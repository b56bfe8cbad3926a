package suite_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("A rollout", func() {
	It("restarts only the workload whose config has changed, within the limit", Label("antrea#723"), func() {
		env := installed(standIn)
		reformatted := env.Change(
			agentConfig("# a comment", `tunnelType: "geneve"`),
			`antreaCNIConfig: '{"plugins":[{"type":"antrea"}],"name":"stand-in"}'`)
		Expect(reformatted.Starts).To(BeEmpty())
		Expect(env.File("antrea-agent.conf")).To(ContainSubstring("# a comment"))
		Expect(env.Change(agentConfig("packetInRate: 1"))).To(Equal(antreatest.Trace{
			Starts:         slices.Repeat([]string{"agent v2.7.0"}, nodes),
			FewestReady:    nodes - 1,
			MaxUnavailable: 1,
		}))
		Expect(env.Change(antreatest.QuietController).Starts).To(Equal([]string{"controller v2.7.0"}))
		both := env.Change("antreaControllerConfig: null", `antreaCNIConfig: '{"plugins":[{"type":"antrea"}]}'`,
			"rollout: {maxUnavailable: 50%}")
		Expect(both.Phases()).To(Equal([]string{"controller v2.7.0", "agent v2.7.0"}))
		Expect(both.MaxUnavailable).To(Equal(nodes / 2))
	})

	It("that crashes agents stops at the limit, is reported, and is undone by a revert", func() {
		env := installed(standIn)
		t := env.TraceOf(func() {
			env.Edit(agentConfig(antreainstall.Poison), antreatest.QuietController)
			env.Await(
				available(),
				degraded("CrashLoopBackOff", "container antrea-agent of pod antrea-agent-"),
				have("Progressing", "True", "Deploying", "1 of 4 pods updated"))
			env.restart()
			env.Edit("antreaAgentConfig: null, antreaControllerConfig: null")
			env.Await(ready())
		})
		Expect(t).To(Equal(antreatest.Trace{
			Starts:         []string{"controller v2.7.0", "agent v2.7.0", "agent v2.7.0", "controller v2.7.0"},
			FewestReady:    nodes - 1,
			MaxUnavailable: 1,
		}))
	})

	It("under a limit of 50% replaces two agents at once, and stops if they crash", func() {
		const limit = nodes / 2
		env := installed(standIn)
		trace := env.TraceOf(func() {
			env.Edit(agentConfig(antreainstall.Poison), "rollout: {maxUnavailable: 50%}")
			env.Await(available(), degraded("CrashLoopBackOff"))
			// No new agent becomes ready, so a limit of 1 would never get this far.
			Eventually(env.Agents).Should(HaveField("Status.UpdatedNumberScheduled", BeNumerically(">=", limit)))
			env.Edit("antreaAgentConfig: null")
			env.Await(ready())
		})
		Expect(trace.MaxUnavailable).To(Equal(limit))
		// Kubernetes may delete one pod too many, when it has seen only the first of two deletions.
		Expect(trace.FewestReady).To(BeElementOf(nodes-limit, nodes-limit-1))
	})

	It("pauses when the controller is lost halfway", Label("antrea#2534"), func() {
		env := installed(standIn)
		env.Edit(agentConfig(antreainstall.Poison))
		env.Await(degraded("CrashLoopBackOff"))
		old := slices.DeleteFunc(Must(env.Pods(agent)), func(p corev1.Pod) bool { return !antreainstall.IsReady(p) })
		env.SetUnready(Must(env.Pods(controller)), true)
		Eventually(env.Agents).Should(HaveField("Spec.UpdateStrategy.Type", appsv1.OnDeleteDaemonSetStrategyType))
		env.SetUnready(old, true)
		Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeZero()))
		env.SetUnready(old, false)
		env.SetUnready(Must(env.Pods(controller)), false)
		Eventually(env.Agents).Should(HaveField("Spec.UpdateStrategy.Type", appsv1.RollingUpdateDaemonSetStrategyType))
		Expect(env.AgentUIDs()).To(ContainElements(old[0].UID, old[1].UID, old[2].UID))
	})
})
