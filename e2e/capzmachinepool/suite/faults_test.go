package suite_test

import (
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("When Azure lets a pool down", func() {
	DescribeTable("an evicted spot VM is replaced", func(spec string, policy armcompute.VirtualMachineEvictionPolicyTypes) {
		p := running(1, spec)
		vm := p.vms()[0]
		Expect(p.inAzure().Properties.VirtualMachineProfile.EvictionPolicy).To(HaveValue(Equal(policy)))
		Expect(env.Simulator.Evict(vm.ID)).To(Succeed())
		p.replaced(vm)
		Expect(p.vms()).To(HaveExactElements(HaveField("Spot", true)))
		Expect(calls(p.id(), putSet)).To(HaveLen(1))
	},
		Entry("when it is deallocated", `template: {spotVMOptions: {maxPrice: "0.07"}}`, armcompute.VirtualMachineEvictionPolicyTypesDeallocate),
		Entry("when it is deleted, as one with an ephemeral disk must be", Label("CAPZ#2579"),
			`template: {spotVMOptions: {}, osDisk: {diffDiskSettings: {option: Local}}}`, armcompute.VirtualMachineEvictionPolicyTypesDelete),
	)

	It("a VM that fails to boot is replaced, and its Failed scale set is kept", Label("CAPZ#3087"), func() {
		p := draft(shop, 2, "")
		configure(func(s *azure.Settings) { s.BadBoots = map[string]int{p.set: 1} })
		Expect(p.created().settled().vms()).To(HaveExactElements(HaveField("ID", HaveSuffix("/1")), HaveField("ID", HaveSuffix("/2"))))
		Expect(calls(p.id(), deleteSet)).To(BeEmpty())
	})

	It("a VM that is Failed for a moment stays", Label("CAPZ#5303"), func() {
		p := running(1, "")
		vm := p.vms()[0]
		restart("--poll-period=3s", "--sync-period=3s")
		Expect(env.Simulator.SetVMState(vm.ID, "Failed")).To(Succeed())
		Eventually(says(p.recordOf(vm), "Ready")).Should(HavePrefix("False Failed"))
		Expect(env.Simulator.SetVMState(vm.ID, "Succeeded")).To(Succeed())
		awaitReady(p.recordOf(vm))
		Expect(p.settled().vms()).To(HaveExactElements(vm))
	})

	It("a VM or a scale set that is removed outside loses its Machines, and is made again", Label("CAPZ#4940"), func() {
		p := running(2, "")
		vms := p.vms()
		Expect(env.Simulator.RemoveVM(vms[0].ID)).To(Succeed())
		p.replaced(vms[0])
		awaitGone(p.machineOf(vms[0]), p.recordOf(vms[0]))
		last := p.vms()[1]
		Must(env.SDK.Sets.BeginDelete(ctx, p.group, p.set, nil))
		p.replaced(last)
		Expect(calls(p.id(), putSet)).To(HaveLen(2))
	})

	It("a lack of capacity is reported, backed off from, and does not block deletion", Label("CAPZ#5860", "CAPZ#2671"), func() {
		const scarce = "Standard_D8s_v3"
		configure(func(s *azure.Settings) { s.Stock = map[string]int{scarce: 1} })
		p := draft(shop, 2, `template: {vmSize: `+scarce+`}`).created()
		awaitReason(p.Azure, "OutOfCapacity", "AllocationFailed")
		Eventually(calls).WithArguments(p.id(), patchSet).Should(WithTransform(func(all []azure.Call) int { return len(all) }, BeNumerically(">=", 4)))
		tries := calls(p.id(), patchSet)
		Expect(tries[3].Time.Sub(tries[2].Time)).To(BeNumerically(">=", 800*time.Millisecond), "the third delay is four poll periods")
		Expect(says(p.Azure, "Stalled")()).To(HavePrefix("True OutOfCapacity"))
		Expect(fresh(p.Azure).Spec.ProviderIDList).To(HaveLen(1))
		remove(p.Core)
		awaitGone(p.Azure)
		Expect(p.vms()).To(BeEmpty())
	})

	It("capacity that could not be filled is taken back when it is no longer wanted", func() {
		const scarce = "Standard_DS2_v2"
		configure(func(s *azure.Settings) { s.Stock = map[string]int{scarce: 1} })
		p := running(1, `template: {vmSize: `+scarce+`}`)
		p.scale(50)
		awaitReason(p.Azure, "OutOfCapacity")
		p.scale(1)
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, capz.Size)
		p.replaced(p.vms()...)
		Expect(p.vms()).To(HaveExactElements(HaveField("ID", HaveSuffix("/1"))), "no VM but the one replacement has been made")
	})

	It("an edit that is refused in mid-rollout keeps the replacement that is booting", func() {
		p := running(1, "")
		env.Nodes.KeepUnready(func(vm azure.VM) bool { return vm.Size == bigger })
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		awaitReason(p.Azure, "WaitingForNodes")
		for _, spec := range []string{`vmSize: typo`, `vmSize: ` + bigger + `, networkInterfaces: [{subnetName: typo}]`} {
			edit(p.Azure, `spec: {template: {%s}}`, spec)
			Eventually(says(p.Azure, "Stalled")).Should(ContainSubstring("typo"))
			awaitReads(p.id(), 2)
			Expect(p.Machines(ctx)).To(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		}
	})

	It("a quota that has no room for the surge stops a rollout, unless a VM may be unavailable", func() {
		cluster := ownCluster()
		configure(func(s *azure.Settings) { s.CoreQuota, s.CapacityFallsEarly = map[string]int{cluster.Name: 4}, true })
		p := draft(cluster, 2, "").created().settled()
		old := p.vms()
		edit(p.Azure, `spec: {template: {osDisk: {diskSizeGB: 99}}}`)
		awaitReason(p.Azure, "QuotaExceeded", "Current Limit: 4")
		expectNodes(old)
		edit(p.Azure, `spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}`)
		p.replaced(old...)
	})

	It("a spec that cannot be had says why, rolls nothing, and can be taken back", Label("CAPZ#4964"), func() {
		p := draft(shop, 1, "")
		p.Core.Spec.FailureDomains = []string{"3"}
		vm := p.created().settled().vms()[0]
		for size, cause := range map[string]string{"Standard_NC6s_v3": "offered in the zones [1 2]", "Standard_B1s": "needs 2 of each", "x' or 'y": "offers no size"} {
			edit(p.Azure, `spec: {template: {vmSize: %q}}`, size)
			awaitReason(p.Azure, "SizeUnavailable", cause)
		}
		edit(p.Azure, `spec: {template: {vmSize: %s, networkInterfaces: [{subnetName: missing}]}}`, capz.Size)
		awaitReason(p.Azure, "Refused", "InvalidResourceReference", "missing")
		p.scale(2)
		Eventually(p.vms).Should(HaveLen(2), "the old model still serves")
		edit(p.Azure, `spec: {template: {networkInterfaces: null}}`)
		Expect(p.settled().vms()).To(HaveExactElements(vm, HaveField("ID", HaveSuffix("/1"))))
	})

	It("no failed, partial or short read removes a provider ID or causes a write", Label("autoscaler#3240"), func() {
		p := running(3, "")
		vms, generation := p.vms(), p.Azure.Generation
		for _, faults := range [][]azure.Fault{
			{{Operation: getSet, Status: 500}},
			{{Operation: getSet, Status: 404, Code: "ResourceNotFound"}},
			{{Operation: getSet, Status: 404, Code: "SubscriptionNotFound"}},
			{{Operation: listVMs, Page: 2, Status: 503}},
			{{Operation: listVMs, Status: 404, Code: "ResourceNotFound"}},
			{{Operation: listVMs, LoseReply: true}},
			{{Operation: listVMs, Omit: 3}},
			{{Operation: listVMs, Omit: 1}, {Operation: "VirtualMachineScaleSetVMs.Get", Status: 403}},
		} {
			for i := range faults {
				faults[i].Path = p.id()
			}
			inject(faults...)
			awaitReads(p.id(), 2)
			inject()
			awaitReady(p.Azure)
			Expect(fresh(p.Azure).Generation).To(Equal(generation), "%+v", faults)
		}
		Expect(writes(p.id())).To(HaveLen(1))
		expectNodes(vms)
	})

	It("a drained VM that a list leaves out is still deleted, and gets no new Machine", func() {
		p := running(1, "")
		vm, refusal := p.vms()[0], azure.Fault{Operation: deleteVMs, Path: p.id(), Status: 500}
		inject(refusal)
		p.scale(0)
		Eventually(calls).WithArguments(p.id(), deleteVMs).ShouldNot(BeEmpty())
		record := fresh(p.recordOf(vm))
		inject(refusal, azure.Fault{Operation: listVMs, Path: p.id(), Omit: 1})
		awaitReads(p.id(), 3)
		Expect(fresh(p.recordOf(vm)).UID).To(Equal(record.UID))
		inject()
		Eventually(p.vms).Should(BeEmpty())
		awaitGone(p.machineOf(vm), p.recordOf(vm))
	})

	It("no call comes before its Retry-After", func() {
		p := draft(shop, 1, "")
		configure(func(s *azure.Settings) {
			s.PollRetryAfter, s.OperationDuration = 1, sim.Duration(1200*time.Millisecond)
			s.Faults = []azure.Fault{
				{Operation: getSet, Path: p.id(), Status: 429, RetryAfter: 1, Times: 1}, {Operation: putSet, Path: p.id(), Status: 429, RetryAfter: 2, Times: 1},
				{Operation: "Operations.Get", Status: 429, RetryAfter: 1, Times: 1}, {Operation: listVMs, Path: p.id(), Status: 503, RetryAfter: 1, Times: 1},
			}
		})
		awaitReason(p.created().Azure, "Throttled")
		// Events must not hurry it either.
		Eventually(func() error {
			annotate(p.Azure, "poke", unique(""))
			return p.Settled(ctx)
		}).Should(Succeed())
		Expect(env.Simulator.Settings().Faults).To(BeEmpty())
		Expect(env.Calls("", func(call azure.Call) bool { return call.Early })).To(BeEmpty())
	})

	It("a write whose reply is lost is not made twice", func() {
		p := draft(shop, 1, "")
		inject(azure.Fault{Operation: putSet, Path: p.id(), LoseReply: true, Times: 1}, azure.Fault{Operation: patchSet, Path: p.id(), LoseReply: true, Times: 1})
		p.created().settled().scale(2)
		Expect(p.settled().vms()).To(HaveLen(2))
		Expect(writes(p.id())).To(HaveLen(2))
	})
})
