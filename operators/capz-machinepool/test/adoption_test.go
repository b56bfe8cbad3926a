package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func TestScaleSetAdoption(t *testing.T) { runBesideCAPZ(t, capztest.ScaleSetAdoption) }

func TestAKSAdoption(t *testing.T) { runBesideCAPZ(t, capztest.AKSAdoption) }

// A pool with the policy Retain leaves its VMs and Nodes, and another can adopt them.
func TestRetainedScaleSetIsAdopted(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		p := h.RunningPool(2, `deletionPolicy: Retain`)
		vms := p.VMs()
		h.Delete(p.Core)
		h.AwaitGone(p.Core, p.Azure, p.MachineOf(vms[0]), p.MachineOf(vms[1]))
		h.ExpectNodes(vms)

		again := h.PoolAt(h.Shop().NewPool(p.ScaleSet, 2), p.Group, p.ScaleSet)
		again.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
		h.Expect(again.Created().AwaitSettled().VMs()).To(Equal(vms))
		h.Expect(h.CallsTo(p.ID(), capztest.DeleteSet, capztest.DeleteVMs)).To(BeEmpty())
	})
}

// A forged providerID deletes no other pool's scale set.
func TestForgedProviderID(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		victim, forger := h.RunningPool(1, ""), h.RunningPool(0, "")
		h.Edit(forger.Azure, `spec: {providerID: "azure://%s"}`, victim.ID())
		h.AwaitReason(forger.Azure, "CannotMove")
		h.Delete(forger.Core)
		h.AwaitGone(forger.Azure)
		h.Expect(h.WritesTo(victim.ID())).To(HaveLen(1))
		h.Expect(victim.Tags()).To(HaveKeyWithValue(capztest.OwnerTag, "shop/"+victim.ScaleSet))
	})
}
