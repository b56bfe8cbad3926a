package suite_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// footprint holds what must not change at rest: every instance but the heartbeats, and each operator's writes to its cluster.
type footprint struct {
	Instances map[string]map[string]string
	Writes    []string
}

func takeFootprint() footprint {
	GinkgoHelper()
	f := footprint{Instances: map[string]map[string]string{}}
	for _, namespace := range world.Simulator.Snapshot() {
		for _, s := range namespace.Services {
			for id, attributes := range s.Instances {
				if !strings.HasPrefix(id, "heartbeat-") {
					f.Instances[s.ID+"/"+id] = attributes
				}
			}
		}
	}
	for _, member := range both() {
		f.Writes = append(f.Writes, writesOf(member)...)
	}
	return f
}

func writesOf(member *lab.Operator) (writes []string) {
	GinkgoHelper()
	for _, write := range Must(member.Writes()) {
		writes = append(writes, member.Cluster.Name+": "+write.String())
	}
	return writes
}

// awaitRest returns the footprint once it has held for some polls.
func awaitRest() (settled footprint) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		settled = takeFootprint()
		awaitPolls(west, 6)
		g.Expect(takeFootprint()).To(BeComparableTo(settled))
	}).Should(Succeed())
	return settled
}

var _ = Describe("At rest", func() {
	It("nothing is written, through resyncs, stale reads, and a kill and restart", Label("U#312"), func() {
		ordinary, headless, contested, invalid := newService(), newService(), newService(), newService()
		ordinary.offer(east, corev1.ServiceSpec{SessionAffinity: corev1.ServiceAffinityClientIP, IPFamilyPolicy: new(corev1.IPFamilyPolicyRequireDualStack)},
			"10.1.0.1", "10.1.0.2 unready", "fd00:1::1")
		headless.offer(west, corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}, "10.2.0.1")
		contested.offer(east, plain, "10.1.0.3")
		contested.offer(west, corev1.ServiceSpec{Ports: []corev1.ServicePort{port("other", 81, 81)}}, "10.2.0.3")
		invalid.export(east, mcs.ServiceExportSpec{})
		for _, member := range both() {
			ordinary.awaitImport(member, "10.1.0.1", "fd00:1::1")
			headless.awaitImport(member, "10.2.0.1")
			contested.awaitImport(member, "10.1.0.3", "10.2.0.3")
			Eventually(contested.exportIn(member)).Should(have("Conflict=True/PortConflict"))
		}
		before := awaitRest()
		Expect(before.Writes).NotTo(BeEmpty(), "the lab must be counting")

		configure(func(s *cloudmap.Settings) { s.StaleReads = sim.Duration(5 * time.Second) })
		listings := calls(west, "ListNamespaces")
		restart(both(), "--resync-period=500ms")
		Eventually(calls).WithArguments(west, "ListNamespaces").Should(BeNumerically(">=", listings+4))
		Expect(takeFootprint()).To(BeComparableTo(before))
	})

	It("an operator polls one service and lists nothing, however many there are", Label("U#128"), func() {
		listings := func() int {
			return calls(east, "ListServices") + calls(east, "ListNamespaces") + calls(west, "ListServices") + calls(west, "ListNamespaces")
		}
		// The resync lists now and then, so it is enough that there are such stretches.
		awaitOnlyPolls := func() {
			GinkgoHelper()
			Eventually(func(g Gomega) {
				began, listed, made := time.Now(), listings(), calls(west, "Discover")+calls(west, "List")
				awaitPolls(west, 10)
				g.Expect(listings()).To(Equal(listed))
				g.Expect(calls(west, "Discover")+calls(west, "List")-made).To(BeNumerically("<=", time.Since(began)/(100*time.Millisecond)+2), "one call per poll period")
			}).Should(Succeed())
		}
		awaitOnlyPolls()
		before := listings()
		var many []service
		for i := range 30 {
			many = append(many, newService())
			many[i].offer(east, plain, fmt.Sprintf("10.1.0.%d", i+1))
		}
		for i, s := range many {
			s.awaitImport(west, fmt.Sprintf("10.1.0.%d", i+1))
		}
		awaitOnlyPolls()
		Expect(listings()-before).To(BeNumerically("<", 10), "both clusters together list far less often than once per export")
		for _, s := range many {
			Expect(east.Cluster.Delete(ctx, &mcs.ServiceExport{ObjectMeta: s.meta()})).To(Succeed())
		}
		for _, s := range many {
			s.awaitGone(west)
		}
	})
})

