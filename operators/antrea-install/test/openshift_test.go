package test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
)

// Guards against U#31.
func TestOpenShiftIsToldOfAMissingInstall(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		g.Eventually(env.ClusterOperator).Should(HaveField("Conditions", have("Degraded", "True", "NoAntreaInstallCR")))
		g.Expect(env.operator.Err()).To(Succeed())
	})
}

// Guards against CNO#979.
func TestOpenShiftIsToldOfAVersionOnlyOnceItIsRolledOut(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		env.Create(env.Release("2.7.0", standIn))
		g.Eventually(env.ClusterOperator).Should(And(
			antreatest.ReportsVersion("2.7.0"),
			HaveField("Conditions", have("Progressing", "False", "AsExpected"))))
		env.Await(ready())
		env.OnPodStart(func(*corev1.Pod) string { return "ContainerCreating" })
		env.Edit(env.Release("2.7.1", standIn))
		g.Eventually(env.ClusterOperator).Should(HaveField("Conditions",
			And(available(), have("Progressing", "True", "Deploying"), have("Degraded", "False", "AsExpected"))))
		g.Eventually(env.Pods).WithArguments(controller).Should(ConsistOf(HaveField("Status.ContainerStatuses",
			ConsistOf(HaveField("State.Waiting", Not(BeNil()))))))
		g.Expect(env.ClusterOperator()).To(antreatest.ReportsVersion("2.7.0"))
		env.OnPodStart(nil)
		env.Delete(&must(env.Pods(controller))[0])
		g.Eventually(env.ClusterOperator).Should(antreatest.ReportsVersion("2.7.1"))
	})
}

// runOpenShift reports a version as the Cluster Network Operator does.
func (env *environment) runOpenShift(version string) {
	env.Helper()
	network := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
	env.Expect(client.IgnoreAlreadyExists(env.Client.Create(env.Ctx, network))).To(Succeed())
	patch := lab.MergePatch("status: {versions: [{name: operator, version: " + version + "}]}")
	env.Expect(env.Client.Status().Patch(env.Ctx, network, patch)).To(Succeed())
}

func TestOpenShiftIsNotUpgradeableToAMultusThatRefusesTheCNIFile(t *testing.T) {
	const oldFile = `antreaCNIConfig: '{"cniVersion": "0.3.0", "plugins": [{"type": "antrea"}]}'`
	upgradeable := have("Upgradeable", "True", "AsExpected")
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		env.runOpenShift("4.21.9")
		env.Create(env.Release("2.7.0", standIn), oldFile)
		env.Await(ready(), upgradeable)

		env.runOpenShift("4.22.0")
		g.Eventually(env.ClusterOperator).Should(HaveField("Conditions",
			have("Upgradeable", "False", "CNIVersionTooOld", "antreaCNIConfig", "0.4.0")))
		env.Await(ready())

		env.OnPodStart(func(*corev1.Pod) string { return "ContainerCreating" })
		env.Edit("antreaCNIConfig: null")
		env.Await(have("Upgradeable", "False", "CNIVersionTooOld", "wait for the rollout"))
		g.Eventually(env.Pods).WithArguments(agent).Should(ContainElement(HaveField("Status.ContainerStatuses",
			ConsistOf(HaveField("State.Waiting", Not(BeNil()))))))
		env.OnPodStart(nil)
		for _, pod := range must(env.Pods(agent)) {
			env.Delete(&pod)
		}
		env.Await(ready(), upgradeable)
		g.Expect(env.File("antrea-cni.conflist")).To(ContainSubstring(`"cniVersion": "0.4.0"`))

		env.runOpenShift("5.0.0-rc.1")
		inprocess.Advance(time.Second)
		env.Edit(oldFile)
		env.Await(available(), upgradeable, degraded("InvalidOperatorConfig", "Multus needs a cniVersion of 0.4.0"))
	})
}

func TestOpenShiftWithAnArmNodeGetsImagesThatRunThere(t *testing.T) {
	const node = "arm-1"
	ubuntu := HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "stand-in.invalid/agent-ubuntu:v2.7.0"))))
	start := func(t *testing.T, g *WithT) *environment {
		env := newEnvironment(t, g, options{openShift: true})
		env.OnPodStart(func(pod *corev1.Pod) string {
			if pod.Spec.NodeName == node && strings.Contains(pod.Spec.Containers[0].Image, "-ubi:") {
				return "CrashLoopBackOff"
			}
			return ""
		})
		return env
	}
	arm := map[string]string{corev1.LabelArchStable: "arm64"}

	t.Run("from the start", func(t *testing.T) {
		run(t, func(t *testing.T, g *WithT) {
			env := start(t, g)
			env.JoinNode(node, arm)
			inprocess.Advance(time.Second)
			env.Create(env.Release("2.7.0", standIn))
			env.Await(ready())
			g.Expect(env.Pods(agent)).To(ubuntu)
		})
	})
	t.Run("that joins later", func(t *testing.T) {
		run(t, func(t *testing.T, g *WithT) {
			env := start(t, g)
			env.Create(env.Release("2.7.0", standIn))
			env.Await(ready())
			agents := env.AgentUIDs()
			env.JoinNode(node, arm)
			env.Await(available(), degraded("WrongArchitecture", "the node arm-1 is arm64", "spec.images"))
			g.Expect(env.AgentUIDs()).To(ContainElements(agents))

			env.Edit(agentConfig("packetInRate: 1"))
			env.Await(ready())
			g.Expect(env.Pods(agent)).To(ubuntu)
		})
	})
}
