package suite_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func (s site) setUnready(pods []corev1.Pod, value string) {
	GinkgoHelper()
	for _, pod := range pods {
		s.patch(&pod, "metadata: {annotations: {"+lab.UnreadyAnnotation+": "+value+"}}")
	}
}

func stuck(component, tag, reason string) func(*corev1.Pod) string {
	return func(pod *corev1.Pod) string {
		if pod.Labels["component"] == component && pod.Spec.Containers[0].Image == "stand-in.invalid/"+component[len("antrea-"):]+"-ubuntu:"+tag {
			return reason
		}
		return ""
	}
}

var _ = Describe("A rollout", func() {
	It("restarts only the part whose effective config has changed, within the limit", Label("antrea#723"), func() {
		s := installed("2.7.0", standIn)
		Expect(s.change(agentConfig("# a comment", `tunnelType: "geneve"`), `antreaCNIConfig: '{"plugins":[{"type":"antrea"}],"name":"stand-in"}'`).starts).To(BeEmpty())
		Expect(s.file("antrea-agent.conf")).To(ContainSubstring("# a comment"))
		Expect(s.change(agentConfig("packetInRate: 1"))).To(Equal(trace{slices.Repeat([]string{"agent v2.7.0"}, nodes), nodes - 1, 1}))
		Expect(s.change(quietController).starts).To(Equal([]string{"controller v2.7.0"}))
		both := s.change("antreaControllerConfig: null", `antreaCNIConfig: '{"plugins":[{"type":"antrea"}]}'`, "rollout: {maxUnavailable: 50%}")
		Expect(both.phases()).To(Equal([]string{"controller v2.7.0", "agent v2.7.0"}))
		Expect(both.allowed).To(Equal(nodes / 2))
	})

	It("that crashes agents stops at the limit, is reported, and is undone by a revert", func() {
		s := installed("2.7.0", standIn)
		t := s.traceOf(func() {
			s.edit(agentConfig(antreainstall.Poison), quietController)
			s.await(available(), degraded("CrashLoopBackOff", "container antrea-agent of pod antrea-agent-"), have("Progressing", "True", "Deploying", "1 of 4 pods updated"))
			s.restart()
			s.edit("antreaAgentConfig: null, antreaControllerConfig: null")
			s.await(ready())
		})
		Expect(t).To(Equal(trace{[]string{"controller v2.7.0", "agent v2.7.0", "agent v2.7.0", "controller v2.7.0"}, nodes - 1, 1}))
	})

	It("to 2.7 takes the controller first, and then the agents through three levels of gossip", func() {
		s := installed("2.6.0", older, "rollout: {maxUnavailable: 2}")
		Expect(s.change(s.release("2.7.0", standIn)).phases()).To(Equal([]string{"controller v2.7.0", "agent v2.7.0 plain", "agent v2.7.0 sending", "agent v2.7.0"}))

		By("refusing to go back, and then going back the way it came")
		s.edit(s.release("2.6.0", older))
		s.await(available(), degraded("Downgrade"))
		Expect(s.change("overrides: [Downgrade]").phases()).To(Equal([]string{"agent v2.7.0 sending", "agent v2.7.0 plain", "agent v2.6.0", "controller v2.6.0"}))
	})

	It("to a version whose agents cannot start goes back with no override, agents first", func() {
		s := installed("2.6.0", older)
		s.Cluster.OnPodStart(stuck(agent, "v2.7.0", "ErrImagePull"))
		s.edit(s.release("2.7.0", standIn))
		Expect(s.await(available(), degraded("ImagePullBackOff", "stand-in.invalid/agent-ubuntu:v2.7.0"))).To(And(HaveField("Version", "2.6.0"), HaveField("TargetVersion", "2.7.0")))
		Expect(s.change(s.release("2.6.0", older))).To(Equal(trace{[]string{"agent v2.6.0", "controller v2.6.0"}, nodes - 1, 1}))
	})

	It("leaves agents and their config alone until the controller is ready and so are they", Label("antrea#2534"), func() {
		s := installed("2.7.0", standIn)
		before := s.agentUIDs()
		s.Cluster.OnPodStart(stuck(controller, "v2.7.1", "ContainerCreating"))
		s.edit(s.release("2.7.1", standIn), agentConfig("packetInRate: 1"), "rollout: {progressDeadlineSeconds: 1}")
		s.await(available(), degraded("RolloutHung", "Deployment antrea-controller"), have("Progressing", "True", "Deploying", "agents wait for the controller"))

		s.setUnready(Must(s.pods(agent)), "''")
		Eventually(s.agents).Should(HaveField("Status.NumberReady", BeZero()))
		s.Cluster.OnPodStart(nil)
		Expect(s.Cluster.Delete(ctx, &Must(s.pods(controller))[0])).To(Succeed())
		s.await(have("Progressing", "True", "Deploying", "no more than 1 of them are unready"))
		Expect(s.agentUIDs()).To(ConsistOf(before))
		Expect(s.file("antrea-agent.conf")).To(ContainSubstring("packetInRate: 5000"))

		s.setUnready(Must(s.pods(agent))[1:], "null")
		Expect(s.await(ready()).Version).To(Equal("2.7.1"))
	})

	It("stands still when the controller is lost halfway", Label("antrea#2534"), func() {
		s := installed("2.7.0", standIn)
		s.edit(agentConfig(antreainstall.Poison))
		s.await(degraded("CrashLoopBackOff"))
		old := slices.DeleteFunc(Must(s.pods(agent)), func(p corev1.Pod) bool { return !antreainstall.IsReady(p) })
		s.setUnready(Must(s.pods(controller)), "''")
		Eventually(s.agents).Should(HaveField("Spec.UpdateStrategy.Type", appsv1.OnDeleteDaemonSetStrategyType))
		s.setUnready(old, "''")
		Eventually(s.agents).Should(HaveField("Status.NumberReady", BeZero()))
		s.setUnready(old, "null")
		s.setUnready(Must(s.pods(controller)), "null")
		Eventually(s.agents).Should(HaveField("Spec.UpdateStrategy.Type", appsv1.RollingUpdateDaemonSetStrategyType))
		Expect(s.agentUIDs()).To(ContainElements(old[0].UID, old[1].UID, old[2].UID))
	})
})
