package suite_test

import (
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

var _ = Describe("Replacing an endpoint", func() {
	It("goes back to the old attachment if the trial is skipped and the new one does not exist", func() {
		e := h.Connected()
		before := e.Rule()
		e.Patch(AllowRecreate)
		e.Edit("serviceAttachment: " + before.Target + "x")
		e.Await(BeStalled("NotFound", path.Base(before.Target)+"x", "was restored"))
		Expect(e.Rule()).To(And(
			HaveField("Target", before.Target),
			HaveField("IP", before.IP),
			HaveField("Status", "ACCEPTED"),
		))
		e.Edit("serviceAttachment: " + before.Target)
		Expect(e.Await(BeReady()).Status.Replacement).To(BeNil())
	})
})

var _ = Describe("Recreating an attachment for an unverified domain", func() {
	It("is undone, once, if the cloud does not tell beforehand", func() {
		a := h.Published(Allow(psc.Consumer), "domainNames: [p.example.com.]")
		before := a.InCloud()
		a.Edit("domainNames: [p.example.org.]")
		a.Await(BeStalled("DomainNotVerified", "was restored"))
		restart(producer)
		h.ExpectIdle(h.Producer)
		before.ID = a.InCloud().ID
		Expect(a.InCloud()).To(Equal(before))
		a.Edit("domainNames: [p.example.com.]")
		a.Await(BeReady())
		Expect(Must(a.Get()).Status.DomainChange).To(BeNil())
	})
})
