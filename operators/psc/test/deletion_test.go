package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

func TestDeletingAnAttachmentWithConsumers(t *testing.T) {
	run(t, "ends, and keeps them, once the policy is Retain", func(h *harness) {
		a := h.Published()
		connection := a.Connect(psc.Consumer)
		a.Delete()
		a.Await(BeStalled("ConsumersConnected"))
		a.Edit("deletionPolicy: Retain")
		a.AwaitGone()
		h.Expect(a.InCloud()).To(HaveConnection(connection, "ACCEPTED"))
	})

	run(t, "applies revocations meanwhile, and ends with the last", func(h *harness) {
		friend, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer, friend))
		first, second := a.Connect(psc.Consumer), a.Connect(friend)
		a.Delete()
		a.Await(BeStalled("ConsumersConnected", first, second))
		a.Edit(Allow(friend))
		h.Eventually(a.InCloud).Should(And(HaveConnection(first, "PENDING"), HaveConnection(second, "ACCEPTED")))
		a.Edit(Allow())
		a.AwaitGone()
		h.Expect(a.AllInCloud()).To(BeEmpty())
	})
}
