package test

import (
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestAccess(t *testing.T) {
	run(t, "is revoked when the last project leaves the allow list", func(h *harness) {
		a := h.Published(Allow(psc.Consumer), Enforced)
		connection := a.Connect(psc.Consumer)
		h.Expect(a.InCloud().Connections).To(HaveKeyWithValue(connection, "ACCEPTED"))
		a.Edit("consumerAllowList: null")
		h.Expect(a.Await(BeReady(), LackCondition("ConsumersNotAllowed")).Status).To(And(
			HaveField("AcceptedConsumers", BeZero()),
			HaveField("PendingConsumers", BeEquivalentTo(1)),
		))
		h.Expect(a.InCloud()).To(And(
			HaveField("Accept", BeEmpty()),
			HaveField("Connections", HaveKeyWithValue(connection, "PENDING")),
		))
	})

	run(t, "names consumers that are connected though no longer allowed", func(h *harness) {
		friend, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer, friend), NotEnforced)
		connection, kept := a.Connect(psc.Consumer), a.Connect(friend)
		a.Edit(Allow(friend))
		a.Await(BeReady(), HaveCondition(
			"ConsumersNotAllowed", metav1.ConditionTrue, "StillConnected", connection, "spec.reconcileConnections",
		))
		h.Expect(a.Conditions()).NotTo(ContainElement(HaveField("Message", ContainSubstring(kept))))
		a.Edit(Enforced)
		a.Await(BeReady(), LackCondition("ConsumersNotAllowed"))
		h.Expect(a.InCloud().Connections).To(Equal(map[string]string{connection: "PENDING", kept: "ACCEPTED"}))
	})

	run(t, "is revoked even while the cloud refuses the rest of the spec", func(h *harness) {
		a := h.Published(Allow(psc.Consumer), Enforced)
		connection := a.Connect(psc.Consumer)
		a.Edit("consumerAllowList: null, natSubnets: [no-such-subnet]")
		a.Await(BeStalled("NotFound", "no-such-subnet"))
		h.Eventually(a.InCloud).Should(HaveField("Connections", HaveKeyWithValue(connection, "PENDING")))
	})

	// KCC#700
	run(t, "says which project is unknown, and recovers", func(h *harness) {
		a := h.NewAttachment()
		a.Create(Allow("no-such-project"))
		a.Await(BeStalled("Refused", "no-such-project"))
		a.Edit(Allow(psc.Consumer))
		a.Await(BeReady())
	})

	// TF#17153
	run(t, "goes from manual to automatic with the lists still in the cloud", func(h *harness) {
		enemy, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer), "consumerRejectList: ["+enemy+"]")
		a.Edit("connectionPreference: ACCEPT_AUTOMATIC, consumerAllowList: null, consumerRejectList: null")
		a.Await(BeReady())
		h.Expect(a.InCloud()).To(And(
			HaveField("ConnectionPreference", "ACCEPT_AUTOMATIC"),
			HaveField("Accept", BeEmpty()),
			HaveField("Reject", BeEmpty()),
		))
	})

	// TF#12409
	for name, byNumber := range map[string]bool{
		"where the cloud answers as it was asked": false,
		"where it answers with project numbers":   true,
	} {
		run(t, "compares projects and subnets as sets "+name, func(h *harness) {
			h.Simulator.Configure(func(s *gce.Settings) { s.ProjectNumbers = byNumber })
			one, _ := h.NewProject()
			_, two := h.NewProject()
			subnets := []any{h.NewNATSubnet(psc.Producer), h.NewNATSubnet(psc.Producer), h.NewNATSubnet(psc.Producer)}
			a := h.Published(Allow(one, two, psc.Consumer), fmt.Sprintf("natSubnets: [%s, %s, %s]", subnets...))
			before := h.CloudWrites(h.Producer)
			a.Edit(Allow(psc.Consumer, two, one) + fmt.Sprintf(", natSubnets: [%[3]s, %[1]s, %[2]s]", subnets...))
			a.Await(BeReady())
			h.producer.restart()
			h.ExpectIdle(h.Producer)
			h.Expect(h.CloudWrites(h.Producer)).To(Equal(before))

			h.t.Log("still seeing one project put in another's place")
			wanted := a.InCloud().Accept
			intruder, _ := h.NewProject()
			var list []*compute.ServiceAttachmentConsumerProjectLimit
			for _, project := range []string{intruder, two, psc.Consumer} {
				list = append(list, &compute.ServiceAttachmentConsumerProjectLimit{ProjectIdOrNum: project, ConnectionLimit: 9})
			}
			h.Expect(h.Admin.Patch(psc.Producer, a.InCloud().Name, compute.ServiceAttachment{ConsumerAcceptLists: list})).
				To(Succeed())
			h.Eventually(a.InCloud).Should(HaveField("Accept", wanted))
		})
	}

	run(t, "is written once, even if the status that would remember the cloud's spelling is refused", func(h *harness) {
		h.Simulator.Configure(func(s *gce.Settings) { s.ProjectNumbers = true })
		var refused atomic.Bool
		h.producer.cluster.Admit(func(_, after *unstructured.Unstructured) error {
			digest, _, _ := unstructured.NestedString(after.Object, "status", "consumerListsDigest")
			if digest != "" && refused.CompareAndSwap(false, true) {
				return apierrors.NewConflict(schema.GroupResource{}, after.GetName(), nil)
			}
			return nil
		})
		before := h.CloudWrites(h.Producer)
		h.Published(Allow(psc.Consumer))
		h.Expect(refused.Load()).To(BeTrue())
		h.Expect(h.CloudWrites(h.Producer)).To(Equal(before + 1))
	})

	// TF#9877
	run(t, "is widened by a patch, which closes nobody", func(h *harness) {
		friend, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer))
		first, second, before := a.Connect(psc.Consumer), a.Connect(friend), a.InCloud()
		h.Expect(before.Connections).To(Equal(map[string]string{first: "ACCEPTED", second: "PENDING"}))
		a.Edit(Allow(psc.Consumer, friend))
		a.Await(BeReady())
		h.Expect(a.InCloud()).To(And(
			HaveField("ID", before.ID),
			HaveField("Connections", map[string]string{first: "ACCEPTED", second: "ACCEPTED"}),
		))
	})

	// TF#15203
	run(t, "may go by network", func(h *harness) {
		enemy, _ := h.NewProject()
		a := h.Published(Manual, fmt.Sprintf(
			"consumerAllowList: [{network: %s, connectionLimit: 1}], consumerRejectList: [%s]",
			psc.NetworkOf(psc.Consumer),
			psc.NetworkOf(enemy),
		))
		welcome, unwelcome := a.Connect(psc.Consumer), a.Connect(enemy)
		h.Expect(a.InCloud().Connections).To(Equal(map[string]string{welcome: "ACCEPTED", unwelcome: "REJECTED"}))
		a.Await(BeReady(), LackCondition("ConsumersNotAllowed"))
		h.ExpectIdle(h.Producer)
	})

	run(t, "reports full NAT subnets until another is added", func(h *harness) {
		a := h.Published()
		for range 5 {
			a.Connect(psc.Consumer)
		}
		a.Await(BeReady(), HaveCondition("ConsumersNeedAttention", metav1.ConditionTrue, "NeedsAttention", "spec.natSubnets"))
		a.Edit(fmt.Sprintf("natSubnets: [%s, %s]", a.Name, h.NewNATSubnet(psc.Producer)))
		h.Expect(a.Await(BeReady(), LackCondition("ConsumersNeedAttention")).Status.AcceptedConsumers).To(BeEquivalentTo(5))
	})
}

func TestDomain(t *testing.T) {
	// TF#14626
	run(t, "that is not verified is reported with the remedy", func(h *harness) {
		a := h.NewAttachment()
		a.Create("domainNames: [p.example.org.]")
		a.Await(BeStalled("DomainNotVerified", "verify domain ownership"))
		h.Simulator.Configure(func(s *gce.Settings) { s.VerifiedDomains = []string{"example.org"} })
		a.Await(BeReady())
		h.Expect(a.InCloud().DomainNames).To(ConsistOf("p.example.org."))
	})

	run(t, "is changed under consumers only when told to close them", func(h *harness) {
		a := h.Published()
		a.Connect(psc.Consumer)
		before := a.InCloud()
		a.Edit("domainNames: [p.example.com.]")
		a.Await(BeStalled("RecreationRequired", "allow-recreate"))
		h.AwaitPolls(h.Producer, 2)
		h.Expect(a.InCloud()).To(Equal(before))
		a.Patch(AllowRecreate)
		a.Await(BeReady())
		h.Expect(a.InCloud()).To(And(HaveField("Name", before.Name), HaveField("DomainNames", ConsistOf("p.example.com."))))
	})
}
