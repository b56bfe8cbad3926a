package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

const (
	exportCRD   = "serviceexports.multicluster.x-k8s.io"
	importCRD   = "serviceimports.multicluster.x-k8s.io"
	propertyCRD = "clusterproperties.about.k8s.io"

	westProperties = `---
{apiVersion: about.k8s.io/v1beta1, kind: ClusterProperty, metadata: {name: cluster.clusterset.k8s.io},
 spec: {value: west}}
---
{apiVersion: about.k8s.io/v1beta1, kind: ClusterProperty, metadata: {name: clusterset.k8s.io}, spec: {value: lab}}`
)

func deleteCRD(in *clusterMember, name string) {
	GinkgoHelper()
	Must(in.Cluster.Kubectl(ctx, "", "delete", "crd", name, "--wait=false"))
}

func awaitCRDGone(in *clusterMember, name string) {
	GinkgoHelper()
	Must(in.Cluster.Kubectl(ctx, "", "wait", "crd", name, "--for=delete", "--timeout=90s"))
}

func reinstallCRDs(in *clusterMember) {
	GinkgoHelper()
	Expect(in.Upgrade(ctx, mcscloudmap.Values(in.Cluster.Name, env.Endpoint, nil))).To(Succeed())
}

var _ = Describe("When the CRDs are deleted one by one", func() {
	It("an operator that restarts without the others still withdraws the exports, and the deletion ends", func() {
		s := newService()
		withoutIDs := []string{"--cluster-id=", "--clusterset-id="}
		Expect(lab.Apply(ctx, west.Cluster, westProperties)).To(Succeed())
		restart(only(west), withoutIDs...)
		s.CreateAndExport(west, plain, "10.2.0.1")
		s.AwaitImport(west, "10.2.0.1")
		s.AwaitImport(east, "10.2.0.1")
		DeferCleanup(reinstallCRDs, west)
		// An earlier spec's export that is still being deleted would let the operator recover its ids too soon.
		Eventually(func() ([]mcs.ServiceExport, error) {
			var exports mcs.ServiceExportList
			err := west.Cluster.List(ctx, &exports)
			return exports.Items, err
		}).Should(HaveEach(HaveField("DeletionTimestamp", BeNil())))

		kill(west)
		deleteCRD(west, propertyCRD)
		deleteCRD(west, importCRD)
		awaitCRDGone(west, propertyCRD)
		awaitCRDGone(west, importCRD)
		launch(west, nil, withoutIDs...)
		Eventually(west.Log).Should(ContainSubstring("does not serve the CRD " + importCRD))
		Eventually(s.ExportIn(west)).Should(mcstest.HaveCondition("Ready=False/NoClusterID"))

		deleteCRD(west, exportCRD)
		awaitCRDGone(west, exportCRD)
		Expect(s.Instances()).To(BeEmpty())
		s.AwaitGone(east)
		Eventually(s.SlicesIn(west)).Should(BeEmpty())
		Eventually(s.DerivedIn(west)).Should(BeEmpty())

		By("importing again once the CRDs are back")
		reinstallCRDs(west)
		s.CreateAndExport(east, plain, "10.1.0.1")
		Expect(west.Cluster.Delete(ctx, s.AwaitImport(west, "10.1.0.1"))).To(Succeed())
		s.AwaitImport(west, "10.1.0.1")
	})
})
