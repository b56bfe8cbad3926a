package test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestReplacingAnEndpoint(t *testing.T) {
	run(t, "keeps the connection while the new attachment does not exist, or has not accepted it", func(h *harness) {
		e := h.Connected(WithService)
		before := e.InCloud()
		e.Edit("serviceAttachment: " + before.Rules[0].Target + "x")
		e.Await(BeStalled("NotFound", "is kept"))
		e.Edit("serviceAttachment: " + before.Rules[0].Target)
		e.Await(BeReady())
		h.Expect(e.TrialAddresses()).To(BeEmpty())

		a := h.Published(Manual)
		e.Edit("serviceAttachment: " + a.URL())
		e.Await(BeWaiting("ReplacementPending", psc.Consumer))
		h.ExpectIdle(h.Consumer)
		a.Edit("consumerRejectList: [consumer]")
		e.Await(BeStalled("ReplacementRejected"))
		h.Expect(e.InCloud()).To(Equal(before))
		h.Expect(e.Backends()).To(ConsistOf(before.Rules[0].IP + " ready=true"))

		a.Edit("consumerRejectList: null, consumerAllowList: [{project: consumer, connectionLimit: 1}]")
		h.Expect(e.Await(BeReady()).Status).To(And(HaveField("Replacement", BeNil()), HaveField("TrialName", "")))
		h.Expect(e.Rule()).To(And(HaveField("Target", a.InCloud().Path), HaveField("IP", before.Rules[0].IP)))
		h.Expect(e.TrialAddresses()).To(BeEmpty())
	})

	run(t, "leaves alone an endpoint that has the trial's name and is not its own", func(h *harness) {
		e := h.Connected()
		target := e.Rule().Target
		manual := h.CreateCloudAttachment(&compute.ServiceAttachment{ConnectionPreference: "ACCEPT_MANUAL"})
		e.Edit("serviceAttachment: " + manual)
		trialName := e.Await(BeWaiting("ReplacementPending")).Status.TrialName
		e.Edit("serviceAttachment: " + target)
		e.Await(BeReady())
		foreign := Must(h.Admin.Connect(psc.Consumer, trialName, target))
		h.ExpectIdle(h.Consumer)
		e.DeleteAndWait()
		h.Expect(h.CloudAttachment(target)).To(HaveConnection(foreign, "ACCEPTED"))
	})

	for _, policy := range []string{"Delete", "Retain"} {
		run(t, "leaves no trial behind when the object is deleted with the policy "+policy, func(h *harness) {
			e := h.Connected("deletionPolicy: " + policy)
			e.Edit("serviceAttachment: " + h.CreateCloudAttachment(
				&compute.ServiceAttachment{ConnectionPreference: "ACCEPT_MANUAL"},
			))
			e.Await(BeWaiting("ReplacementPending"))
			h.Expect(e.TrialAddresses()).To(HaveLen(1))
			e.DeleteAndWait()
			h.Expect(e.TrialAddresses()).To(BeEmpty())
		})
	}

	run(t, "keeps the address while something that psc cannot see holds the new one", func(h *harness) {
		e := h.Connected()
		before := e.InCloud()
		_, taken := h.AddRule(gce.LoadBalancer{Project: psc.Consumer, Name: h.UniqueName("holder")})
		e.Edit("ipAddress: " + taken)
		e.Await(BeStalled("Refused", taken, "is kept"))
		h.Expect(e.InCloud()).To(Equal(before))
	})

	run(t, "goes back to the old address if the cloud refuses the new one after its trial", func(h *harness) {
		e := h.Connected()
		before := e.Rule()
		h.Inject(h.Consumer, gce.Fault{
			Method: "addresses.insert", Resource: before.Name, Times: 1, Code: http.StatusBadRequest, Reason: "invalid",
		})
		e.Edit("ipAddress: 10.0.201.1")
		e.Await(BeStalled("Refused", "was restored"))
		h.Expect(e.Rule()).To(And(HaveField("IP", before.IP), HaveField("Status", "ACCEPTED")))
		h.consumer.restart()
		h.ExpectIdle(h.Consumer)

		e.Edit("ipAddress: 10.0.201.2")
		h.Expect(e.Await(BeReady()).Status.IPAddress).To(Equal("10.0.201.2"))
	})

	run(t, "is never caused by a field that the cloud does not return", func(h *harness) {
		inserts := h.CloudCalls(h.Consumer, "forwardingRules.insert")
		e := h.Connected("noAutomateDNSZone: true")
		h.consumer.restart()
		h.ExpectIdle(h.Consumer)
		h.Expect(e.Rule().NoAutomateDNSZone).To(BeTrue())
		h.Expect(h.CloudCalls(h.Consumer, "forwardingRules.insert")).To(Equal(inserts + 1))
	})
}

func TestRecreatingForAnUnverifiedDomain(t *testing.T) {
	run(t, "does not start until the domain is verified, if the cloud tells beforehand", func(h *harness) {
		h.Simulator.Configure(func(s *gce.Settings) { s.SubnetConflictsLast = true })
		a := h.Published()
		a.Connect(psc.Consumer)
		before := a.InCloud()
		a.Patch(AllowRecreate)
		a.Edit("domainNames: [p.example.org.]")
		a.Await(BeStalled("DomainNotVerified", "is kept"))
		h.AwaitPolls(h.Producer, 2)
		h.Expect(a.InCloud()).To(Equal(before))
		h.Simulator.Configure(func(s *gce.Settings) { s.VerifiedDomains = []string{"example.org"} })
		a.Await(BeReady())
		h.Expect(a.InCloud()).To(And(HaveField("Name", before.Name), HaveField("DomainNames", ConsistOf("p.example.org."))))
	})

	run(t, "needs a confirmation under consumers, who can connect again after it is undone", func(h *harness) {
		a, e := h.Published(Allow(psc.Consumer)), h.NewEndpoint()
		e.Create(a.URL())
		address := e.Await(BeReady()).Status.IPAddress
		h.Eventually(a.Get).Should(HaveField("Status.AcceptedConsumers", BeEquivalentTo(1)))
		before := a.InCloud()
		a.Edit("domainNames: [p.example.org.]")
		a.Await(BeStalled("RecreationRequired", "even if the cloud then refuses"))
		h.ExpectIdle(h.Producer)
		h.Expect(a.InCloud()).To(Equal(before))
		a.Patch(AllowRecreate)
		a.Await(BeStalled("DomainNotVerified", "was restored"))
		h.Eventually(a.InCloud).Should(And(HaveField("Path", before.Path), HaveField("Connections", before.Connections)))
		h.Expect(e.Await(BeReady()).Status.IPAddress).To(Equal(address))
	})
}

// The end of each operation must queue the object, or a change of several steps would take a period for each.
func TestChangesOfSeveralStepsNeedNoPoll(t *testing.T) {
	run(t, "a recreation", func(h *harness) {
		h.producer.restart(withoutPolling)
		a := h.Published()
		a.Edit("domainNames: [p.example.com.]")
		a.Await(BeReady())
		h.Expect(a.InCloud().DomainNames).To(ConsistOf("p.example.com."))
	})

	run(t, "a replacement", func(h *harness) {
		h.consumer.restart(withoutPolling)
		e, other := h.Connected(), h.CreateCloudAttachment(&compute.ServiceAttachment{})
		e.Edit("serviceAttachment: " + other)
		e.Await(BeReady())
		h.Expect(e.Rule().Target).To(Equal(other))
	})
}
