package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("An import, its Service and its slices", func() {
	DescribeTable("get their metadata back", func(removal string, whileStopped bool) {
		s := newService()
		s.Create(east, plain, "10.1.0.1")
		s.Export(east, mcs.ServiceExportSpec{ExportedLabels: map[string]string{"tier": "gold"}})
		imported := s.AwaitImport(west, "10.1.0.1")
		originals := []client.Object{imported, &Must(s.DerivedIn(west)())[0], &Must(s.SlicesIn(west)())[0]}

		if whileStopped {
			kill(west)
		}
		for _, original := range originals {
			f.Patch(west, original.DeepCopyObject().(client.Object), "%s", removal)
		}
		if whileStopped {
			restart(only(west))
		}
		for _, original := range originals {
			Eventually(func() (client.Object, error) {
				current := Must(west.Cluster.Scheme().New(Must(west.Cluster.GroupVersionKindFor(original)))).(client.Object)
				return current, west.Cluster.Get(ctx, client.ObjectKeyFromObject(original), current)
			}).Should(And(
				HaveField("UID", original.GetUID()),
				HaveField("Labels", original.GetLabels()),
				HaveField("Annotations", Equal(original.GetAnnotations())),
				HaveField("OwnerReferences", Equal(original.GetOwnerReferences())),
			))
		}
		s.SetEndpoints(east, "10.1.0.2")
		Expect(s.AwaitImport(west, "10.1.0.2").Spec.IPs).To(Equal(imported.Spec.IPs))
	},
		Entry("by their owner reference", `{"metadata":{"labels":null,"managedFields":[{}]}}`, false),
		Entry("by their field manager", `{"metadata":{"labels":null,"annotations":null,"ownerReferences":null}}`, true),
	)

	It("leave a Service and a slice alone that another controller gives the import", func() {
		s := newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		imported := s.AwaitImport(west, "10.1.0.1")
		ours := Must(s.SlicesIn(west)())[0]
		theirs := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: s.Name + "-gateway", OwnerReferences: ours.OwnerReferences,
		}}
		Expect(west.Cluster.Create(ctx, theirs)).To(Succeed())
		theirService := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: s.Namespace, Name: "imported-" + s.Name, OwnerReferences: ours.OwnerReferences,
			},
			Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{mcstest.Port("http", 80, 80)}},
		}
		Expect(west.Cluster.Create(ctx, theirService)).To(Succeed())
		s.SetEndpoints(east, "10.1.0.2")
		s.AwaitImport(west, "10.1.0.2")
		Expect(mcstest.Read[discoveryv1.EndpointSlice](west, client.ObjectKeyFromObject(theirs))).To(Equal(theirs))

		By("reporting a slice of one of their names when nothing shows that it is ours")
		f.Patch(west, &ours, `{"metadata":{"labels":null,"ownerReferences":null,"managedFields":[{}]}}`)
		Eventually(s.ImportIn(west)).Should(mcstest.HaveCondition("Ready=False/NameTaken", ours.Name))
		Expect(west.Cluster.Delete(ctx, &ours)).To(Succeed())
		Expect(s.AwaitImport(west, "10.1.0.2").Spec.IPs).To(Equal(imported.Spec.IPs))
		Expect(mcstest.Read[corev1.Service](west, client.ObjectKeyFromObject(theirService))).To(Equal(theirService))
	})
})
