package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

// Guards against U#31.
func TestOpenShiftIsToldOfAMissingInstall(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		g.Eventually(env.ClusterOperator).Should(HaveField("Conditions", have("Degraded", "True", "NoAntreaInstallCR")))
		g.Expect(env.operator.Err()).To(Succeed())
	})
}

// Guards against CNO#979.
func TestOpenShiftIsToldOfAVersionOnlyOnceItIsRolledOut(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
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
