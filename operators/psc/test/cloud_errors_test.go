package test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestCloudErrors(t *testing.T) {
	for name, fault := range map[string]gce.Fault{
		"refused with 503":              {Code: http.StatusServiceUnavailable},
		"throttled":                     {Code: http.StatusForbidden, Reason: "rateLimitExceeded", RetryAfter: 1},
		"carried out, and not answered": {Code: http.StatusBadGateway, Applied: true},
		"failed by its operation":       {Reason: "RESOURCE_NOT_READY", InOperation: true},
	} {
		run(t, "gets over a write that is "+name, func(h *harness) {
			a := h.NewAttachment()
			failOnce := func(method string) {
				fault.Method, fault.Times = "serviceAttachments."+method, 1
				h.Inject(h.Producer, fault)
			}
			failOnce("insert")
			a.Create()
			a.Await(BeReady())
			h.Expect(h.Simulator.Settings().Faults).To(BeEmpty())
			failOnce("patch")
			a.Edit("proxyProtocol: true")
			a.Await(BeReady())
			h.Expect(a.InCloud().ProxyProtocol).To(BeTrue())
			failOnce("delete")
			a.DeleteAndWait()
			h.Expect(a.AllInCloud()).To(BeEmpty())
		})
	}

	for name, c := range map[string]struct {
		fault  gce.Fault
		reason string
	}{
		"in an outage":       {gce.Fault{Code: http.StatusServiceUnavailable}, "CloudUnavailable"},
		"on a later page":    {gce.Fault{Code: http.StatusInternalServerError, LaterPages: true}, "CloudUnavailable"},
		"without permission": {gce.Fault{Code: http.StatusForbidden, Reason: "forbidden"}, "PermissionDenied"},
	} {
		run(t, "takes no failed read for an empty one "+name, func(h *harness) {
			h.CreateCloudAttachment(&compute.ServiceAttachment{})
			a := h.Published()
			before, writes := a.InCloud(), h.CloudWrites(h.Producer)
			h.Simulator.Configure(func(s *gce.Settings) { s.PageSize = 1 })
			h.Inject(h.Producer, c.fault)
			a.Await(BeReady(), HaveCondition("Outdated", metav1.ConditionTrue, c.reason))
			h.Expect(a.URL()).To(HaveSuffix(before.Path))
			h.Expect(h.CloudWrites(h.Producer)).To(Equal(writes))
			h.Simulator.Configure(func(s *gce.Settings) { *s = h.baseline })
			a.Await(BeReady(), LackCondition("Outdated"))
		})
	}

	run(t, "keeps the finalizer while it cannot tell whether the attachment has gone", func(h *harness) {
		a := h.Published()
		h.Inject(h.Producer, gce.Fault{Method: "serviceAttachments.get", Code: http.StatusBadRequest, Reason: "invalid"})
		a.Delete()
		a.Await(BeStalled("Refused"))
		h.Eventually(a.Events).Should(ContainElement("Warning ServiceAttachmentGCError"))
		h.Inject(h.Producer)
		a.AwaitGone()
		h.Expect(a.AllInCloud()).To(BeEmpty())
	})

	run(t, "writes once for each change though lists lag and waits return at once", func(h *harness) {
		a := h.Published()
		h.Simulator.Configure(func(s *gce.Settings) { s.ListLag, s.ImpatientWait = sim.Duration(time.Second), true })
		writes := h.CloudWrites(h.Producer)
		a.Edit("proxyProtocol: true")
		a.Await(BeReady())
		h.AwaitPolls(h.Producer, 3)
		a.DeleteAndWait()
		h.Expect(a.AllInCloud()).To(BeEmpty())
		h.Expect(h.CloudWrites(h.Producer)).To(Equal(writes + 2))
	})

	run(t, "leaves nothing of an object that is deleted while it is down and the insert still runs", func(h *harness) {
		a, inserts := h.NewAttachment(), h.CloudCalls(h.Producer, "serviceAttachments.insert")
		h.SetOperationDuration(2 * time.Second)
		a.Create()
		h.Eventually(h.CloudCalls).WithArguments(h.Producer, "serviceAttachments.insert").Should(BeNumerically(">", inserts))
		h.producer.stop()
		h.SetOperationDuration(0)
		a.Delete()
		h.producer.restart()
		a.AwaitGone()
		h.Expect(h.Simulator.Snapshot().RunningOperations).To(BeZero())
		h.Expect(a.AllInCloud()).To(BeEmpty())
	})

	run(t, "stops taking a 412 for a race, and serves the other objects meanwhile", func(h *harness) {
		a := h.Published()
		h.Inject(h.Producer, gce.Fault{
			Method:   "serviceAttachments.patch",
			Resource: a.InCloud().Name,
			Code:     http.StatusPreconditionFailed,
			Reason:   "conditionNotMet",
		})
		a.Edit("proxyProtocol: true")
		a.Await(BeStalled("ConditionNotMet", "organisation policy"))
		h.Published()
	})

	run(t, "names the permission that its role lacks", func(h *harness) {
		h.Simulator.Configure(func(s *gce.Settings) { s.Permissions[psc.Producer] = Must(psc.Role("role-consume.yaml")) })
		a := h.NewAttachment()
		a.Create()
		a.Await(BeStalled("PermissionDenied", "compute.serviceAttachments."))
	})
}
