package test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
)

func TestAClusterThatRunsTheAWSControllerIsImportedAndCanReadOurExports(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, _, west *member) {
		s := env.newService()
		west.restart(withMigration, withMigrationPeriod(300*time.Millisecond), withExpiry(expiry), withExpireLast)
		first := s.RegisterAsAWSController("aws", "10.3.0.1", nil)
		s.RegisterAsAWSController("aws", "10.3.0.9", map[string]string{"SERVICE_PORT": "eighty"})
		g.Expect(s.AwaitImport(west, "10.3.0.1").Spec.Ports).
			To(ConsistOf(mcs.ServicePort{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}))

		t.Log("being noticed without the flag, once it has an export")
		west.restart(withMigrationPeriod(300*time.Millisecond), withExpiry(expiry), withExpireLast)
		s.CreateAndExport(west, corev1.ServiceSpec{SessionAffinity: corev1.ServiceAffinityClientIP}, "10.2.0.1")
		s.AwaitImport(west, "10.2.0.1", "10.3.0.1")
		g.Eventually(s.ExportIn(west)).Should(mcstest.HaveCondition("Conflict=False/NoConflicts"))
		second := s.RegisterAsAWSController("aws", "10.3.0.2", nil)
		s.Deregister(first)
		s.AwaitImport(west, "10.2.0.1", "10.3.0.2")
		g.Consistently(s.ReadyIn(west), expiry+time.Second).Should(ContainElement("10.3.0.2"))

		t.Log("finding in its own query only instances that have all of its attributes")
		found := must(env.Env.Admin().DiscoverInstances(t.Context(), &servicediscovery.DiscoverInstancesInput{
			NamespaceName: &env.CloudNamespaces(shop)[0].HTTPName, ServiceName: &s.Name,
			QueryParameters: map[string]string{"CLUSTERSET_ID": mcscloudmap.ClusterSet}}))
		g.Expect(found.Instances).To(HaveLen(3))
		for _, instance := range found.Instances {
			g.Expect(slices.Collect(maps.Keys(instance.Attributes))).
				To(ContainElements(slices.Collect(maps.Keys(s.Instances()[second]))))
		}
		s.Deregister(second)
		s.Deregister("tcp-10_3_0_9-8080")
		s.AwaitImport(west, "10.2.0.1")
	})
}

func TestAnAdoptedExportIsNoLongerOwnedByItsService(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, _ *member) {
		s := env.newService()
		s.Create(east, plain, "10.1.0.1")
		service := must(mcstest.Read[corev1.Service](east, s.Key()))
		other := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: s.Name, UID: "other"}
		export := &mcs.ServiceExport{ObjectMeta: s.Meta()}
		export.Finalizers = []string{"multicluster.k8s.aws/service-export-finalizer"}
		export.OwnerReferences = []metav1.OwnerReference{
			*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service")), other,
		}
		g.Expect(east.Client.Create(t.Context(), export)).To(Succeed())

		g.Eventually(s.ExportIn(east)).Should(mcstest.HaveCondition("Ready=True/Exported"))
		g.Expect(s.ExportIn(east)()).To(HaveField("OwnerReferences", ConsistOf(other)))
	})
}

func TestNothingIsWrittenWhileTheAWSControllerHoldsItsLease(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		kept, deleted, paused := env.newService(), env.newService(), env.newService()
		for _, s := range []mcstest.Service{kept, deleted, paused} {
			s.CreateAndExport(west, plain, "10.2.0.1")
			s.AwaitImport(west, "10.2.0.1")
		}
		before := env.awaitIdle()
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: "aws-cloud-map-mcs-controller-for-k8s-lock"},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("old-pod"), LeaseDurationSeconds: new(int32(10)), RenewTime: new(metav1.NowMicro()),
			},
		}
		g.Expect(west.Client.Create(t.Context(), lease)).To(Succeed())
		g.Eventually(west.Log).Should(ContainSubstring("the AWS controller holds the Lease"))

		const pause = `{"metadata":{"annotations":{"microoperators.io/paused":"true"}}}`
		env.Patch(west, &mcs.ServiceExport{ObjectMeta: paused.Meta()}, pause)
		env.Patch(west, &mcs.ServiceImport{ObjectMeta: paused.Meta()}, pause)
		kept.SetEndpoints(west, "10.2.0.2")
		g.Expect(west.Client.Delete(t.Context(), &mcs.ServiceExport{ObjectMeta: deleted.Meta()})).To(Succeed())
		inprocess.Advance(5 * time.Second)
		g.Expect(env.takeSnapshot()).To(BeComparableTo(before))

		// The Lease expires.
		kept.AwaitImport(east, "10.2.0.2")
		deleted.AwaitGone(east)
		g.Eventually(paused.ExportIn(west)).Should(mcstest.HaveCondition("Paused=True/Paused"))
	})
}
