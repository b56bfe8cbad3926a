package suite_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// withdrawals watches every write to the import's slices, as kube-proxy does, and returns each address that was ready and then was not.
func (s service) withdrawals(members ...*lab.Operator) func() []string {
	GinkgoHelper()
	var mu sync.Mutex
	var withdrawn []string
	note := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		withdrawn = append(withdrawn, text)
	}
	watching, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	for _, member := range members {
		watcher := Must(Must(client.NewWithWatch(member.Cluster.Config, client.Options{})).Watch(watching, &discoveryv1.EndpointSliceList{},
			client.InNamespace(s.Namespace), client.MatchingLabels{mcs.LabelServiceName: s.Name}))
		go func() {
			current := map[string]discoveryv1.EndpointSlice{}
			for event := range watcher.ResultChan() {
				slice, ok := event.Object.(*discoveryv1.EndpointSlice)
				if !ok {
					break
				}
				before := mcscloudmap.ReadyAddresses(slices.Collect(maps.Values(current))...)
				if current[slice.Name] = *slice; event.Type == watch.Deleted {
					delete(current, slice.Name)
				}
				after := mcscloudmap.ReadyAddresses(slices.Collect(maps.Values(current))...)
				for _, address := range slices.DeleteFunc(before, func(a string) bool { return slices.Contains(after, a) }) {
					note(address + " in " + member.Cluster.Name)
				}
			}
			note("the watch ended")
		}()
	}
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(withdrawn)
	}
}

var _ = Describe("While Cloud Map misbehaves", func() {
	It("no ready endpoint is ever withdrawn, and everything converges afterwards", func() {
		// Expiry is allowed its worst, so that nothing but the heartbeat's own rules protects the endpoints.
		harsh := []string{expiryFlag, "--expire-last-endpoints", "--resync-period=2s"}
		restart(both(), harsh...)
		s, late := newService(), newService()
		s.offer(east, plain, "10.1.0.1")
		s.offer(west, plain, "10.2.0.1")
		inEast := []string{"10.1.0.1"}
		converge := func() {
			GinkgoHelper()
			for _, member := range both() {
				s.awaitImport(member, append([]string{"10.2.0.1"}, inEast...)...)
			}
		}
		// Each new endpoint is unready first, so that a stale read could turn it back.
		grow := func() {
			GinkgoHelper()
			address := fmt.Sprintf("10.1.0.%d", len(inEast)+1)
			s.serve(east, append([]string{address + " unready"}, inEast...)...)
			Eventually(s.instances).Should(ContainElement(HaveKeyWithValue("AWS_INSTANCE_IPV4", address)))
			inEast = append(inEast, address)
			s.serve(east, inEast...)
			converge()
		}
		converge()
		withdrawn := s.withdrawals(east, west)

		By("throttling a third of all calls")
		configure(func(s *cloudmap.Settings) { s.ThrottleFraction = 1.0 / 3 })
		grow()

		By("serving stale reads too, whose revision does not show every change")
		configure(func(s *cloudmap.Settings) { s.StaleReads, s.UpsertKeepsRevision = sim.Duration(2*time.Second), true })
		grow()
		grow()
		restart(only(west), harsh...)
		grow()

		By("refusing all writes for longer than the expiry")
		configure(func(s *cloudmap.Settings) { s.RefuseWrites = true })
		inEast = append(inEast, "10.1.0.100")
		s.serve(east, inEast...)
		late.offer(west, plain, "10.2.0.2")
		Eventually(s.exportIn(east)).Should(have("Ready=False/Failed", "RegisterInstance"))
		Consistently(withdrawn, 2*expiry).Should(BeEmpty())

		By("being down altogether, also across a restart")
		configure(func(s *cloudmap.Settings) { s.Down = true })
		launch(west, nil, harsh...)
		Eventually(west.Log).Should(ContainSubstring("Cannot reach Cloud Map"))
		for _, member := range both() {
			Eventually(s.importIn(member)).Should(And(have("Ready=True/Ready"), have("Synced=False/CloudMapUnreachable", "keeping the last known endpoints")))
		}
		Consistently(withdrawn, expiry+time.Second).Should(BeEmpty())

		By("recovering")
		configure(func(s *cloudmap.Settings) { *s = baseline })
		converge()
		late.awaitImport(east, "10.2.0.2")
		for _, member := range both() {
			Eventually(s.importIn(member)).Should(have("Synced=True/Synced"))
			Eventually(s.exportIn(member)).Should(have("Ready=True/Exported"))
		}
		Expect(withdrawn()).To(BeEmpty())

		By("showing that a withdrawal would have been seen")
		s.serve(east, inEast[1:]...)
		Eventually(withdrawn).Should(ConsistOf("10.1.0.1 in east", "10.1.0.1 in west"))
	})

	It("operations that fail are made again", func() {
		s := newService()
		configure(func(s *cloudmap.Settings) { s.FailOperations = 0.5 })
		s.offer(east, plain, addressRange(8)...)
		s.awaitImport(west, addressRange(8)...)
		s.unexport(east)
		Expect(s.instances()).To(BeEmpty())
	})
})
