package suite_test

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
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
		Expect(both.FewestReady).To(BeNumerically(">=", nodes/2))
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
		Expect(trace.FewestReady).To(Equal(nodes - limit))
	})

	It("replaces no agent while the controller is lost halfway", Label("antrea#2534"), func() {
		env := installed(standIn)
		env.Edit(agentConfig(antreainstall.Poison))
		env.Await(degraded("CrashLoopBackOff"))
		old := slices.DeleteFunc(Must(env.Pods(agent)), func(p corev1.Pod) bool { return !antreainstall.IsReady(p) })
		env.SetUnready(Must(env.Pods(controller)), true)
		env.SetUnready(old, true)
		Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeZero()))
		env.AwaitReconcile()
		env.SetUnready(Must(env.Pods(controller)), false)
		Eventually(env.Controller).Should(HaveField("Status.AvailableReplicas", BeEquivalentTo(1)))
		env.AwaitReconcile()
		env.SetUnready(old, false)
		Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeEquivalentTo(nodes-1)))
		env.AwaitReconcile()
		Expect(env.Pods(agent)).To(HaveEach(HaveField("DeletionTimestamp", BeNil())))
		Expect(env.AgentUIDs()).To(ContainElements(old[0].UID, old[1].UID, old[2].UID))
	})

	It("keeps to its limit with minReadySeconds, although the operator is killed as it goes", func() {
		const limit, minReady = nodes / 2, 2 * time.Second
		env := installed(standIn)
		monitor := env.monitor()
		// No agent has been ready for that long yet, so Kubernetes would replace them all at once.
		env.Edit(agentConfig("packetInRate: 1"), "rollout: {maxUnavailable: 50%, minReadySeconds: 2}")
		for _, deleted := range []int{1, limit + 1} {
			Eventually(func() int { return len(monitor.Report(0).Deleted) }).Should(BeNumerically(">=", deleted))
			env.restart()
		}
		env.Await(ready())
		Expect(monitor.Report(minReady)).To(And(
			HaveField("MostAfterDeletion", BeNumerically("<=", limit)),
			HaveField("Deleted", ConsistOf(allNodes))))
	})

	It("follows kubectl rollout restart, and stops while it is paused", func() {
		env := installed(standIn)
		monitor := env.monitor()
		release := env.HoldNewAgents()
		env.kubectl("-n kube-system rollout restart daemonset/antrea-agent")
		env.AwaitHeldAgents(1)

		env.Patch(antreatest.Install(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		env.Await(have("Paused", "True", "Paused"))
		release()
		Eventually(env.Agents).Should(HaveField("Status.NumberAvailable", BeEquivalentTo(nodes)))
		env.AwaitReconcile()
		Expect(monitor.Report(0).Deleted).To(HaveLen(1))

		env.Patch(antreatest.Install(), "metadata: {annotations: null}")
		env.AwaitAgents()
		env.Await(ready())
		Expect(monitor.Report(0)).To(And(HaveField("MostUnavailable", 1), HaveField("Deleted", ConsistOf(allNodes))))
	})

	It("passes a dead node that has the controller, and updates it when it returns", Label("calico#9540"), func() {
		// The operator waits out the controller's grace period.
		quick := replace(standIn, "      containers:\n", "      terminationGracePeriodSeconds: 1\n      containers:\n")
		env := installed(quick)
		Expect(env.Pods(controller)).To(ConsistOf(HaveField("Spec.NodeName", "node-1")))
		env.KillNode("node-1")
		DeferCleanup(env.ReviveNode, "node-1")
		monitor := env.monitor()
		env.Edit(env.Release("2.7.1", quick))
		Expect(env.Await(ready(), have("NodesDown", "True", "NotReady", "node-1"))).To(And(
			HaveField("Version", "2.7.1"), HaveField("Agents.SkippedNodes", ConsistOf("node-1"))))
		Expect(monitor.Report(0)).To(And(HaveField("MostUnavailable", 1), HaveField("Deleted", ConsistOf(allNodes[1:]))))

		env.ReviveNode("node-1")
		env.AwaitAgents()
		env.Await(ready(), Not(ContainElement(HaveField("Type", "NodesDown"))))
		Expect(monitor.Report(0).Deleted).To(ConsistOf(allNodes))
	})

	It("of examples/canary.yaml waits for the canary's AntreaAgentInfo and an approval, and goes by zones", func() {
		env := sharedEnvironment()
		env.Create(env.Release("2.7.0", standIn+antreatest.AgentInfoCRD))
		env.Await(ready())
		env.SpreadOverZones("b", "a")
		env.LabelNode("node-3", "example.com/canary", "true")
		env.SetAgentInfo("node-3", antreainstall.StaleInfo)
		DeferCleanup(env.SetAgentInfo, "node-3", "")
		Eventually(env.Has).WithArguments(antreainstall.AgentInfo("node-3")).Should(BeTrue())

		monitor := env.monitor()
		example := Must(lab.Decode(string(Must(os.ReadFile(antreainstall.Example("canary.yaml"))))))[0]
		rollout := Must(json.Marshal(example.Object["spec"].(map[string]any)["rollout"]))
		env.Edit("rollout: " + string(rollout))
		env.Edit(agentConfig("packetInRate: 1"), "rollout: {minReadySeconds: 0, canary: {soakSeconds: 1}}")
		env.Await(have("Progressing", "True", "Deploying", "AntreaAgentInfo node-3"))

		env.SetAgentInfo("node-3", "")
		canary := env.Await(have("Progressing", "True", "Deploying", "spec.rollout.canary.approved")).Canary
		Expect(canary.Phase).To(Equal(v1.CanaryAwaitingApproval))
		env.AwaitReconcile()
		Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3"}))

		env.Edit("rollout: {canary: {approved: '" + canary.Change + "'}}")
		env.Await(ready())
		Expect(monitor.Report(0)).To(And(
			HaveField("MostUnavailable", 1),
			HaveField("Deleted", Equal([]string{"node-3", "node-2", "node-4", "node-1"}))))
	})

	DescribeTable("has settings that the API server refuses", func(rollout, message string) {
		patch := "spec: {release: {version: 2.7.0}, rollout: " + rollout + "}"
		install := Must(lab.Decode(patch))[0]
		install.SetGroupVersionKind(v1.GroupVersion.WithKind("AntreaInstall"))
		install.SetNamespace(antreainstall.Key.Namespace)
		install.SetName(antreainstall.Key.Name)
		Expect(sharedEnvironment().Client.Create(ctx, install)).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "{canary: {nodeSelector: {}}}", "must have matchLabels or matchExpressions"),
		Entry(nil, "{canary: {nodeSelector: {matchLabels: {a: b}}, approved: x}}", "approved needs manualApproval"),
		Entry(nil, "{strategy: OnDelete, oneZoneAtATime: true}", "need the strategy RollingUpdate"))
})

var allNodes = []string{"node-1", "node-2", "node-3", "node-4"}

// monitor records the agents until the spec ends.
func (env *environment) monitor() antreatest.Monitor {
	GinkgoHelper()
	monitor := env.Monitor()
	DeferCleanup(monitor.Stop)
	return monitor
}
