package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Guards against L#386.
func TestAnExportWaitsForItsServiceAndResumesWhenThatIsRecreated(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.Export(east, mcs.ServiceExportSpec{})
		g.Eventually(s.ExportIn(east)).Should(And(
			mcstest.HaveCondition("Valid=False/NoService", "create it"), mcstest.HaveCondition("Ready=False/NoService"),
			mcstest.HaveCondition("Stalled=True/NoService"),
		))
		for range 2 {
			s.Create(east, plain, "10.1.0.1")
			s.AwaitImport(west, "10.1.0.1")
			g.Eventually(s.ExportIn(east)).Should(
				And(mcstest.HaveCondition("Ready=True/Exported"), Not(mcstest.HaveCondition("Stalled=True/NoService"))),
			)
			g.Expect(east.Client.Delete(t.Context(), &corev1.Service{ObjectMeta: s.Meta()})).To(Succeed())
			s.AwaitGone(west)
			g.Eventually(s.ExportIn(east)).Should(mcstest.HaveCondition("Valid=False/NoService"))
		}
	})
}

func TestAnExportOfAnExternalNameServiceIsInvalid(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, _ *member) {
		s := env.newService()
		s.CreateAndExport(east, corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.com"})
		g.Eventually(s.ExportIn(east)).Should(mcstest.HaveCondition("Valid=False/InvalidServiceType"))
		g.Expect(s.Instances()).To(BeNil())
	})
}

func TestAPausedExportAndImportAreLeftAlone(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		s.AwaitImport(west, "10.1.0.1")
		const pause = `{"metadata":{"annotations":{"microoperators.io/paused":%s}}}`
		export, imported := &mcs.ServiceExport{ObjectMeta: s.Meta()}, &mcs.ServiceImport{ObjectMeta: s.Meta()}
		env.Patch(east, export, pause, `"true"`)
		env.Patch(west, imported, pause, `"true"`)
		g.Eventually(s.ExportIn(east)).Should(mcstest.HaveCondition("Paused=True/Paused"))
		g.Eventually(s.ImportIn(west)).Should(mcstest.HaveCondition("Paused=True/Paused"))

		before := s.Instances()
		s.SetEndpoints(east, "10.1.0.2")
		env.AwaitPolls(east, 5)
		g.Expect(s.Instances()).To(Equal(before))

		env.Patch(east, export, pause, "null")
		s.AwaitImport(east, "10.1.0.2")
		env.AwaitPolls(west, 3)
		g.Expect(s.ReadyIn(west)()).To(ConsistOf("10.1.0.1"))

		env.Patch(west, imported, pause, "null")
		s.AwaitImport(west, "10.1.0.2")
		g.Eventually(s.ImportIn(west)).ShouldNot(mcstest.HaveCondition("Paused=True/Paused"))
	})
}

func TestExportingADerivedServiceExportsNoImportedEndpoint(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		again := env.Service(s.Namespace, s.AwaitImport(west, "10.1.0.1").Annotations["multicluster.k8s.aws/derived-service"])
		again.Export(west, mcs.ServiceExportSpec{})
		g.Eventually(again.ExportIn(west)).Should(mcstest.HaveCondition("Ready=True/Exported"))
		g.Expect(again.Instances()).To(HaveLen(1))
		again.Unexport(west)
	})
}

func TestWithoutIDsAnExportWaitsAndADeletionUsesTheLastHeartbeat(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(west, plain, "10.2.0.1")
		s.AwaitImport(east, "10.2.0.1")
		west.start(withIdentity(model.Identity{}))
		g.Eventually(s.ExportIn(west)).Should(mcstest.HaveCondition("Ready=False/NoClusterID", "clusterSetID"))
		g.Eventually(s.ImportIn(west)).Should(mcstest.HaveCondition("Synced=False/CloudMapUnreachable", "no cluster id"))

		s.Unexport(west)
		g.Expect(s.Instances()).To(BeEmpty())
	})
}

func TestAnExportThatIsDeletedWithoutOurFinalizerIsStillWithdrawn(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		s.AwaitImport(west, "10.1.0.1")
		east.Stop()
		export := &mcs.ServiceExport{ObjectMeta: s.Meta()}
		env.Patch(east, export, `{"metadata":{"finalizers":["example.com/other"]}}`)
		g.Expect(east.Client.Delete(t.Context(), export)).To(Succeed())

		east.restart()
		s.AwaitGone(west)
		g.Expect(s.ExportIn(east)()).To(HaveField("Finalizers", ConsistOf("example.com/other")))
	})
}
