package test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	. "github.com/onsi/gomega"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
)

// Guards against U#232.
func TestCleanupRemovesOnlyTheEmptyServicesAndNamespacesThatWeCreated(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		ours, inTheirs := env.serviceIn(env.CreateNamespace(env.UniqueName("ours"), east, west)), env.serviceIn(
			env.CreateNamespace(env.UniqueName("theirs"), east, west),
		)
		theirs, forged := env.serviceIn(inTheirs.Namespace), env.serviceIn(inTheirs.Namespace)
		theirs.CloudID()
		must(env.Env.Admin().CreateService(t.Context(), &servicediscovery.CreateServiceInput{
			NamespaceId: &env.CloudNamespaces(forged.Namespace)[0].ID, Name: &forged.Name,
			Description: new("Created by mcs-cloudmap")}))
		env.allow("iam-policy.json", "iam-policy-cleanup.json")
		east.restart(withCleanup)
		all := []mcstest.Service{theirs, forged, inTheirs, ours}
		for _, s := range all {
			s.CreateAndExport(east, plain, "10.1.0.1")
		}
		for _, s := range all {
			s.AwaitImport(west, "10.1.0.1")
			s.Unexport(east)
		}
		g.Eventually(env.CloudNamespaces).WithArguments(ours.Namespace).Should(BeEmpty())
		g.Eventually(env.CloudNamespaces).WithArguments(theirs.Namespace).Should(
			ConsistOf(HaveField("Services", ConsistOf(HaveField("Name", theirs.Name), HaveField("Name", forged.Name)))),
		)
		ours.AwaitGone(west)

		t.Log("exporting again, into a namespace whose HTTP name is now another")
		ours.Export(east, mcs.ServiceExportSpec{})
		ours.AwaitImport(west, "10.1.0.1")
		g.Expect(env.CloudNamespaces(ours.Namespace)).To(ConsistOf(HaveField("HTTPName", Not(Equal(ours.Namespace)))))
	})
}
