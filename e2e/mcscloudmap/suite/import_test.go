package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	. "github.com/microoperators/microoperators/e2e/specs"
)

func addressRange(count int) (addresses []string) {
	for i := range count {
		addresses = append(addresses, fmt.Sprintf("10.1.%d.%d", i/250, i%250+1))
	}
	return addresses
}

var _ = Describe("An import", func() {
	It("carries affinity, traffic policy and distribution to its Service and slices", func() {
		s := newService()
		affinity := &corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: new(int32(10))}}
		s.offer(east, corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, SessionAffinity: corev1.ServiceAffinityClientIP, SessionAffinityConfig: affinity,
			InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal), TrafficDistribution: new("PreferClose")}, "10.1.0.1")
		carried := And(HaveField("SessionAffinity", corev1.ServiceAffinityClientIP), HaveField("SessionAffinityConfig", affinity),
			HaveField("InternalTrafficPolicy", HaveValue(BeEquivalentTo("Local"))), HaveField("TrafficDistribution", HaveValue(Equal("PreferClose"))))
		Expect(s.awaitImport(west, "10.1.0.1").Spec).To(And(carried, HaveField("Type", mcs.ClusterSetIP)))
		Expect(s.derivedIn(west)()).To(ConsistOf(HaveField("Spec", carried)))

		// Both clusters have a node-1, and only in east is the endpoint on it.
		s.awaitImport(east, "10.1.0.1")
		hinted := HaveField("Hints.ForZones", ConsistOf(discoveryv1.ForZone{Name: "zone-1"}))
		Expect(Must(s.slicesIn(west)())[0].Endpoints).To(ConsistOf(And(hinted, HaveField("NodeName", BeNil()))))
		Expect(Must(s.slicesIn(east)())[0].Endpoints).To(ConsistOf(And(hinted, HaveField("NodeName", HaveValue(Equal("node-1"))))))

		patch(east, &corev1.Service{ObjectMeta: s.meta()}, `{"spec":{"sessionAffinity":"None","sessionAffinityConfig":null,"trafficDistribution":null}}`)
		Eventually(s.derivedIn(west)).Should(ConsistOf(And(HaveField("Spec.SessionAffinity", corev1.ServiceAffinityNone), HaveField("Spec.TrafficDistribution", BeNil()))))
		Eventually(s.slicesIn(west)).Should(ConsistOf(HaveField("Endpoints", ConsistOf(HaveField("Hints", BeNil())))))
	})

	It("has the exported labels and annotations, and keeps other people's", func() {
		s := newService()
		const text = " 100% \"naïve\"\n{{ .x }} $(y) 日本 "
		s.create(east, plain, "10.1.0.1")
		s.export(east, mcs.ServiceExportSpec{ExportedLabels: map[string]string{"tier": "gold"}, ExportedAnnotations: map[string]string{"example.com/note": text}})
		imported := s.awaitImport(west, "10.1.0.1")
		Expect(imported.Labels).To(Equal(map[string]string{"tier": "gold"}))
		Expect(imported.Annotations).To(HaveKeyWithValue("example.com/note", text))

		patch(west, imported, `{"metadata":{"labels":{"mine":"yes"},"annotations":{"mine":"yes"}}}`)
		patch(east, &mcs.ServiceExport{ObjectMeta: s.meta()}, `{"spec":{"exportedLabels":{"tier":null,"team":"a"},"exportedAnnotations":null}}`)
		Eventually(s.importIn(west)).Should(And(HaveField("Labels", map[string]string{"team": "a", "mine": "yes"}),
			HaveField("Annotations", And(HaveKey("mine"), Not(HaveKey("example.com/note"))))))
	})

	It("gains and loses a second IP family, and keeps its first IP", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		first := s.awaitImport(east, "10.1.0.1").Spec.IPs[0]

		patch(east, &corev1.Service{ObjectMeta: s.meta()}, `{"spec":{"ipFamilyPolicy":"RequireDualStack"}}`)
		s.serve(east, "10.1.0.1", "fd00:1::1")
		s.awaitImport(east, "10.1.0.1", "fd00:1::1")
		Eventually(s.importIn(east)).Should(And(HaveField("Spec.IPs", HaveExactElements(first, HavePrefix("fd00:"))),
			HaveField("Spec.IPFamilies", HaveExactElements(corev1.IPv4Protocol, corev1.IPv6Protocol))))
		Expect(s.instances()).To(ContainElement(And(HaveKeyWithValue("AWS_INSTANCE_IPV6", "fd00:1::1"), Not(HaveKey("AWS_INSTANCE_IPV4")))))
		Expect(s.awaitImport(west, "10.1.0.1", "fd00:1::1").Spec.IPFamilies).To(ConsistOf(corev1.IPv4Protocol))

		patch(east, &corev1.Service{ObjectMeta: s.meta()}, `{"spec":{"ipFamilyPolicy":"SingleStack"}}`)
		Eventually(s.importIn(east)).Should(HaveField("Spec.IPs", ConsistOf(first)))
	})

	It("says so when the cluster lacks the only exported family, and recovers", func() {
		s := newService()
		s.offer(east, corev1.ServiceSpec{IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol}}, "fd00:1::1")
		Expect(s.awaitImport(east, "fd00:1::1").Spec.IPs).To(ConsistOf(HavePrefix("fd00:")))
		Eventually(s.importIn(west)).Should(And(have("Ready=False/IPFamilyNotSupported", "IPv6"), HaveField("Spec.IPs", BeEmpty())))

		patch(east, &corev1.Service{ObjectMeta: s.meta()}, `{"spec":{"ipFamilyPolicy":"RequireDualStack"}}`)
		Eventually(s.importIn(west)).Should(And(have("Ready=True/Ready"), HaveField("Spec.IPs", ConsistOf(HavePrefix("10.")))))
	})

	It("is repaired, with the same IP, when its Service or slices are deleted or edited", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		ip := s.awaitImport(west, "10.1.0.1").Spec.IPs[0]

		old := Must(s.derivedIn(west)())[0]
		Expect(west.Cluster.Delete(ctx, &old)).To(Succeed())
		Eventually(s.derivedIn(west)).Should(ConsistOf(And(HaveField("UID", Not(Equal(old.UID))), HaveField("Spec.ClusterIP", ip))))

		patch(west, &Must(s.slicesIn(west)())[0], `{"endpoints":[{"addresses":["10.9.9.9"]}]}`)
		s.awaitImport(west, "10.1.0.1")
		Expect(west.Cluster.Delete(ctx, &Must(s.slicesIn(west)())[0])).To(Succeed())
		Expect(s.awaitImport(west, "10.1.0.1").Spec.IPs).To(ConsistOf(ip))
	})

	It("asks for its old IP while that is taken, before it gives up", func() {
		s, squatter := newService(), newService()
		s.offer(east, plain, "10.1.0.1")
		imported := s.awaitImport(west, "10.1.0.1")
		ips := imported.Spec.IPs
		kill(west)
		Expect(west.Cluster.Delete(ctx, &Must(s.derivedIn(west)())[0])).To(Succeed())
		squatter.create(west, corev1.ServiceSpec{ClusterIP: ips[0]})
		launch(west, nil)
		Eventually(s.importIn(west)).Should(have("Ready=False/Pending", ips[0]))
		Expect(west.Cluster.Delete(ctx, &corev1.Service{ObjectMeta: squatter.meta()})).To(Succeed())
		Expect(s.awaitImport(west, "10.1.0.1").Spec.IPs).To(Equal(ips))
	})

	It("that something else made is left alone, and so is a stranger's Service of the derived name", func() {
		s := newService()
		foreign := &mcs.ServiceImport{ObjectMeta: s.meta(), Spec: mcs.ServiceImportSpec{Type: mcs.Headless, Ports: []mcs.ServicePort{}}}
		Expect(west.Cluster.Create(ctx, foreign)).To(Succeed())
		s.offer(east, plain, "10.1.0.1")
		stranger := service{Namespace: s.Namespace, Name: s.awaitImport(east, "10.1.0.1").Annotations["multicluster.k8s.aws/derived-service"]}
		Eventually(west.Log).Should(ContainSubstring("Leaving alone a ServiceImport"))
		Expect(s.importIn(west)()).To(HaveField("ResourceVersion", foreign.ResourceVersion))

		stranger.create(west, plain)
		before := Must(read[corev1.Service](west, stranger.key()))
		Expect(west.Cluster.Delete(ctx, foreign)).To(Succeed())
		Eventually(s.importIn(west)).Should(have("Ready=False/NameTaken", stranger.Name))
		Expect(s.slicesIn(west)()).To(BeEmpty(), "they would send the stranger's traffic to our endpoints")
		s.unexport(east)
		s.awaitGone(west)
		Expect(read[corev1.Service](west, stranger.key())).To(Equal(before))
	})

	It("of more than 100 endpoints is spread over slices", func() {
		s := newService()
		s.offer(east, plain, addressRange(130)...)
		s.awaitImport(west, addressRange(130)...)
		Expect(s.slicesIn(west)()).To(ConsistOf(HaveField("Endpoints", HaveLen(100)), HaveField("Endpoints", HaveLen(30))))
		s.unexport(east)
	})
})
