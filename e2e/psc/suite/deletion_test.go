package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

var _ = Describe("Deleting an attachment with connected consumers", func() {
	DescribeTable("waits for a confirmation, and names them", func(remove func(Attachment)) {
		a := h.NewAttachmentWithoutService()
		a.Namespace = h.CreateNamespace(h.Producer, h.UniqueName("team"))
		h.CreateService(a.Cluster, a.Service())
		a.Create()
		a.Await(BeReady())
		connection, before := a.Connect(psc.Consumer), a.InCloud()
		remove(a)
		a.Await(BeStalled("ConsumersConnected", connection, "Retain"))
		h.AwaitPolls(h.Producer, 2)
		Expect(a.InCloud()).To(Equal(before))
		a.Confirm("ConsumersConnected")
		a.AwaitGone()
		Expect(a.AllInCloud()).To(BeEmpty())
	},
		Entry("in the foreground", func(a Attachment) {
			a.Delete(client.PropagationPolicy(metav1.DeletePropagationForeground))
		}),
		Entry("with the namespace", func(a Attachment) {
			Expect(a.Cluster.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Namespace}})).To(Succeed())
		}),
	)
})

var _ = Describe("An endpoint's Service", func() {
	It("gets its label and its owner back when it loses both", func() {
		e := h.Connected(WithService)
		before := Must(e.Service())
		Expect(e.Cluster.Patch(ctx, before.DeepCopy(), lab.MergePatch("metadata: {labels: null, ownerReferences: null}"))).
			To(Succeed())
		Eventually(e.Service).Should(And(
			HaveField("UID", before.UID),
			HaveField("Labels", before.Labels),
			HaveField("OwnerReferences", before.OwnerReferences),
		))
	})
})
