package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	. "github.com/microoperators/microoperators/e2e/specs"
)

// East exports first in each spec. It wins a tie too, by its name.
var _ = Describe("Two exports of one service", func() {
	It("do not collide, though they share an address and two ports share a target", Label("U#254"), func() {
		s := newService()
		spec := corev1.ServiceSpec{Ports: []corev1.ServicePort{port("a", 80, 8080), port("b", 81, 8080)}}
		s.offer(east, spec, "10.1.0.1")
		s.offer(west, spec, "10.1.0.1")
		Eventually(s.routesIn(east)).Should(ConsistOf("a 10.1.0.1:8080 east", "b 10.1.0.1:8080 east", "a 10.1.0.1:8080 west", "b 10.1.0.1:8080 west"))
		Expect(s.instances()).To(HaveLen(6))
		Eventually(s.importIn(east)).Should(HaveField("Status.Clusters", HaveLen(2)))
		ips := Must(s.importIn(east)()).Spec.IPs

		s.unexport(east)
		Expect(s.instances()).To(And(HaveLen(3), HaveEach(HaveKeyWithValue("CLUSTER_ID", "west"))))
		Eventually(s.routesIn(east)).Should(ConsistOf("a 10.1.0.1:8080 west", "b 10.1.0.1:8080 west"))
		Eventually(s.importIn(east)).Should(And(HaveField("Status.Clusters", ConsistOf(mcs.ClusterStatus{Cluster: "west"})), HaveField("Spec.IPs", ips)))
	})

	It("send no traffic to a cluster without a ready pod", Label("L#1090"), func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.offer(west, plain, "10.2.0.1 unready")
		Eventually(s.slicesIn(west)).Should(HaveLen(2))
		Expect(s.routesIn(west)()).To(ConsistOf("http 10.1.0.1:8080 east"))
	})

	It("give a port only to the clusters that expose it", Label("C#43251"), func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.offer(west, corev1.ServiceSpec{Ports: []corev1.ServicePort{port("http", 8080, 8080), port("admin", 9000, 9001)}}, "10.2.0.1")
		for _, member := range both() {
			Eventually(s.routesIn(member)).Should(ConsistOf("http 10.1.0.1:8080 east", "admin 10.2.0.1:9001 west"))
			Eventually(s.importIn(member)).Should(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(80)), HaveField("Port", int32(9000)))))
			Eventually(s.exportIn(member)).Should(have("Conflict=True/PortConflict"))
		}
	})

	It("can join a port that has no name with one that has", func() {
		s := newService()
		s.offer(east, corev1.ServiceSpec{Ports: []corev1.ServicePort{port("", 80, 8080)}}, "10.1.0.1")
		s.offer(west, corev1.ServiceSpec{Ports: []corev1.ServicePort{port("admin", 9000, 9001)}}, "10.2.0.1")
		Eventually(s.routesIn(west)).Should(ConsistOf("tcp-80 10.1.0.1:8080 east", "admin 10.2.0.1:9001 west"))
		Expect(s.derivedIn(west)()).To(ConsistOf(HaveField("Spec.Ports", ConsistOf(port("tcp-80", 80, 80), port("admin", 9000, 9000)))))
	})

	It("show every conflict on every export, until it ends", Label("L#1831"), func() {
		s := newService()
		s.offer(east, corev1.ServiceSpec{IPFamilyPolicy: new(corev1.IPFamilyPolicyRequireDualStack)}, "10.1.0.1")
		s.create(west, corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, IPFamilyPolicy: new(corev1.IPFamilyPolicySingleStack), SessionAffinity: corev1.ServiceAffinityClientIP,
			InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal), TrafficDistribution: new("PreferClose")}, "10.2.0.1")
		s.export(west, mcs.ServiceExportSpec{ExportedLabels: map[string]string{"a": "b"}, ExportedAnnotations: map[string]string{"a": "b"}})
		for _, member := range both() {
			Eventually(s.exportIn(member)).Should(And(have("Ready=True/Exported"), have("Conflict=True/TypeConflict,IPFamilyConflict,SessionAffinityConflict,"+
				"InternalTrafficPolicyConflict,TrafficDistributionConflict,LabelsConflict,AnnotationsConflict", "west", "east")))
		}
		Expect(s.awaitImport(west, "10.1.0.1", "10.2.0.1")).To(And(HaveField("Spec.Type", mcs.ClusterSetIP), HaveField("Labels", BeEmpty())))

		s.unexport(east)
		Eventually(s.exportIn(west)).Should(have("Conflict=False/NoConflicts"))
		Eventually(s.importIn(east)).Should(And(HaveField("Spec.Type", mcs.Headless), HaveField("Spec.IPs", BeEmpty()), HaveField("Labels", HaveKey("a"))))
		Expect(s.derivedIn(east)()).To(ConsistOf(HaveField("Spec.ClusterIP", corev1.ClusterIPNone)))
	})
})