var _ = Describe("After a restart", func() {
	It("what changed while the operator was down is swept up", Label("L#1416"), func() {
		orphan, serviceless, moved := newService(), newService(), newService()
		for _, s := range []service{orphan, serviceless, moved} {
			s.offer(east, plain, "10.1.0.1")
			s.awaitImport(west, "10.1.0.1")
		}
		kill(east)
		patch(east, &mcs.ServiceExport{ObjectMeta: orphan.meta()}, `{"metadata":{"finalizers":null}}`)
		orphan.unexport(east)
		Expect(east.Cluster.Delete(ctx, &corev1.Service{ObjectMeta: serviceless.meta()})).To(Succeed())
		moved.serve(east, "10.1.0.2")

		restart(only(east))
		for _, member := range both() {
			orphan.awaitGone(member)
			serviceless.awaitGone(member)
			moved.awaitImport(member, "10.1.0.2")
		}
		Expect(orphan.instances()).To(BeEmpty())
	})

	It("operations that the dead process began are waited for", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.awaitImport(west, "10.1.0.1")
		configure(func(s *cloudmap.Settings) { s.OperationDuration = sim.Duration(3 * time.Second) })
		changing := func() []string { return world.Simulator.PendingInstances(s.Namespace, s.Name) }
		s.serve(east, "10.1.0.2", "10.1.0.3")
		Eventually(changing).Should(HaveLen(3))
		kill(east)
		configure(func(s *cloudmap.Settings) { *s = baseline })

		// One of the two that are on their way in is no longer wanted, and the one on its way out is wanted again.
		s.serve(east, "10.1.0.1", "10.1.0.2")
		restart(only(east))
		Eventually(changing).Should(BeEmpty())
		Eventually(s.instances).Should(ConsistOf(HaveKey("MCS_KIND"), HaveKeyWithValue("AWS_INSTANCE_IPV4", "10.1.0.1"), HaveKeyWithValue("AWS_INSTANCE_IPV4", "10.1.0.2")))
		s.awaitImport(west, "10.1.0.1", "10.1.0.2")
	})
})

var _ = Describe("The resync", func() {
	It("mends Cloud Map and its index, and leaves strangers' instances alone", func() {
		s := newService()
		stranger, otherSet := map[string]string{"AWS_INSTANCE_IPV4": "10.9.0.1"}, s.plantAsAWSController("east", "10.9.0.2", map[string]string{"CLUSTERSET_ID": "another"})
		s.plant("ecs-task", stranger)
		s.offer(east, plain, "10.1.0.1")
		s.awaitImport(west, "10.1.0.1")
		ours := slices.Collect(maps.Keys(s.instances()))

		restart(both(), "--resync-period=1s")
		s.uproot(ours[slices.IndexFunc(ours, func(id string) bool { return strings.HasPrefix(id, "tcp-10_1_0_1-") })])
		s.plantAsAWSController("east", "10.9.0.3", nil)
		Eventually(func() []string { return slices.Collect(maps.Keys(s.instances())) }).Should(ConsistOf(ours))
		s.awaitImport(west, "10.1.0.1")

		awaitRest()
		var shard string
		for id, attributes := range index().instances() {
			if attributes["CLUSTER_ID"] == "east" && attributes["MCS_KIND"] == "shard" {
				shard = id
			}
		}
		index().uproot(shard)
		Eventually(index().instances).Should(HaveKey(shard))
		Expect(s.readyIn(west)()).To(ConsistOf("10.1.0.1"))

		s.unexport(east)
		Expect(s.instances()).To(And(HaveLen(2), HaveKeyWithValue("ecs-task", stranger), HaveKey(otherSet)))
	})
})

var _ = Describe("A derived Service", func() {
	It("that is exported in turn sends no endpoints round in a circle", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		again := service{Namespace: s.Namespace, Name: s.awaitImport(west, "10.1.0.1").Annotations["multicluster.k8s.aws/derived-service"]}
		again.export(west, mcs.ServiceExportSpec{})
		Eventually(again.exportIn(west)).Should(have("Ready=True/Exported"))
		Expect(again.instances()).To(HaveLen(1))
		again.unexport(west)
	})
})
