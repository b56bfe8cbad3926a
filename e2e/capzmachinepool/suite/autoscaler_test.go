package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

var _ = Describe("Under cluster-autoscaler", func() {
	It("deletes exactly the Machine that was annotated", func() {
		p := running(3, "")
		vms := p.vms()
		// A mark that stands alone for six poll periods asks for a replacement.
		restart("--poll-period=1s")
		annotate(p.machineOf(vms[1]), deleteFirst, "yes")
		p.scale(2)
		p.replaced(vms[1])
		Expect(p.vms()).To(HaveExactElements(vms[0], vms[2]))
		Expect(calls(p.id(), patchSet)).To(BeEmpty())
	})

	It("replaces a Machine that stays annotated while the replicas stay", func() {
		p := running(1, "")
		vm := p.vms()[0]
		annotate(p.machineOf(vm), deleteFirst, "yes")
		p.replaced(vm)
		Expect(calls(p.id(), patchSet, deleteVMs)).To(HaveExactElements(HaveField("Operation", patchSet), HaveField("Operation", deleteVMs)))
	})

	It("follows a capacity that is set outside, keeps the token fresh, and only reports outdated VMs", Label("CAPZ#2683", "CAPZ#3439", "CAPZ#3244"), func() {
		cluster := ownCluster()
		p := draft(cluster, 2, "")
		p.Core.Annotations = map[string]string{managedBy: "cluster-autoscaler"}
		old := p.created().settled().vms()
		replicas := func() int32 { return *fresh(p.Core).Spec.Replicas }

		sent := p.tags()["capz-custom-data-hash"]
		rotate(cluster, "second token")
		Eventually(p.tags).ShouldNot(HaveKeyWithValue("capz-custom-data-hash", sent))
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		Eventually(says(p.Azure, infrav1.ScaleSetModelUpdated)).Should(And(HavePrefix("False ReplicasManagedOutside"), ContainSubstring(p.machineOf(old[0]).Name)))
		awaitReady(p.Azure)

		Expect(env.Simulator.Autoscale(p.id(), 3)).To(Succeed())
		Eventually(replicas).Should(BeEquivalentTo(3))
		Eventually(func() infrav1.AzureMachinePoolStatus { return fresh(p.Azure).Status }).Should(And(HaveField("Replicas", int32(3)), HaveField("OutdatedReplicas", int32(2))))
		Expect(p.vms()).To(HaveExactElements(old[0], old[1], And(HaveField("Size", bigger), HaveField("CustomData", "second token"))))

		p.scale(1)
		Eventually(replicas).Should(BeEquivalentTo(3))
		Expect(env.Simulator.RemoveVM(old[1].ID)).To(Succeed())
		awaitGone(p.machineOf(old[1]))
		awaitReads(p.id(), 2)
		Expect(replicas()).To(BeEquivalentTo(2))
		Expect(writes(p.id())).To(HaveExactElements(HaveField("Operation", putSet), HaveField("Operation", patchSet), HaveField("Operation", putSet)))
	})
})
