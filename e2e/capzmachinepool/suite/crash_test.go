package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// swept keeps the operator from the objects that other specs have left, whose writes would use the kills up.
var swept = []string{"--namespace=swept", "--leader-elect=false"}

// sweep runs a scenario with kills after writes of any kind, and then after each to Azure. It returns those.
func sweep(scenario func(nextStep func())) []string {
	GinkgoHelper()
	all, toAzure := must(world.Crasher.Sweep(ctx, provider, swept, scenario)), must(world.Crasher.SweepCloud(ctx, provider, swept, scenario))
	Expect(all).To(ContainElement(ContainSubstring(" /apis/")))
	AddReportEntry("kills", len(all)+len(toAzure))
	return toAzure
}

var _ = Describe("Killed after any write, the provider", Ordered, ContinueOnFailure, Label("crash"), func() {
	var cluster capz.Cluster
	BeforeAll(func() {
		if GinkgoLabelFilter() == "" {
			Skip("this takes minutes, so it runs only in make test-faults")
		}
		cluster = must(world.AddCluster(ctx, "swept"))
	})
	BeforeEach(func() { altered = true })

	It("still makes, rolls and deletes a pool, with no VM too many", func() {
		kills := sweep(func(nextStep func()) {
			p := draft(cluster, 1, "")
			nextStep()
			first := p.created().settled().vms()
			nextStep()
			edit(p.Azure, `spec: {template: {osDisk: {diskSizeGB: 99}}}`)
			p.replaced(first...)
			Expect(p.vms()).To(HaveExactElements(HaveField("ID", HaveSuffix("/1"))))
			last := p.vms()[0]
			nextStep()
			remove(p.Core)
			awaitGone(p.Core, p.Azure, p.recordOf(last), p.machineOf(last))
			Expect(world.Resources(p.group)).NotTo(ContainElement(p.id()))
		})
		Expect(kills).To(ContainElements(HavePrefix("PUT /subscriptions/"), HavePrefix("PATCH /subscriptions/"), HaveSuffix("/delete"), HavePrefix("DELETE /subscriptions/")))
	})

	It("still makes and deletes an AKS cluster, and sends each write once", func() {
		kills := sweep(func(nextStep func()) {
			k := aks{cluster.Namespace, unique("k")}
			nextStep()
			k.create("").ready()
			nextStep()
			remove(k.cluster())
			awaitGone(k.cluster(), k.pool("system"))
			Expect(world.Resources(k.name)).To(BeEmpty())
			Expect(world.Calls(k.name, azure.Call.IsWrite)).To(HaveLen(6), "a group, a network and a cluster, each made and deleted")
		})
		Expect(kills).To(HaveLen(6))
	})
})

var _ = It("Without Cluster API, the provider says so in one line", func() {
	out, err := lab.Run(provider.Command("--kubeconfig", world.Workload.Kubeconfig()))
	Expect(err).To(HaveOccurred())
	Expect(out).To(MatchRegexp(`^[^\n]*install Cluster API[^\n]*\n$`))
})
