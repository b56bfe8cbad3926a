package test

import (
	"errors"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// failEachWriteOnce fails the operator's first write of each kind to each object.
func failEachWriteOnce(h *capztest.Harness, failure error) (failed func() int) {
	var mu sync.Mutex
	seen := map[inprocess.Request]bool{}
	management(h).Intercept(func(request inprocess.Request) error {
		mu.Lock()
		defer mu.Unlock()
		if request.User != operatorName || !request.IsWrite() || request.Resource == "events" || seen[request] {
			return nil
		}
		seen[request] = true
		return failure
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(seen)
	}
}

// A write to Kubernetes that fails is made again, and causes no second write to Azure.
func TestFailedKubernetesWrites(t *testing.T) {
	for name, failure := range map[string]error{
		"conflict":    apierrors.NewConflict(schema.GroupResource{}, "", errors.New("injected")),
		"unavailable": apierrors.NewServiceUnavailable("injected"),
	} {
		runCase(t, name, func(h *capztest.Harness) {
			failed := failEachWriteOnce(h, failure)
			p, k := h.RunningPool(2, ""), h.NewAKS().Create("").AwaitReady()
			p.ScaleTo(1)
			h.Expect(p.AwaitSettled().VMs()).To(HaveLen(1))
			h.Delete(p.Core, k.Cluster())
			h.AwaitGone(p.Azure, k.Cluster())

			h.Expect(failed()).To(BeNumerically(">", 10))
			h.Expect(h.Resources(k.Name)).To(BeEmpty())
			h.Expect(h.WritesTo(p.ID())).To(HaveExactElements(
				HaveField("Operation", capztest.PutSet),
				HaveField("Operation", capztest.DeleteVMs),
				HaveField("Operation", capztest.DeleteSet),
			))
			h.Expect(h.WritesTo(k.ID())).To(HaveExactElements(
				HaveField("Operation", capztest.PutCluster), HaveField("Operation", "ManagedClusters.Delete")))
		})
	}
}

// With the default periods, an idle hour costs six reads of each resource and no write.
func TestIdleHourAtDefaultPeriods(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p, k := h.RunningPool(1, ""), h.NewAKS().Create("").AwaitReady()
		p.ExpectIdle()
		h.Restart("--sync-period=10m", "--poll-period=10s")
		inprocess.Advance(time.Minute)
		setReads, clusterReads := h.CallsTo(p.ID(), capztest.GetSet), h.CallsTo(k.ID(), "ManagedClusters.Get")
		azureWrites, writes := h.Calls("", azure.Call.IsWrite), h.Operator.Writes()

		// Each resync may come 5% late.
		inprocess.Advance(63 * time.Minute)
		h.Expect(h.CallsTo(p.ID(), capztest.GetSet)).To(HaveLen(len(setReads) + 6))
		h.Expect(h.CallsTo(k.ID(), "ManagedClusters.Get")).To(HaveLen(len(clusterReads) + 6))
		h.Expect(h.Calls("", azure.Call.IsWrite)).To(Equal(azureWrites))
		h.Expect(h.Operator.Writes()).To(Equal(writes))
	})
}

func TestPoolMachineOfAnotherIsLeftAlone(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(h.Shop(), 1, "")
		other := &infrav1.AzureMachinePoolMachine{ObjectMeta: capztest.Named("shop", p.Azure.Name+"-0")}
		other.Spec.ProviderID = "azure:///elsewhere"
		h.Expect(h.Client.Create(ctx, other)).To(Succeed())
		h.AwaitReason(p.Created().Azure, "NameTaken", other.Name)
		h.Expect(capztest.Fresh(h, other).ResourceVersion).To(Equal(other.ResourceVersion))
		h.Delete(other)
		p.AwaitSettled()
	})
}

func TestKubeconfigSecretOfAnotherIsLeftAlone(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS()
		other := capztest.Secret(k.Namespace, k.Name+"-kubeconfig")
		other.StringData = map[string]string{"value": "not the operator's"}
		h.Expect(h.Client.Create(ctx, other)).To(Succeed())
		h.AwaitReason(k.Create("").Plane(), "SecretTaken", other.Name)
		h.Expect(k.Kubeconfig("-kubeconfig")).To(BeEquivalentTo("not the operator's"))
		h.Delete(other)
		k.AwaitReady().ExpectAccess()
	})
}

// A namespace is deleted in no fixed order, so a retained pool may lose its Machines while its MachinePool still
// exists.
func TestRetainedPoolInATerminatingNamespace(t *testing.T) {
	for name, first := range map[string]func(capztest.Pool, azure.VM) client.Object{
		"Machine":      func(p capztest.Pool, vm azure.VM) client.Object { return p.MachineOf(vm) },
		"pool machine": func(p capztest.Pool, vm azure.VM) client.Object { return p.InfraMachineOf(vm) },
	} {
		runCase(t, name, func(h *capztest.Harness) {
			capztest.RetainedPoolSurvives(h, func(cluster capz.Cluster, p capztest.Pool) {
				namespace := capztest.Namespace(cluster.Namespace)
				h.Edit(namespace, `metadata: {finalizers: [example.com/terminating]}`)
				h.Delete(namespace, first(p, p.VMs()[0]))
				// That is longer than the operator waits for the deletion of the MachinePool.
				inprocess.Advance(10 * time.Second)
				h.Delete(p.Core, cluster.Cluster)
			})
		})
	}
}
