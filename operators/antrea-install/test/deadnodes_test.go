package test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func TestDeadNodeMissesAnUpgradeAndCatchesUpInOneRestart(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := withCanary(t, g, "2.6.0", older, "soakSeconds: 10")
		env.KillNode("node-2")
		monitor := env.Monitor()
		env.Edit(env.Release("2.7.0", standIn))
		status := env.Await(ready(), have("NodesDown", "True", "NotReady", "node-2"))
		g.Expect(status.Version).To(Equal("2.7.0"))
		g.Expect(status.Agents).To(Equal(&v1.AgentsStatus{
			Nodes: 3, Updated: 3, Available: 3, MaxUnavailable: 2, Down: 1,
			DownNodes: []string{"node-2"}, SkippedNodes: []string{"node-2"},
		}))
		g.Expect(monitor.Report(0).Deleted).NotTo(ContainElement("node-2"))
		env.expectIdle()

		env.Edit("rollout: {canary: {manualApproval: true}}")
		trace := env.TraceOf(func() {
			env.ReviveNode("node-2")
			g.Eventually(env.status).
				Should(HaveField("Agents", &v1.AgentsStatus{Nodes: 4, Updated: 4, Available: 4, MaxUnavailable: 2}))
		})
		g.Expect(trace.Starts).To(Equal([]string{"agent v2.7.0"}))
		env.Await(ready(), Not(ContainElement(HaveField("Type", "NodesDown"))))
	})
}

func TestTemplateThatTakesNodesDownIsStopped(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "rollout: {minReadySeconds: 30}")
		monitor := env.Monitor()
		env.Edit(harmless)
		for _, node := range []string{"node-1", "node-2"} {
			g.Eventually(deletedBy(monitor)).Should(ContainElement(node))
			inprocess.Advance(5 * time.Second)
			env.KillNode(node)
		}
		env.Await(degraded("NodesLost", "node-1, node-2"))
		inprocess.Advance(11 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(HaveLen(2))

		env.Edit("overrides: [UnreadyAgents]")
		env.Await(ready())
	})
}

func TestFirstInstallIsAvailableWithinTheLimit(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.OnPodStart(func(pod *corev1.Pod) string {
			if pod.Labels["component"] == agent && pod.Spec.NodeName >= "node-3" {
				return "ContainerCreating"
			}
			return ""
		})
		env.Create(env.Release("2.7.0", standIn))
		env.Await(have("Available", "False", "Startup"), have("Progressing", "True", "Deploying", "on node-3, node-4 ("))

		env.Edit("rollout: {maxUnavailable: 2}")
		status := env.Await(have("Available", "True", "AsExpected", "node-3, node-4"), have("Ready", "False", "Deploying"))
		g.Expect(status.Agents.UnavailableNodes).To(Equal([]string{"node-3", "node-4"}))
	})
}

func TestFirstInstallWaitsForNodesThatHaveNoNetworkYet(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		withoutNetwork := lab.MergePatch("status: {conditions: [{type: Ready, status: 'False', " +
			"message: 'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady'}]}")
		for _, node := range []string{"node-2", "node-3", "node-4"} {
			g.Expect(env.Client.Status().Patch(env.Ctx, antreainstall.Node(node), withoutNetwork)).To(Succeed())
		}
		env.OnPodStart(func(pod *corev1.Pod) string {
			if pod.Spec.NodeName == "node-1" {
				return ""
			}
			return stuck(agent, "v2.7.0", "ErrImagePull")(pod)
		})
		env.Create(env.Release("2.7.0", standIn))
		env.Await(degraded("ImagePullBackOff"))
		inprocess.Advance(time.Minute)
		env.Await(have("Available", "False", "Startup"))

		env.Edit(env.Release("2.7.1", standIn))
		env.Await(ready())
		env.AwaitAgents()
	})
}
