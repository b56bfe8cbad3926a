package test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func forbidden(operation string, times int) azure.Fault {
	return azure.Fault{Operation: operation, Times: times, Status: http.StatusForbidden, Code: "AuthorizationFailed"}
}

// cluster-autoscaler annotates a Machine just before it lowers the replicas, so the cache may not show that yet.
func TestScaleInSeesAnAnnotationThatTheCacheLacks(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(3, "")
		vms := p.VMs()
		chosen := p.MachineOf(vms[1])
		annotate := sync.OnceValue(func() error {
			return h.TryEdit(chosen, `metadata: {annotations: {%s: "yes"}}`, clusterv1.DeleteMachineAnnotation)
		})
		// The operator lists past the cache only after it has planned.
		management(h).Intercept(func(request inprocess.Request) error {
			if request.User == operatorName && request.Verb == "list" && request.Resource == "machines" {
				return annotate()
			}
			return nil
		})

		p.ScaleTo(2)
		p.AwaitReplaced(vms[1])
		h.Expect(p.VMs()).To(HaveExactElements(vms[0], vms[2]))
	})
}

// A pod that tolerates the cordon may arrive between the operator's drain and the deletion of the VM.
func TestDrainedNodeIsCheckedAgain(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.NewPool(undrainedCluster(h), 1, "").Created().AwaitSettled()
		vm := p.VMs()[0]
		deletions := func() []azure.Call { return h.CallsTo(p.ID(), capztest.DeleteVMs) }
		// After two failures the back-off outlasts the poll period, so a drain attempt is due with the third call.
		h.Restart("--poll-period=1s", "--sync-period=1m")
		h.Inject(forbidden(capztest.DeleteVMs, 2))
		p.ScaleTo(0)
		h.Eventually(deletions).Should(HaveLen(2))

		release := h.ForbidEviction(vm)
		inprocess.Advance(10 * time.Second)
		h.Expect(deletions()).To(HaveLen(2))
		h.AwaitReason(p.Azure, "Draining", "PodDisruptionBudget")
		release()
		h.Eventually(p.VMs).Should(BeEmpty())
	})
}

// Cluster API would delete the Node of a Machine that has no infra machine at once, so the hook stays until the
// operator has drained the Node and deleted the VM.
func TestMachineWithNoInfraMachineIsDrained(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		capztest.VMOutlastsPods(h, func(p capztest.Pool) {
			vm := p.VMs()[0]
			h.Delete(p.MachineOf(vm))
			h.Edit(p.InfraMachineOf(vm), `metadata: {finalizers: null}`)
		})
	})
}

func TestRetainedScaleSetKeepsTagsThatCannotBeRemoved(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		p := h.RunningPool(1, `deletionPolicy: Retain`)
		vms := p.VMs()
		h.Inject(forbidden(capztest.PatchSet, 0))
		h.Delete(p.Core)
		h.AwaitGone(p.Azure, p.MachineOf(vms[0]), p.InfraMachineOf(vms[0]))

		h.Eventually(func() []eventsv1.Event { return events(h, p.Azure.Namespace) }).Should(ContainElement(And(
			HaveField("Reason", "TagLeft"),
			HaveField("Note", ContainSubstring(capztest.OwnerTag)),
		)))
		h.Expect(h.CallsTo(p.ID(), capztest.PatchSet)).To(HaveLen(1))
		h.Expect(p.Tags()).To(HaveKey(capztest.OwnerTag))
		h.Expect(p.VMs()).To(Equal(vms))
		h.ExpectNodes(vms)
	})
}

func TestAdoptedScaleSetIsNotDeletedWhileCAPZIsActive(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		p, theirs := h.NewCAPZPool(h.NewCluster())
		h.Annotate(theirs, clusterv1.PausedAnnotation, "")
		p.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
		p.Azure.Spec.Template.OSDisk.DiskSizeGB = 30
		h.Expect(h.Client.Create(ctx, p.Azure)).To(Succeed())
		h.Edit(p.Core, `spec: {template: {spec: {infrastructureRef: {apiGroup: %s}}}}`, infrav1.GroupVersion.Group)
		vms := p.AwaitSettled().VMs()

		h.Edit(theirs, `metadata: {annotations: {%s: null}}`, clusterv1.PausedAnnotation)
		h.Delete(p.Azure)
		inprocess.Advance(5 * time.Second)
		h.AwaitReason(p.Azure, "CAPZActive")
		h.Expect(p.VMs()).To(Equal(vms))
		h.ExpectNodes(vms)

		h.Annotate(theirs, clusterv1.PausedAnnotation, "")
		h.AwaitGone(p.Azure)
		h.Expect(p.VMs()).To(BeEmpty())
	})
}

func TestInfraMachineWithNoPoolCanBeDeleted(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		orphan := &infrav1.AzureMachinePoolMachine{ObjectMeta: capztest.Named(h.Shop().Namespace, "gone-0")}
		orphan.Labels = map[string]string{infrav1.MachinePoolLabel: "gone"}
		orphan.Finalizers = []string{infrav1.MachineFinalizer}
		orphan.Spec.ProviderID = "azure:///gone"
		h.Expect(h.Client.Create(ctx, orphan)).To(Succeed())
		h.Delete(orphan)
		h.AwaitGone(orphan)
	})
}

// Cluster API cannot finish deleting a MachinePool that has nodeRefs once its workload cluster has gone.
func TestDeletedMachinePoolWithNoPoolLosesItsNodeRefs(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		machinePool := h.NewPool(h.Shop(), 1, "").Core
		// The pause and the finalizer stand for a Cluster API that is stuck.
		machinePool.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
		machinePool.Finalizers = []string{"example.com/stuck"}
		h.Expect(h.Client.Create(ctx, machinePool)).To(Succeed())
		nodeRefs := lab.MergePatch(`{"status":{"nodeRefs":[{"name":"unreachable"}]}}`)
		h.Expect(h.Client.Status().Patch(ctx, machinePool, nodeRefs)).To(Succeed())
		inprocess.Advance(5 * time.Second)
		h.Expect(h.NodeNamesOf(machinePool)()).To(ConsistOf("unreachable"))

		h.Delete(machinePool)
		h.Eventually(h.NodeNamesOf(machinePool)).Should(BeEmpty())
	})
}
