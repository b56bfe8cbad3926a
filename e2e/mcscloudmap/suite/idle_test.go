package suite_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func takeSnapshot() mcstest.Snapshot {
	GinkgoHelper()
	var writes []string
	for _, member := range both() {
		for _, write := range Must(member.Writes()) {
			writes = append(writes, member.ClusterName+": "+write.String())
		}
	}
	return mcstest.TakeSnapshot(env.Simulator, writes)
}

func awaitIdle() mcstest.Snapshot {
	GinkgoHelper()
	return f.AwaitIdle(west, takeSnapshot)
}

var _ = Describe("While the operators are idle", func() {
	It("nothing is written, through resyncs, stale reads, and a kill and restart", Label("U#312"), func() {
		ordinary, headless, contested, invalid := newService(), newService(), newService(), newService()
		ordinary.CreateAndExport(east, corev1.ServiceSpec{
			SessionAffinity: corev1.ServiceAffinityClientIP, IPFamilyPolicy: new(corev1.IPFamilyPolicyRequireDualStack),
		},
			"10.1.0.1", "10.1.0.2 unready", "fd00:1::1")
		headless.CreateAndExport(west, corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}, "10.2.0.1")
		contested.CreateAndExport(east, plain, "10.1.0.3")
		contested.CreateAndExport(
			west, corev1.ServiceSpec{Ports: []corev1.ServicePort{mcstest.Port("other", 81, 81)}}, "10.2.0.3",
		)
		invalid.Export(east, mcs.ServiceExportSpec{})
		for _, member := range both() {
			ordinary.AwaitImport(member, "10.1.0.1", "fd00:1::1")
			headless.AwaitImport(member, "10.2.0.1")
			contested.AwaitImport(member, "10.1.0.3", "10.2.0.3")
			Eventually(contested.ExportIn(member)).Should(mcstest.HaveCondition("Conflict=True/PortConflict"))
		}
		before := awaitIdle()
		Expect(before.Writes).NotTo(BeEmpty(), "the lab must be counting")

		configure(func(s *cloudmap.Settings) { s.StaleReads = sim.Duration(5 * time.Second) })
		listings := f.CountCalls(west, "ListNamespaces")
		restart(both(), "--resync-period=500ms")
		Eventually(f.CountCalls).WithArguments(west, "ListNamespaces").Should(BeNumerically(">=", listings+4))
		Expect(takeSnapshot()).To(BeComparableTo(before))
	})
})
