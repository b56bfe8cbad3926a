package test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller"
)

func crd(plural string) *apiextensionsv1.CustomResourceDefinition {
	name := plural + "." + infrav1.GroupVersion.Group
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: capztest.Named("", name)}
}

// installation is a scale-set pool and an AKS cluster, which sign in with passwords.
type installation struct {
	pool      capztest.Pool
	aks       capztest.AKS
	passwords []*corev1.Secret
	vms       []azure.VM
}

func install(h *capztest.Harness) installation {
	cluster, k := h.NewCluster(), h.NewAKS()
	passwords := []*corev1.Secret{
		h.AddServicePrincipal(capztest.OurVersion, cluster.Namespace),
		h.AddServicePrincipal(capztest.OurVersion, k.Namespace),
	}
	h.Edit(k.Create("").Plane(), `spec: {identityRef: {name: %s}}`, capztest.PasswordName)
	p := poolWithPassword(h, cluster, capztest.OurVersion, cluster.Namespace, 1)
	k.AwaitReady().ExpectIdle()
	return installation{pool: p, aks: k, passwords: passwords, vms: h.VMs("")}
}

func (i installation) expectVMsAndNodes(h *capztest.Harness) {
	h.T.Helper()
	inprocess.Advance(3 * time.Second)
	h.Expect(h.VMs("")).To(Equal(i.vms))
	h.ExpectNodes(i.vms)
}

// Deleting a CRD deletes its objects, but nobody has asked for the loss of a VM or a Node.
func TestDeletedCRDKeepsVMs(t *testing.T) {
	for _, plural := range []string{
		"azuremachinepools", "azuremachinepoolmachines", "azuremanagedcontrolplanes", "azuremanagedmachinepools",
		"azureclusteridentities",
	} {
		runCase(t, plural, func(h *capztest.Harness) {
			installed := install(h)
			h.Delete(crd(plural))
			h.AwaitGone(crd(plural))
			installed.expectVMsAndNodes(h)
			if plural == "azuremachinepoolmachines" {
				h.AwaitReason(installed.pool.Azure, "CRDDeleted")
			}
		})
	}
}

// An operator that cannot start, because one CRD has gone, still ends the deletion of the others.
func TestFinishUninstall(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		installed := install(h)
		h.Operator.Stop()
		calls := len(h.Calls(""))
		crds := []client.Object{
			crd("azurenetworks"), crd("azuremachinepools"), crd("azuremachinepoolmachines"),
			crd("azuremanagedcontrolplanes"), crd("azuremanagedmachinepools"), crd("azureclusteridentities"),
		}
		h.Delete(crds...)
		inprocess.Advance(time.Second)

		options := controller.Options{Group: infrav1.GroupVersion.Group, Sync: time.Second, Poll: time.Second}
		h.Expect(controller.FinishUninstall(ctx, h.Client, options)).To(Succeed())
		h.AwaitGone(crds...)
		installed.expectVMsAndNodes(h)
		h.Expect(h.Calls("")).To(HaveLen(calls))
		for _, password := range installed.passwords {
			h.Expect(finalizersOf(h, password)()).To(BeEmpty())
		}
	})
}

// clusterctl move deletes objects that now live in another management cluster.
func TestMoveChangesNothingInAzure(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		installed := install(h)
		p, k := installed.pool, installed.aks
		writes := len(h.Calls("", azure.Call.IsWrite))
		h.Edit(k.Cluster(), `spec: {paused: true}`)
		h.Edit(&clusterv1.Cluster{ObjectMeta: capztest.Named(p.Group, p.Group)}, `spec: {paused: true}`)
		for _, object := range []client.Object{p.Azure, k.Plane(), k.Pool("system")} {
			h.Eventually(h.Condition(object, "Paused")).Should(HavePrefix("True "))
		}

		for _, object := range []client.Object{p.InfraMachineOf(p.VMs()[0]), p.Azure, k.Pool("system"), k.Plane()} {
			h.Annotate(object, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
			h.Delete(object)
			h.AwaitGone(object)
		}
		installed.expectVMsAndNodes(h)
		h.Expect(h.Calls("", azure.Call.IsWrite)).To(HaveLen(writes))
	})
}
