package test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
)

func TestInstallOfAnotherNameIsIgnored(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		other := antreatest.Install()
		other.Name = "second"
		g.Expect(env.WritesDuring(func() {
			g.Expect(env.Client.Create(env.Ctx, other)).To(Succeed())
			g.Eventually(env.Read).WithArguments(other).Should(HaveField("Status.Conditions",
				have("Ready", "False", "Ignored", "antrea-operator/antrea-install")))
		})).To(BeEmpty())
	})
}

func TestIdleInstallWritesNothing(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		installed(t, g, "2.7.0", standIn).expectIdle()
	})
}

func TestPausedInstallIsNotRepaired(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Patch(antreatest.Install(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		env.Await(have("Paused", "True", "Paused"))
		writes := env.WritesDuring(func() {
			env.Delete(antreatest.Role())
			inprocess.Advance(time.Hour)
		})
		g.Expect(writes).To(BeEmpty())

		env.Patch(antreatest.Install(), "metadata: {annotations: null}")
		env.Await(ready(), Not(ContainElement(HaveField("Type", "Paused"))))
		g.Expect(env.Has(antreatest.Role())).To(BeTrue())
	})
}

func TestPausedInstallThatIsBeingDeletedCountsAsMissing(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		env.Patch(antreatest.Install(),
			"metadata: {finalizers: [example.com/hold], annotations: {microoperators.io/paused: ''}}")
		env.Delete(antreatest.Install())
		g.Eventually(env.ClusterOperator).Should(HaveField("Conditions", have("Degraded", "True", "NoAntreaInstallCR")))
		g.Expect(env.Pods(agent)).To(HaveLen(nodes))
	})
}

func TestUnreachableAPIServiceIsReportedUntilItAnswers(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn+antreatest.UnreachableAPIService)
		env.Await(ready(), have("APIServicesDown", "True", "Unavailable", "v1.api.stand-in.invalid"))
		apiService := must(lab.Decode(antreatest.UnreachableAPIService))[0]
		answers := lab.MergePatch("status: {conditions: [{type: Available, status: 'True'}]}")
		g.Expect(env.Client.Status().Patch(env.Ctx, apiService, answers)).To(Succeed())
		env.Await(ready(), Not(ContainElement(HaveField("Type", "APIServicesDown"))))
	})
}
