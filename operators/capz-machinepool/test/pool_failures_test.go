package test

import (
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// An evicted spot VM is replaced. One with an ephemeral disk must have the policy Delete. See CAPZ#2579.
func TestEvictedSpotVMIsReplaced(t *testing.T) {
	for policy, spec := range map[armcompute.VirtualMachineEvictionPolicyTypes]string{
		"Deallocate": `template: {spotVMOptions: {maxPrice: "0.07"}}`,
		"Delete":     `template: {spotVMOptions: {}, osDisk: {diffDiskSettings: {option: Local}}}`,
	} {
		runCase(t, string(policy), func(h *capztest.Harness) {
			p := h.RunningPool(1, spec)
			vm := p.VMs()[0]
			h.Expect(p.InAzure().Properties.VirtualMachineProfile.EvictionPolicy).To(HaveValue(Equal(policy)))
			h.Expect(h.Simulator.Evict(vm.ID)).To(Succeed())
			p.AwaitReplaced(vm)
			h.Expect(p.VMs()).To(HaveExactElements(HaveField("Spot", true)))
			h.Expect(h.CallsTo(p.ID(), capztest.PutSet)).To(HaveLen(1))
		})
	}
}

// A VM that fails to boot is replaced, and its Failed scale set is kept. See CAPZ#3087.
func TestVMThatFailsToBoot(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(h.Shop(), 2, "")
		h.Configure(func(s *azure.Settings) { s.BadBoots = map[string]int{p.ScaleSet: 1} })
		h.Expect(p.Created().AwaitSettled().VMs()).
			To(HaveExactElements(HaveField("ID", HaveSuffix("/1")), HaveField("ID", HaveSuffix("/2"))))
		h.Expect(h.CallsTo(p.ID(), capztest.DeleteSet)).To(BeEmpty())
	})
}

// A VM that is Failed for a moment stays. See CAPZ#5303.
func TestVMThatIsBrieflyFailed(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(1, "")
		vm := p.VMs()[0]
		h.Restart("--poll-period=3s", "--sync-period=3s")
		h.Expect(h.Simulator.SetVMState(vm.ID, "Failed")).To(Succeed())
		h.Eventually(h.Condition(p.InfraMachineOf(vm), "Ready")).Should(HavePrefix("False Failed"))
		h.Expect(h.Simulator.SetVMState(vm.ID, "Succeeded")).To(Succeed())
		h.AwaitReady(p.InfraMachineOf(vm))
		h.Expect(p.AwaitSettled().VMs()).To(HaveExactElements(vm))
	})
}

// A VM or a scale set that is removed outside loses its Machines, and is made again. See CAPZ#4940.
func TestVMsRemovedOutside(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(2, "")
		vms := p.VMs()
		h.Expect(h.Simulator.RemoveVM(vms[0].ID)).To(Succeed())
		p.AwaitReplaced(vms[0])
		h.AwaitGone(p.MachineOf(vms[0]), p.InfraMachineOf(vms[0]))
		last := p.VMs()[1]
		h.Check(h.SDK.Sets.BeginDelete(ctx, p.Group, p.ScaleSet, nil))
		p.AwaitReplaced(last)
		h.Expect(h.CallsTo(p.ID(), capztest.PutSet)).To(HaveLen(2))
	})
}

// A lack of capacity is reported, backed off from, and does not block deletion. See CAPZ#5860, CAPZ#2671.
func TestOutOfCapacity(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		const scarce = "Standard_D8s_v3"
		h.Configure(func(s *azure.Settings) { s.Stock = map[string]int{scarce: 1} })
		p := h.NewPool(h.Shop(), 2, `template: {vmSize: `+scarce+`}`).Created()
		h.AwaitReason(p.Azure, "OutOfCapacity", "AllocationFailed")
		h.Eventually(h.CallsTo).
			WithArguments(p.ID(), capztest.PatchSet).
			Should(WithTransform(func(all []azure.Call) int { return len(all) }, BeNumerically(">=", 4)))
		tries := h.CallsTo(p.ID(), capztest.PatchSet)
		h.Expect(tries[3].Time.Sub(tries[2].Time)).
			To(BeNumerically(">=", 800*time.Millisecond), "the third delay is four poll periods")
		h.Expect(h.Condition(p.Azure, "Stalled")()).To(HavePrefix("True OutOfCapacity"))
		h.Expect(capztest.Fresh(h, p.Azure).Spec.ProviderIDList).To(HaveLen(1))
		h.Delete(p.Core)
		h.AwaitGone(p.Azure)
		h.Expect(p.VMs()).To(BeEmpty())
	})
}

