package test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/lab"
)

// undrainedCluster returns a Cluster whose Nodes Cluster API does not drain: its control plane has no Machines.
func undrainedCluster(h *capztest.Harness) capz.Cluster {
	h.T.Helper()
	cluster := h.NewCluster()
	kind := schema.GroupVersionKind{
		Group:   "controlplane.cluster.x-k8s.io",
		Version: "v1beta1",
		Kind:    "KubeadmControlPlane",
	}
	plane := capz.Object(kind, cluster.Namespace, cluster.Name)
	h.Expect(h.Client.Status().Patch(ctx, plane, lab.MergePatch(`{"status":{"externalManagedControlPlane":false}}`))).
		To(Succeed())
	return cluster
}

func TestMachineAndPoolMachineDeletedTogether(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		capztest.VMOutlastsPods(h, func(p capztest.Pool) { h.Delete(p.MachineOf(p.VMs()[0])) })
	})
}

// Where Cluster API does not drain, a rollout waits for the budget, and no longer than the user's timeout or exclusion.
func TestOperatorDrainsDuringRollout(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(undrainedCluster(h), 1, "").Created().AwaitSettled()
		first := p.VMs()[0]
		expectDrain := h.BlockDrain(first)
		h.Edit(p.Azure, `spec: {template: {vmSize: %s}}`, capztest.LargerSize)
		expectDrain(p.Azure)
		p.AwaitReplaced(first)

		for _, giveUp := range []func(*clusterv1.Machine){
			func(machine *clusterv1.Machine) { h.Annotate(machine, clusterv1.ExcludeNodeDrainingAnnotation, "") },
			func(*clusterv1.Machine) {
				h.Edit(p.Core, `spec: {template: {spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}}`)
			},
		} {
			vm := p.VMs()[0]
			h.ForbidEviction(vm)
			h.Delete(p.MachineOf(vm))
			h.AwaitReason(p.Azure, "Draining", "PodDisruptionBudget")
			giveUp(p.MachineOf(vm))
			p.AwaitReplaced(vm)
		}
	})
}

// Where Cluster API does not drain, a VM is held while the workload cluster cannot be reached.
func TestUnreachableWorkloadCluster(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := undrainedCluster(h)
		p := h.NewPool(cluster, 1, "").Created().AwaitSettled()
		vms := p.VMs()
		h.Delete(capztest.Secret(cluster.Namespace, cluster.Name+"-kubeconfig"), p.Core)
		h.AwaitReason(p.Azure, "DrainFailed", cluster.Name+"-kubeconfig", clusterv1.ExcludeNodeDrainingAnnotation)
		h.AwaitReads(p.ID(), 2)
		h.Expect(p.VMs()).To(Equal(vms))
		h.Annotate(p.Azure, clusterv1.ExcludeNodeDrainingAnnotation, "")
		h.AwaitGone(p.Azure, p.Core)
		h.Expect(p.VMs()).To(BeEmpty())
	})
}

func TestAKSOutlastsPods(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		capztest.AKSOutlastsPods(h, func(plane client.Object) { h.Delete(plane) })
	})
}
