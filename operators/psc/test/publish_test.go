package test

import (
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

func TestServiceAttachment(t *testing.T) {
	run(t,
		"undoes an edit made in the cloud, but for fields that it has never set, and outlives a deletion there under "+
			"the same URL", func(h *harness) {
			a := h.Published()
			before := a.InCloud()
			h.Expect(h.Admin.Patch(
				psc.Producer, before.Name, compute.ServiceAttachment{EnableProxyProtocol: true, PropagatedConnectionLimit: 7},
			)).To(Succeed())
			h.Eventually(a.InCloud).Should(And(
				HaveField("ProxyProtocol", false),
				HaveField("PropagatedConnectionLimit", BeEquivalentTo(7)),
			))

			h.DeleteCloudAttachment(before.Name)
			h.Eventually(a.AllInCloud).Should(ConsistOf(
				And(HaveField("Name", before.Name), HaveField("ID", Not(Equal(before.ID)))),
			))
			h.Expect(a.Await(BeReady()).Status.ServiceAttachmentURL).To(HaveSuffix(before.Path))
		})

	run(t, "leaves the cloud alone while it is paused, even when deleted", func(h *harness) {
		a := h.Published()
		a.Patch(`{metadata: {annotations: {microoperators.io/paused: "true"}}, spec: {proxyProtocol: true}}`)
		a.Delete()
		a.Await(HaveCondition("Paused", metav1.ConditionTrue, "Paused"))
		h.AwaitPolls(h.Producer, 2)
		h.Expect(a.InCloud().ProxyProtocol).To(BeFalse())
		a.Patch("metadata: {annotations: null}")
		a.AwaitGone()
		h.Expect(a.AllInCloud()).To(BeEmpty())
	})
}
