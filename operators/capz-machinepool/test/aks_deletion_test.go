package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func TestRetainedAgentPoolKeepsCluster(t *testing.T) {
	for name, deleteIt := range map[string]func(*capztest.Harness, capztest.AKS){
		"Cluster": func(h *capztest.Harness, k capztest.AKS) { h.Delete(k.Cluster()) },
		"MachinePools first": func(h *capztest.Harness, k capztest.AKS) {
			h.Delete(k.MachinePool("data"), k.MachinePool("batch"))
			h.AwaitGone(k.Pool("data"), k.Pool("batch"))
			h.Delete(k.Cluster())
		},
		"control plane first": func(h *capztest.Harness, k capztest.AKS) {
			h.Delete(k.Plane())
			h.AwaitReason(k.Plane(), "WaitingForPools", "batch", "Retain")
			h.Delete(k.Cluster())
		},
	} {
		runCase(t, name, func(h *capztest.Harness) {
			capztest.RetainedAgentPoolKeepsCluster(h, func(k capztest.AKS) { deleteIt(h, k) })
		})
	}
}

// An AKS cluster's pools allow its deletion once none is retained any more.
func TestClusterIsDeletedOnceNoPoolIsRetained(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("")
		pool := k.AddPool("data", 1, `mode: User, deletionPolicy: Retain`)
		h.AwaitReady(pool)
		h.Delete(k.MachinePool("data"))
		h.AwaitGone(pool, k.MachinePool("data"))
		h.Expect(capztest.Fresh(h, k.Plane()).Annotations).
			To(HaveKeyWithValue(infrav1.RetainedPoolsAnnotation, "agentPools/data"))
		h.AwaitReady(k.AddPool("data", 1, `mode: User`))
		h.Delete(k.Cluster())
		h.AwaitGone(k.Cluster())
		h.Expect(h.Resources(k.Name)).To(BeEmpty())
	})
}

// An AKS cluster's pools keep the cluster for a retained scale set, and the others go.
func TestRetainedScaleSetKeepsCluster(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Reachable().Create("").AwaitReady()
		p := k.JoinScaleSet()
		h.Edit(p.Azure, `spec: {deletionPolicy: Retain}`)
		vms := p.AwaitSettled().VMs()
		h.AwaitReady(k.AddPool("batch", 1, `mode: User`))
		h.Delete(k.Cluster())
		h.AwaitGone(k.Cluster())
		h.Expect(p.VMs()).To(Equal(vms))
		h.ExpectNodes(vms)
		h.Expect(k.VMsOfPool("batch")).To(BeEmpty())
		h.Expect(k.VMsOfPool("system")).To(HaveLen(1))
	})
}