// Capacity that could not be filled is taken back when it is no longer wanted.
func TestUnfilledCapacityIsWithdrawn(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		const scarce = "Standard_DS2_v2"
		h.Configure(func(s *azure.Settings) { s.Stock = map[string]int{scarce: 1} })
		p := h.RunningPool(1, `template: {vmSize: `+scarce+`}`)
		p.ScaleTo(50)
		h.AwaitReason(p.Azure, "OutOfCapacity")
		p.ScaleTo(1)
		h.Edit(p.Azure, `spec: {template: {vmSize: %s}}`, capz.Size)
		p.AwaitReplaced(p.VMs()...)
		h.Expect(p.VMs()).
			To(HaveExactElements(HaveField("ID", HaveSuffix("/1"))), "no VM but the one replacement has been made")
	})
}

// An edit that is refused in mid-rollout keeps the replacement that is booting.
func TestInvalidEditDuringRollout(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(1, "")
		h.Nodes.KeepUnready(func(vm azure.VM) bool { return vm.Size == capztest.LargerSize })
		h.Edit(p.Azure, `spec: {template: {vmSize: %s}}`, capztest.LargerSize)
		h.AwaitReason(p.Azure, "WaitingForNodes")
		for _, spec := range []string{`vmSize: typo`,
			`vmSize: ` + capztest.LargerSize + `, networkInterfaces: [{subnetName: typo}]`} {
			h.Edit(p.Azure, `spec: {template: {%s}}`, spec)
			h.Eventually(h.Condition(p.Azure, "Stalled")).Should(ContainSubstring("typo"))
			h.AwaitReads(p.ID(), 2)
			h.Expect(p.Machines(ctx)).To(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		}
	})
}

// A quota that has no room for the surge stops a rollout, unless a VM may be unavailable.
func TestQuotaWithNoRoomForSurge(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		h.Configure(func(s *azure.Settings) { s.CoreQuota, s.CapacityFallsEarly = map[string]int{cluster.Name: 4}, true })
		p := h.NewPool(cluster, 2, "").Created().AwaitSettled()
		old := p.VMs()
		h.Edit(p.Azure, `spec: {template: {osDisk: {diskSizeGB: 99}}}`)
		h.AwaitReason(p.Azure, "QuotaExceeded", "Current Limit: 4")
		h.ExpectNodes(old)
		h.Edit(p.Azure, `spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}`)
		p.AwaitReplaced(old...)
	})
}

// A spec that cannot be had says why, rolls nothing, and can be taken back. See CAPZ#4964.
func TestUnavailableSpec(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(h.Shop(), 1, "")
		p.Core.Spec.FailureDomains = []string{"3"}
		vm := p.Created().AwaitSettled().VMs()[0]
		for size, cause := range map[string]string{
			"Standard_NC6s_v3": "offered in the zones [1 2]",
			"Standard_B1s":     "needs 2 of each",
			"x' or 'y":         "offers no size",
		} {
			h.Edit(p.Azure, `spec: {template: {vmSize: %q}}`, size)
			h.AwaitReason(p.Azure, "SizeUnavailable", cause)
		}
		h.Edit(p.Azure, `spec: {template: {vmSize: %s, networkInterfaces: [{subnetName: missing}]}}`, capz.Size)
		h.AwaitReason(p.Azure, "Refused", "InvalidResourceReference", "missing")
		p.ScaleTo(2)
		h.Eventually(p.VMs).Should(HaveLen(2), "the old model still serves")
		h.Edit(p.Azure, `spec: {template: {networkInterfaces: null}}`)
		h.Expect(p.AwaitSettled().VMs()).To(HaveExactElements(vm, HaveField("ID", HaveSuffix("/1"))))
	})
}

