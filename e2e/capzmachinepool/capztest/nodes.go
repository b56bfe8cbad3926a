package capztest

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

// Node reads a VM's Node.
func (h *Harness) Node(vm azure.VM) (*corev1.Node, error) {
	var found corev1.Node
	err := h.WorkloadClient.Get(ctx, client.ObjectKey{Name: nodes.Name(vm)}, &found)
	return &found, err
}

// ExpectNodes fails unless each VM has its Node, and that is not cordoned.
func (h *Harness) ExpectNodes(vms []azure.VM) {
	h.T.Helper()
	h.Expect(vms).NotTo(BeEmpty())
	for _, vm := range vms {
		h.Expect(h.Node(vm)).To(HaveField("Spec.Unschedulable", false))
	}
}

// NodeNamesOf returns a function that reads the names in a MachinePool's nodeRefs.
func (h *Harness) NodeNamesOf(machinePool *clusterv1.MachinePool) func() []string {
	return func() (names []string) {
		for _, ref := range Fresh(h, machinePool).Status.NodeRefs {
			names = append(names, ref.Name)
		}
		return names
	}
}

// RunPod runs a pod on a VM's Node.
func (h *Harness) RunPod(vm azure.VM) *corev1.Pod {
	h.T.Helper()
	pod, err := h.AddPod(ctx, nodes.Name(vm))
	h.Expect(err).NotTo(HaveOccurred())
	return pod
}

// ForbidEviction runs a pod on a VM's Node under a budget that forbids its eviction, until release is called.
func (h *Harness) ForbidEviction(vm azure.VM) (release func()) {
	h.T.Helper()
	remove, err := h.HoldDrain(ctx, nodes.Name(vm))
	h.Expect(err).NotTo(HaveOccurred())
	return func() { h.Expect(remove(ctx)).To(Succeed()) }
}

// BlockDrain runs two pods on a VM's Node, one of them under a budget that forbids its eviction. The function that it
// returns waits until the other has been evicted and the object names the budget, and then lets the drain finish.
func (h *Harness) BlockDrain(vm azure.VM) func(reporter client.Object) {
	h.T.Helper()
	unprotected := h.RunPod(vm)
	release := h.ForbidEviction(vm)
	return func(reporter client.Object) {
		h.T.Helper()
		h.AwaitReason(reporter, "Draining", "PodDisruptionBudget")
		h.Eventually(h.WorkloadClient.Get).WithArguments(ctx, client.ObjectKeyFromObject(unprotected), &corev1.Pod{}).
			Should(MatchError(ContainSubstring("not found")))
		h.Expect(h.Simulator.VMs()).To(ContainElement(vm))
		h.Expect(h.Node(vm)).To(HaveField("Spec.Unschedulable", true))
		release()
		h.Eventually(h.Simulator.VMs).ShouldNot(ContainElement(HaveField("ID", vm.ID)))
	}
}

// ExpectRunning fails if a pod has been evicted or deleted.
func (h *Harness) ExpectRunning(pod *corev1.Pod) {
	h.T.Helper()
	var now corev1.Pod
	h.Expect(h.WorkloadClient.Get(ctx, client.ObjectKeyFromObject(pod), &now)).To(Succeed())
	h.Expect(now.DeletionTimestamp).To(BeNil())
}
