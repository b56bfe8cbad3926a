package suite_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = It("A Cluster of a ClusterClass becomes Available, upgrades, and then causes no write", func() {
	k := aks{"outlet", "outlet"}.prepared().reachable()
	k.apply("%s", Must(os.ReadFile(capz.Example("clusterclass.yaml"))))
	Eventually(says(k.cluster(), "Available")).Should(HavePrefix("True "))
	Eventually(env.VMs).WithArguments(k.name).Should(HaveLen(3))
	k.settle()
	name := fresh(k.cluster()).Spec.ControlPlaneRef.Name
	id := capz.AKSID(k.name, name)
	before := len(writes(id))

	edit(k.cluster(), `spec: {topology: {version: %s}}`, nextMinor)
	Eventually(env.VMs).WithArguments(k.name).Should(HaveEach(HaveField("Version", "1.34.1")))
	k.settle()
	Expect(operations(writes(id)[before:])).To(HaveExactElements(putCluster+" "+name+" 200", putPool+" system 200", putPool+" apps 200"))
	expectRest(id, k.namespace, "")
})

// settle waits until Cluster API has nothing left to do for a Cluster of a class.
func (k aks) settle() {
	GinkgoHelper()
	Eventually(says(k.cluster(), "TopologyReconciled")).Should(HavePrefix("True "))
	Eventually(func() []clusterv1.MachinePool {
		var pools clusterv1.MachinePoolList
		Expect(env.Management.List(ctx, &pools, client.InNamespace(k.namespace))).To(Succeed())
		return pools.Items
	}).Should(HaveEach(HaveField("Status.Phase", "Running")))
	Eventually(says(k.cluster(), "Available")).Should(HavePrefix("True "))
}
