package suite_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
)

var _ = Describe("The examples", func() {
	example := func(name string) string { return string(must(os.ReadFile(capz.Example(name)))) }

	It("all fit the schemas", func() {
		Expect(world.AddNamespace(ctx, "examples")).To(Succeed())
		files := must(filepath.Glob(capz.Example("*.yaml")))
		Expect(files).NotTo(BeEmpty())
		for _, file := range files {
			must(world.Management.Kubectl(ctx, "", "apply", "-n", "examples", "--server-side", "--force-conflicts", "--dry-run=server", "-f", file))
		}
	})

	It("of pools all run", func() {
		for name, matcher := range map[string]OmegaMatcher{
			"pool-spot.yaml": HaveField("Spot", true), "pool-windows.yaml": HaveField("Windows", true),
			"pool-flexible.yaml": HaveField("ID", ContainSubstring("/Microsoft.Compute/virtualMachines/")), "pool-autoscaled.yaml": HaveField("State", "Succeeded"),
		} {
			Expect(world.Apply(ctx, shop.Namespace, example(name))).To(Succeed())
			objects := must(lab.Decode(example(name)))
			p := pool{world.Pool(shop.Namespace, objects[0].GetName()), shop.Name, objects[0].GetName()}
			p.settled().scale(1)
			Expect(p.settled().vms()).To(HaveEach(matcher), name)
			remove(p.Core)
		}
	})

	It("of a ClusterClass gives a Cluster that becomes Available, upgrades, and then causes no write", func() {
		k := aks{"outlet", "outlet"}.prepared().reachable()
		k.apply("%s", example("clusterclass.yaml"))
		Eventually(says(k.cluster(), "Available")).Should(HavePrefix("True "))
		Eventually(world.VMs).WithArguments(k.name).Should(HaveLen(3))
		k.settle()
		before := len(writes(k.id()))

		edit(k.cluster(), `spec: {topology: {version: %s}}`, nextMinor)
		Eventually(world.VMs).WithArguments(k.name).Should(HaveEach(HaveField("Version", "1.34.1")))
		k.settle()
		Expect(operations(writes(k.id())[before:])).To(HaveExactElements(putCluster+" outlet 200", putPool+" system 200", putPool+" apps 200"))
		k.expectRest()
	})
})

// settle waits until Cluster API has nothing left to do for a Cluster of a class.
func (k aks) settle() {
	GinkgoHelper()
	Eventually(says(k.cluster(), "TopologyReconciled")).Should(HavePrefix("True "))
	Eventually(func() []clusterv1.MachinePool {
		var pools clusterv1.MachinePoolList
		Expect(world.Management.List(ctx, &pools, client.InNamespace(k.namespace))).To(Succeed())
		return pools.Items
	}).Should(HaveEach(HaveField("Status.Phase", "Running")))
	Eventually(says(k.cluster(), "Available")).Should(HavePrefix("True "))
}
