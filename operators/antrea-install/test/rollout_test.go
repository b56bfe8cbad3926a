package test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

// stuck is a rule for OnPodStart, under which a component's pods of one tag wait for ever.
func stuck(component, tag, reason string) func(*corev1.Pod) string {
	return func(pod *corev1.Pod) string {
		if pod.Labels["component"] == component && strings.HasSuffix(pod.Spec.Containers[0].Image, ":"+tag) {
			return reason
		}
		return ""
	}
}

func TestUpgradeTakesAgentsThroughEachGossipLevel(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.6.0", older, "rollout: {maxUnavailable: 2}")
		g.Expect(env.Change(env.Release("2.7.0", standIn)).Phases()).
			To(Equal([]string{"controller v2.7.0", "agent v2.7.0 plain", "agent v2.7.0 sending", "agent v2.7.0"}))

		// A downgrade needs an override, and takes the same steps in reverse.
		env.Edit(env.Release("2.6.0", older))
		env.Await(available(), degraded("Downgrade"))
		g.Expect(env.Change("overrides: [Downgrade]").Phases()).To(Equal([]string{
			"agent v2.7.0 sending", "agent v2.7.0 plain", "agent v2.6.0", "controller v2.6.0",
		}))
	})
}

func TestFailedUpgradeIsRevertedAgentsFirst(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.6.0", older)
		env.OnPodStart(stuck(agent, "v2.7.0", "ErrImagePull"))
		env.Edit(env.Release("2.7.0", standIn))
		g.Expect(env.Await(available(), degraded("ImagePullBackOff", "stand-in.invalid/agent-ubuntu:v2.7.0"))).
			To(And(HaveField("Version", "2.6.0"), HaveField("TargetVersion", "2.7.0")))
		g.Expect(env.Change(env.Release("2.6.0", older))).To(Equal(antreatest.Trace{
			Starts:         []string{"agent v2.6.0", "controller v2.6.0"},
			FewestReady:    nodes - 1,
			MaxUnavailable: 1,
		}))
	})
}

// Guards against antrea#2534.
func TestAgentsWaitForTheControllerAndForEachOther(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		before := env.AgentUIDs()
		env.OnPodStart(stuck(controller, "v2.7.1", "ContainerCreating"))
		env.Edit(env.Release("2.7.1", standIn), agentConfig("packetInRate: 1"), "rollout: {progressDeadlineSeconds: 1}")
		env.Await(
			available(),
			degraded("RolloutHung", "Deployment antrea-controller"),
			have("Progressing", "True", "Deploying", "agents wait for the controller"))

		env.SetUnready(must(env.Pods(agent)), true)
		g.Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeZero()))
		env.OnPodStart(nil)
		env.Delete(&must(env.Pods(controller))[0])
		env.Await(have("Progressing", "True", "Deploying", "no more than 1 of them are unready"))
		g.Expect(env.AgentUIDs()).To(ConsistOf(before))
		g.Expect(env.File("antrea-agent.conf")).To(ContainSubstring("packetInRate: 5000"))

		env.SetUnready(must(env.Pods(agent))[1:], false)
		g.Expect(env.Await(ready()).Version).To(Equal("2.7.1"))
	})
}
