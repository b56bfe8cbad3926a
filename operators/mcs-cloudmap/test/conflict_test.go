package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
)

// Guards against U#254.
func TestTwoExportsWithOneAddressAndOneTargetPortDoNotCollide(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		spec := corev1.ServiceSpec{Ports: []corev1.ServicePort{mcstest.Port("a", 80, 8080), mcstest.Port("b", 81, 8080)}}
		s.CreateAndExport(east, spec, "10.1.0.1")
		s.CreateAndExport(west, spec, "10.1.0.1")
		g.Eventually(s.RoutesIn(east)).Should(
			ConsistOf("a 10.1.0.1:8080 east", "b 10.1.0.1:8080 east", "a 10.1.0.1:8080 west", "b 10.1.0.1:8080 west"),
		)
		g.Expect(s.Instances()).To(HaveLen(6))
		g.Eventually(s.ImportIn(east)).Should(HaveField("Status.Clusters", HaveLen(2)))
		ips := must(s.ImportIn(east)()).Spec.IPs

		s.Unexport(east)
		g.Expect(s.Instances()).To(And(HaveLen(3), HaveEach(HaveKeyWithValue("CLUSTER_ID", "west"))))
		g.Eventually(s.RoutesIn(east)).Should(ConsistOf("a 10.1.0.1:8080 west", "b 10.1.0.1:8080 west"))
		g.Eventually(s.ImportIn(east)).Should(
			And(HaveField("Status.Clusters", ConsistOf(mcs.ClusterStatus{Cluster: "west"})), HaveField("Spec.IPs", ips)),
		)
	})
}

// Guards against L#1090.
func TestNoTrafficGoesToAClusterWithoutAReadyPod(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		s.CreateAndExport(west, plain, "10.2.0.1 unready")
		g.Eventually(s.SlicesIn(west)).Should(HaveLen(2))
		g.Expect(s.RoutesIn(west)()).To(ConsistOf("http 10.1.0.1:8080 east"))
	})
}

// East exports first, and would win a tie too, by its name. Guards against C#43251.
func TestAPortReachesOnlyTheClustersThatExposeIt(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		s.CreateAndExport(
			west,
			corev1.ServiceSpec{
				Ports: []corev1.ServicePort{mcstest.Port("http", 8080, 8080), mcstest.Port("admin", 9000, 9001)},
			}, "10.2.0.1",
		)
		for _, member := range env.members {
			g.Eventually(s.RoutesIn(member)).Should(ConsistOf("http 10.1.0.1:8080 east", "admin 10.2.0.1:9001 west"))
			g.Eventually(s.ImportIn(member)).Should(
				HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(80)), HaveField("Port", int32(9000)))),
			)
			g.Eventually(s.ExportIn(member)).Should(mcstest.HaveCondition("Conflict=True/PortConflict"))
		}
	})
}
