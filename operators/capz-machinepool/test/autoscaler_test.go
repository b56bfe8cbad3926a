package test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// Under cluster-autoscaler, a pool deletes exactly the Machine that was annotated.
func TestScaleInDeletesTheAnnotatedMachine(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(3, "")
		vms := p.VMs()
		// A mark that stands alone for six poll periods asks for a replacement.
		h.Restart("--poll-period=1s")
		h.Annotate(p.MachineOf(vms[1]), clusterv1.DeleteMachineAnnotation, "yes")
		p.ScaleTo(2)
		p.AwaitReplaced(vms[1])
		h.Expect(p.VMs()).To(HaveExactElements(vms[0], vms[2]))
		h.Expect(h.CallsTo(p.ID(), capztest.PatchSet)).To(BeEmpty())
	})
}

// Under cluster-autoscaler, a pool replaces a Machine that stays annotated while the replicas stay.
func TestAnnotatedMachineIsReplaced(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(1, "")
		vm := p.VMs()[0]
		h.Annotate(p.MachineOf(vm), clusterv1.DeleteMachineAnnotation, "yes")
		p.AwaitReplaced(vm)
		h.Expect(h.CallsTo(p.ID(), capztest.PatchSet, capztest.DeleteVMs)).
			To(HaveExactElements(HaveField("Operation", capztest.PatchSet), HaveField("Operation", capztest.DeleteVMs)))
	})
}

// Under cluster-autoscaler, a pool follows a capacity that is set outside, keeps the token fresh, and only reports
// outdated VMs. See CAPZ#2683, CAPZ#3439, CAPZ#3244.
func TestCapacityManagedOutside(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		p := h.NewPool(cluster, 2, "")
		p.Core.Annotations = map[string]string{clusterv1.ReplicasManagedByAnnotation: "cluster-autoscaler"}
		old := p.Created().AwaitSettled().VMs()
		replicas := func() int32 { return *capztest.Fresh(h, p.Core).Spec.Replicas }

		sent := p.Tags()["capz-custom-data-hash"]
		h.RotateToken(cluster, "second token")
		h.Eventually(p.Tags).ShouldNot(HaveKeyWithValue("capz-custom-data-hash", sent))
		h.Edit(p.Azure, `spec: {template: {vmSize: %s}}`, capztest.LargerSize)
		h.Eventually(h.Condition(p.Azure, infrav1.ScaleSetModelUpdated)).
			Should(And(HavePrefix("False ReplicasManagedOutside"), ContainSubstring(p.MachineOf(old[0]).Name)))
		h.AwaitReady(p.Azure)

		h.Expect(h.Simulator.Autoscale(p.ID(), 3)).To(Succeed())
		h.Eventually(replicas).Should(BeEquivalentTo(3))
		h.Eventually(func() infrav1.AzureMachinePoolStatus { return capztest.Fresh(h, p.Azure).Status }).
			Should(And(HaveField("Replicas", int32(3)), HaveField("OutdatedReplicas", int32(2))))
		h.Expect(p.VMs()).
			To(HaveExactElements(old[0], old[1],
				And(HaveField("Size", capztest.LargerSize), HaveField("CustomData", "second token"))))

		p.ScaleTo(1)
		h.Eventually(replicas).Should(BeEquivalentTo(3))
		h.Expect(h.Simulator.RemoveVM(old[1].ID)).To(Succeed())
		h.AwaitGone(p.MachineOf(old[1]))
		h.AwaitReads(p.ID(), 2)
		h.Expect(replicas()).To(BeEquivalentTo(2))
		h.Expect(h.WritesTo(p.ID())).
			To(HaveExactElements(HaveField("Operation", capztest.PutSet), HaveField("Operation", capztest.PatchSet),
				HaveField("Operation", capztest.PutSet)))
	})
}
