package suite_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func faultsLeft() []gce.Fault { return world.Simulator.Settings().Faults }

func slowOperations(duration time.Duration) {
	configure(func(s *gce.Settings) { s.OperationDuration = sim.Duration(duration) })
}

var _ = Describe("When the cloud misbehaves, psc", func() {
	DescribeTable("gets over a write that is", func(fault gce.Fault) {
		a := newAttachment()
		strike := func(method string) {
			fault.Method, fault.Times = "serviceAttachments."+method, 1
			inject(producer, fault)
		}
		strike("insert")
		a.create()
		a.await(ready())
		Expect(faultsLeft()).To(BeEmpty())
		strike("patch")
		a.edit("proxyProtocol: true")
		a.await(ready())
		Expect(a.cloud().ProxyProtocol).To(BeTrue())
		strike("delete")
		a.remove()
		Expect(a.inCloud()).To(BeEmpty())
	},
		Entry("refused with 503", gce.Fault{Code: http.StatusServiceUnavailable}),
		Entry("throttled", gce.Fault{Code: http.StatusForbidden, Reason: "rateLimitExceeded", RetryAfter: 1}),
		Entry("carried out, and not answered", gce.Fault{Code: http.StatusBadGateway, Applied: true}),
		Entry("failed by its operation", gce.Fault{Reason: "RESOURCE_NOT_READY", InOperation: true}),
	)

	DescribeTable("takes no failed read for an empty one", func(fault gce.Fault, reason string) {
		plant(&compute.ServiceAttachment{})
		a := published()
		before, writes := a.cloud(), cloudWrites(producer)
		configure(func(s *gce.Settings) { s.PageSize = 1 })
		inject(producer, fault)
		a.await(ready(), have("Outdated", metav1.ConditionTrue, reason))
		Expect(a.url()).To(HaveSuffix(before.Path))
		Expect(cloudWrites(producer)).To(Equal(writes))
		configure(func(s *gce.Settings) { *s = baseline })
		a.await(ready(), lack("Outdated"))
	},
		Entry("in an outage", gce.Fault{Code: http.StatusServiceUnavailable}, "CloudUnavailable"),
		Entry("on a later page", gce.Fault{Code: http.StatusInternalServerError, LaterPages: true}, "CloudUnavailable"),
		Entry("without permission", gce.Fault{Code: http.StatusForbidden, Reason: "forbidden"}, "PermissionDenied"),
	)

	It("keeps the finalizer while it cannot tell whether the attachment has gone", func() {
		a := published()
		inject(producer, gce.Fault{Method: "serviceAttachments.get", Code: http.StatusBadRequest, Reason: "invalid"})
		a.delete()
		a.await(stalled("Refused"))
		Eventually(a.events).Should(ContainElement("Warning ServiceAttachmentGCError"))
		inject(producer)
		a.awaitGone()
		Expect(a.inCloud()).To(BeEmpty())
	})

	It("writes once for each change though lists lag and waits return at once", func() {
		a := published()
		configure(func(s *gce.Settings) { s.ListLag, s.ImpatientWait = sim.Duration(time.Second), true })
		writes := cloudWrites(producer)
		a.edit("proxyProtocol: true")
		a.await(ready())
		awaitPolls(producer, 3)
		a.remove()
		Expect(a.inCloud()).To(BeEmpty())
		Expect(cloudWrites(producer)).To(Equal(writes + 2))
	})

	It("leaves nothing of an object that is deleted while it is down and the insert still runs", func() {
		a, inserts := newAttachment(), calls(producer, "serviceAttachments.insert")
		slowOperations(2 * time.Second)
		a.create()
		Eventually(calls).WithArguments(producer, "serviceAttachments.insert").Should(BeNumerically(">", inserts))
		kill(producer)
		slowOperations(0)
		a.delete()
		restart(producer)
		a.awaitGone()
		Expect(world.Simulator.Snapshot().RunningOperations).To(BeZero())
		Expect(a.inCloud()).To(BeEmpty())
	})

	It("stops taking a 412 for a race, and serves the other objects meanwhile", func() {
		a := published()
		inject(producer, gce.Fault{Method: "serviceAttachments.patch", Resource: a.cloud().Name, Code: http.StatusPreconditionFailed, Reason: "conditionNotMet"})
		a.edit("proxyProtocol: true")
		a.await(stalled("ConditionNotMet", "organisation policy"))
		published()
	})

	It("names the permission that its role lacks", func() {
		configure(func(s *gce.Settings) { s.Permissions[psc.Producer] = Must(psc.Role("role-consume.yaml")) })
		a := newAttachment()
		a.create()
		a.await(stalled("PermissionDenied", "compute.serviceAttachments."))
	})
})
