package test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

var errInjectedConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("injected"))

// failPatches fails each patch that the operator sends for one object, until stop is called.
func failPatches(h *capztest.Harness, resource, name string, failure error) (stop func()) {
	return management(h).Intercept(func(request inprocess.Request) error {
		if request.User == operatorName && request.Verb == "patch" && request.Resource == resource && request.Name == name {
			return failure
		}
		return nil
	})
}

// A brief conflict is taken for cache lag. One that lasts shows on the pool, and not on its control plane.
func TestLastingConflictOnAgentPool(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("").AwaitReady()
		pool := k.AddPool("user", 1, `mode: User`)
		h.AwaitReady(pool)
		stop := failPatches(h, "machinepools", k.MachinePool("user").Name, errInjectedConflict)
		h.Edit(pool, `spec: {scaling: {minSize: 1, maxSize: 5}}`)
		h.Consistently(h.Condition(pool, "Ready"), 4*time.Second).ShouldNot(ContainSubstring("injected"))
		h.AwaitReason(pool, "Failed", "injected")
		h.Consistently(h.Condition(k.Plane(), "Ready"), 5*time.Second).Should(HavePrefix("True "))
		stop()
		h.AwaitReady(pool)
	})
}

func TestLastingConflictOnAgentPoolFinalizer(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("").AwaitReady()
		pool := k.AddPool("user", 1, `mode: User`)
		h.AwaitReady(pool)
		stop := failPatches(h, "azuremanagedmachinepools", pool.Name, errInjectedConflict)
		h.Delete(k.MachinePool("user"))
		h.AwaitReason(pool, "Failed", "removing finalizer", "injected")
		stop()
		h.AwaitGone(pool)
	})
}

// An agent pool is not created before its object has the finalizer, neither with its cluster nor later.
func TestAgentPoolWaitsForItsFinalizer(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS()
		pool := k.AddPool("user", 1, `mode: User`)
		stop := failPatches(h, "azuremanagedmachinepools", pool.Name, apierrors.NewServiceUnavailable("injected"))
		k.Create("").AwaitReady()
		h.AwaitReason(pool, "Failed", "injected")
		h.AwaitReads(k.ID(), 2)
		h.Expect(k.InAzure().Properties.AgentPoolProfiles).To(HaveLen(1))
		stop()
		h.AwaitReady(pool)
		h.Expect(k.VMsOfPool("user")).To(HaveLen(1))
	})
}

// Nothing is changed or deleted in Azure while the Cluster is paused.
func TestPausedAKS(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("").AwaitReady()
		pool := k.AddPool("user", 1, `mode: User`)
		h.AwaitReady(pool)
		h.Edit(k.Cluster(), `spec: {paused: true}`)
		for _, object := range []client.Object{k.Plane(), pool} {
			h.Eventually(h.Condition(object, "Paused")).Should(HavePrefix("True "))
		}
		calls := h.CallsTo(k.ID())
		h.Edit(k.Plane(), `spec: {additionalTags: {team: a}}`)
		inprocess.Advance(5 * time.Second)
		h.Delete(pool, k.Plane())
		inprocess.Advance(5 * time.Second)
		h.Expect(h.CallsTo(k.ID())).To(Equal(calls))
		h.Expect(capztest.Fresh(h, pool).Finalizers).To(ContainElement(infrav1.ManagedMachinePoolFinalizer))
		h.Expect(capztest.Fresh(h, k.Plane()).Finalizers).To(ContainElement(infrav1.ControlPlaneFinalizer))

		h.Edit(k.Cluster(), `spec: {paused: false}`)
		h.Delete(k.Cluster())
		h.AwaitGone(k.Plane(), pool)
		h.Expect(h.Resources(k.Name)).To(BeEmpty())
	})
}

// A Cluster that now names another provider's control plane keeps its AKS cluster, whatever the deletion policy.
func TestHandedOverAKSIsKept(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("").AwaitReady()
		resources := h.Resources(k.Name)
		h.Edit(k.Cluster(), `spec: {controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io}}`)
		h.AwaitReason(k.Plane(), "NotReferenced", "leaves")
		h.Delete(k.Plane())
		h.AwaitGone(k.Plane())
		h.Expect(h.Resources(k.Name)).To(Equal(resources))
		h.Expect(capztest.PlainTags(k.InAzure().Tags)).NotTo(ContainElement(k.Namespace + "/" + k.Plane().Name))
	})
}