// No failed, partial or short read removes a provider ID or causes a write. See autoscaler#3240.
func TestBadReadsChangeNothing(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(3, "")
		vms, generation := p.VMs(), p.Azure.Generation
		for _, faults := range [][]azure.Fault{
			{{Operation: capztest.GetSet, Status: 500}},
			{{Operation: capztest.GetSet, Status: 404, Code: "ResourceNotFound"}},
			{{Operation: capztest.GetSet, Status: 404, Code: "SubscriptionNotFound"}},
			{{Operation: capztest.ListVMs, Page: 2, Status: 503}},
			{{Operation: capztest.ListVMs, Status: 404, Code: "ResourceNotFound"}},
			{{Operation: capztest.ListVMs, LoseReply: true}},
			{{Operation: capztest.ListVMs, Omit: 3}},
			{{Operation: capztest.ListVMs, Omit: 1}, {Operation: "VirtualMachineScaleSetVMs.Get", Status: 403}},
		} {
			for i := range faults {
				faults[i].Path = p.ID()
			}
			h.Inject(faults...)
			h.AwaitReads(p.ID(), 2)
			h.Inject()
			h.AwaitReady(p.Azure)
			h.Expect(capztest.Fresh(h, p.Azure).Generation).To(Equal(generation), "%+v", faults)
		}
		h.Expect(h.WritesTo(p.ID())).To(HaveLen(1))
		h.ExpectNodes(vms)
	})
}

// A drained VM that a list leaves out is still deleted, and gets no new Machine.
func TestDrainedVMMissingFromList(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(1, "")
		vm, failure := p.VMs()[0], azure.Fault{Operation: capztest.DeleteVMs, Path: p.ID(), Status: 500}
		h.Inject(failure)
		p.ScaleTo(0)
		h.Eventually(h.CallsTo).WithArguments(p.ID(), capztest.DeleteVMs).ShouldNot(BeEmpty())
		infraMachine := capztest.Fresh(h, p.InfraMachineOf(vm))
		h.Inject(failure, azure.Fault{Operation: capztest.ListVMs, Path: p.ID(), Omit: 1})
		h.AwaitReads(p.ID(), 3)
		h.Expect(capztest.Fresh(h, p.InfraMachineOf(vm)).UID).To(Equal(infraMachine.UID))
		h.Inject()
		h.Eventually(p.VMs).Should(BeEmpty())
		h.AwaitGone(p.MachineOf(vm), p.InfraMachineOf(vm))
	})
}

// No call comes before its Retry-After.
func TestRetryAfterIsHonoured(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(h.Shop(), 1, "")
		h.Configure(func(s *azure.Settings) {
			s.PollRetryAfter, s.OperationDuration = 1, sim.Duration(1200*time.Millisecond)
			s.Faults = []azure.Fault{
				{
					Operation:  capztest.GetSet,
					Path:       p.ID(),
					Status:     429,
					RetryAfter: 1,
					Times:      1,
				},
				{Operation: capztest.PutSet, Path: p.ID(), Status: 429, RetryAfter: 2, Times: 1},
				{
					Operation:  "Operations.Get",
					Status:     429,
					RetryAfter: 1,
					Times:      1,
				},
				{Operation: capztest.ListVMs, Path: p.ID(), Status: 503, RetryAfter: 1, Times: 1},
			}
		})
		h.AwaitReason(p.Created().Azure, "Throttled")
		// Events must not hurry it either.
		h.Eventually(func() error {
			h.Annotate(p.Azure, "poke", h.Unique(""))
			return p.Settled(ctx)
		}).Should(Succeed())
		h.Expect(h.Simulator.Settings().Faults).To(BeEmpty())
		h.Expect(h.Calls("", func(call azure.Call) bool { return call.Early })).To(BeEmpty())
	})
}

// A write whose reply is lost is not made twice.
func TestLostReply(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(h.Shop(), 1, "")
		h.Inject(
			azure.Fault{Operation: capztest.PutSet, Path: p.ID(), LoseReply: true, Times: 1},
			azure.Fault{Operation: capztest.PatchSet, Path: p.ID(), LoseReply: true, Times: 1},
		)
		p.Created().AwaitSettled().ScaleTo(2)
		h.Expect(p.AwaitSettled().VMs()).To(HaveLen(2))
		h.Expect(h.WritesTo(p.ID())).To(HaveLen(2))
	})
}
