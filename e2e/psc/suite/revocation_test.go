package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

var _ = Describe("Revocation", func() {
	It("keeps unlisted consumers through a restart and the loss of the status, and still revokes others", func() {
		friend, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer, friend), NotEnforced)
		unlisted, listed := a.Connect(psc.Consumer), a.Connect(friend)
		a.Edit(Allow(friend))
		a.Await(BeReady())
		a.Edit("reconcileConnections: null")
		a.Await(BeStalled("UnlistedConsumers", unlisted))
		before := a.InCloud()

		restart(producer)
		h.ExpectIdle(h.Producer)
		kill(producer)
		Expect(a.Cluster.Status().Patch(ctx, a.Stub(), lab.MergePatch("status: null"))).To(Succeed())
		restart(producer)
		a.Await(BeStalled("UnlistedConsumers", unlisted))
		Expect(a.InCloud()).To(Equal(before))
		a.Edit(Allow())
		Eventually(a.InCloud).Should(And(HaveConnection(unlisted, "ACCEPTED"), HaveConnection(listed, "PENDING")))
	})
})
