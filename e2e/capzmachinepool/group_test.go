package capzmachinepool_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func TestInCAPZsGroup(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	e, err := capz.NewEnvironment(ctx, lab.ForTest(t), capz.Options{Azure: capz.QuickAzure(), Group: infrav1.CAPZGroup})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(e.InstallCAPZ(ctx)).To(Succeed())

	_, err = e.Install(ctx, nil, "--take-ownership", "--force-conflicts")
	g.Expect(err).To(MatchError(ContainSubstring("is another controller's, and is left alone")))
	operator, err := e.Install(
		ctx, lab.Values{"crds": lab.Values{"takeOver": true}}, "--take-ownership", "--force-conflicts",
	)
	g.Expect(err).NotTo(HaveOccurred())
	// The rest is done with the permissions of one namespace.
	g.Expect(e.AddNamespace(ctx, "shop")).To(Succeed())
	g.Expect(operator.Upgrade(ctx, e.Values(lab.Values{"watchNamespace": "shop"}))).
		To(Succeed(), "the CRDs are now the chart's own")
	g.Expect(operator.Start(ctx)).To(Succeed())

	cluster, err := e.AddCluster(ctx, "shop")
	g.Expect(err).NotTo(HaveOccurred())
	pool := cluster.NewPool("web", 2)
	pool.Core.Spec.FailureDomains = []string{"2"}
	g.Expect(pool.Create(ctx)).To(Succeed())
	g.Eventually(ctx, pool.Settled, time.Minute, 100*time.Millisecond).Should(Succeed(), operator.Log)
	g.Expect(operator.Denied()).To(BeEmpty())

	g.Expect(operator.Terminate()).To(Succeed())
	t.Run("Nodes follow their VMs as kubelets would", func(t *testing.T) { testNodes(t, e, e.VMs("shop")) })
}

// testNodes takes the two VMs of a scale set that no operator changes. Kubelets checks all VMs in each round, so a
// change to one shows that the others have been seen.
func testNodes(t *testing.T, e *capz.Environment, vms []azure.VM) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	read := func(vm azure.VM) (node corev1.Node, err error) {
		err = e.Workload.Get(ctx, client.ObjectKey{Name: nodes.Name(vm)}, &node)
		return node, err
	}
	awaitReady := func(vm azure.VM, status corev1.ConditionStatus) {
		t.Helper()
		g.Eventually(read).
			WithArguments(vm).
			Should(HaveField("Status.Conditions",
				ContainElement(And(HaveField("Type", corev1.NodeReady), HaveField("Status", status)))))
	}
	g.Expect(read(vms[0])).To(And(
		HaveField("Status.NodeInfo.KubeletVersion", capz.Version),
		HaveField(
			"Labels",
			And(HaveKeyWithValue(corev1.LabelTopologyZone, "2"), HaveKeyWithValue(corev1.LabelOSStable, "linux")),
		),
	))

	e.Nodes.KeepUnregistered(func(azure.VM) bool { return true })
	g.Expect(e.Simulator.Autoscale(capz.ScaleSetID("shop", "web"), 3)).To(Succeed())
	late := e.VMs("shop")[2]
	e.Nodes.KeepUnregistered(func(vm azure.VM) bool { return vm.ID == late.ID })
	g.Expect(e.Workload.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodes.Name(vms[0])}})).To(Succeed())
	g.Expect(e.Simulator.SetVMState(vms[1].ID, "Failed")).To(Succeed())
	awaitReady(vms[1], corev1.ConditionUnknown)
	g.Expect(e.Simulator.SetVMState(vms[1].ID, "Succeeded")).To(Succeed())
	awaitReady(vms[1], corev1.ConditionTrue)
	for _, vm := range []azure.VM{vms[0], late} {
		_, err := read(vm)
		g.Expect(err).To(MatchError(ContainSubstring("not found")))
	}

	e.Nodes.KeepUnregistered(nil)
	awaitReady(late, corev1.ConditionTrue)
	g.Expect(e.Simulator.RemoveVM(late.ID)).To(Succeed())
	awaitReady(late, corev1.ConditionUnknown)
}
