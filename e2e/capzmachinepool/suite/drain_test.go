package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// undrainedCluster returns a Cluster whose Nodes Cluster API does not drain: its control plane has no Machines.
func undrainedCluster() capz.Cluster {
	GinkgoHelper()
	cluster := ownCluster()
	kind := schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta1", Kind: "KubeadmControlPlane"}
	plane := capz.Object(kind, cluster.Namespace, cluster.Name)
	Expect(env.Management.Status().Patch(ctx, plane, lab.MergePatch(`{"status":{"externalManagedControlPlane":false}}`))).To(Succeed())
	return cluster
}

// guard runs two pods on a VM's Node, one of them under a budget that forbids its eviction. The function that it
// returns waits until the other has been evicted and the object names the budget, and then lets the drain finish.
func guard(vm azure.VM) func(reporter client.Object) {
	GinkgoHelper()
	unprotected := Must(env.AddPod(ctx, nodes.Name(vm)))
	release := Must(env.HoldDrain(ctx, nodes.Name(vm)))
	return func(reporter client.Object) {
		GinkgoHelper()
		awaitReason(reporter, "Draining", "PodDisruptionBudget")
		Eventually(func() error { return env.Workload.Get(ctx, client.ObjectKeyFromObject(unprotected), &corev1.Pod{}) }).
			Should(MatchError(ContainSubstring("not found")))
		Expect(env.Simulator.VMs()).To(ContainElement(vm))
		Expect(node(vm)).To(HaveField("Spec.Unschedulable", true))
		Expect(release(ctx)).To(Succeed())
		Eventually(env.Simulator.VMs).ShouldNot(ContainElement(HaveField("ID", vm.ID)))
	}
}

func nodeNamesOf(machinePool *clusterv1.MachinePool) func() []string {
	return func() (names []string) {
		for _, ref := range fresh(machinePool).Status.NodeRefs {
			names = append(names, ref.Name)
		}
		return names
	}
}

var _ = Describe("Where Cluster API does not drain", func() {
	DescribeTable("a VM outlasts its pods", func(deleted func(pool) client.Object) {
		p := running(1, "")
		vm := p.vms()[0]
		expectDrain := guard(vm)
		Eventually(func() map[string]string { return fresh(p.machineOf(vm)).Annotations }).Should(HaveKey(preDrainHook))
		whileStopped(func() {
			removeInForeground(deleted(p))
			Eventually(says(p.machineOf(vm), "Deleting")).Should(HavePrefix("True "))
			// The garbage collector does this if it finds both of the record's owners being deleted.
			remove(p.recordOf(vm))
		})
		expectDrain(p.Azure)
		awaitGone(p.machineOf(vm))
		Eventually(func() error { _, err := node(vm); return err }).Should(MatchError(ContainSubstring("not found")))
	},
		Entry("when its MachinePool is deleted in the foreground", func(p pool) client.Object { return p.Core }),
		Entry("when its Machine and AzureMachinePoolMachine are deleted together", func(p pool) client.Object { return p.machineOf(p.vms()[0]) }),
	)

	It("a rollout waits for the budget, and no longer than the user's timeout or exclusion", func() {
		p := draft(undrainedCluster(), 1, "").created().settled()
		first := p.vms()[0]
		expectDrain := guard(first)
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		expectDrain(p.Azure)
		p.replaced(first)

		for _, giveUp := range []func(*clusterv1.Machine){
			func(machine *clusterv1.Machine) { annotate(machine, clusterv1.ExcludeNodeDrainingAnnotation, "") },
			func(*clusterv1.Machine) {
				edit(p.Core, `spec: {template: {spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}}`)
			},
		} {
			vm := p.vms()[0]
			Must(env.HoldDrain(ctx, nodes.Name(vm)))
			remove(p.machineOf(vm))
			awaitReason(p.Azure, "Draining", "PodDisruptionBudget")
			giveUp(p.machineOf(vm))
			p.replaced(vm)
		}
	})

	It("a VM is held while the workload cluster cannot be reached", func() {
		cluster := undrainedCluster()
		p := draft(cluster, 1, "").created().settled()
		vms := p.vms()
		remove(secret(cluster.Namespace, cluster.Name+"-kubeconfig"), p.Core)
		awaitReason(p.Azure, "DrainFailed", cluster.Name+"-kubeconfig", clusterv1.ExcludeNodeDrainingAnnotation)
		awaitReads(p.id(), 2)
		Expect(p.vms()).To(Equal(vms))
		annotate(p.Azure, clusterv1.ExcludeNodeDrainingAnnotation, "")
		awaitGone(p.Azure, p.Core)
		Expect(p.vms()).To(BeEmpty())
	})

	It("an AKS cluster outlasts its pods when only its control plane is deleted", func() {
		k := newAKS().create("").ready()
		vm := env.VMs(k.name)[0]
		Eventually(func() error { _, err := node(vm); return err }).Should(Succeed())
		expectDrain := guard(vm)
		removeInForeground(k.plane())
		expectDrain(k.plane())
		awaitGone(k.plane())
	})
})

var _ = Describe("A MachinePool that is pointed at another pool", func() {
	It("keeps the Nodes of an agent pool, there and back, until that is deleted and drained", func() {
		k := newAKS().reachable().create("")
		awaitReady(k.addPool("old", 1, `mode: User`))
		machinePool, old := k.machinePool("old"), vmsOfPool(k, "old")
		Eventually(nodeNamesOf(machinePool)).Should(ConsistOf(nodes.Name(old[0])))

		k.apply(`{apiVersion: OURS, kind: AzureManagedMachinePool, metadata: {name: next}, spec: {mode: User, sku: %s}}`, bigger)
		for _, step := range [][2]string{{"old", "next"}, {"next", "old"}, {"old", "next"}} {
			from, to := step[0], step[1]
			edit(machinePool, `spec: {template: {spec: {infrastructureRef: {name: %s}}}}`, to)
			awaitReason(k.pool(from), "NotReferenced")
			awaitReady(k.pool(to))
			Eventually(nodeNamesOf(machinePool)).Should(ConsistOf(nodes.Name(vmsOfPool(k, to)[0])))
			expectNodes(vmsOfPool(k, from))
		}
		Expect(fresh(machinePool).Annotations).NotTo(HaveKey(clusterv1.PausedAnnotation))

		expectDrain := guard(old[0])
		remove(k.pool("old"))
		expectDrain(k.pool("old"))
		expectNodes(vmsOfPool(k, "next"))
	})

	It("keeps the Nodes of a scale set, also once that is retained", func() {
		old := running(1, `deletionPolicy: Retain`)
		vms, name := old.vms(), old.set+"-next"
		next := pool{shop.NewPool(name, 1), old.group, name}
		next.Core = old.Core
		Expect(env.Management.Create(ctx, next.Azure)).To(Succeed())
		edit(old.Core, `spec: {template: {spec: {infrastructureRef: {name: %s}}}}`, name)
		awaitReady(next.Azure)
		Eventually(nodeNamesOf(old.Core)).Should(ConsistOf(nodes.Name(next.vms()[0])))
		expectNodes(vms)

		remove(old.Azure)
		awaitGone(old.Azure)
		next.settled()
		expectNodes(vms)
	})
})
