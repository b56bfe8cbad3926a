package suite_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	. "github.com/microoperators/microoperators/e2e/specs"
)

const (
	enforced    = "reconcileConnections: true"
	notEnforced = "reconcileConnections: false"
)

func allow(projects ...string) string {
	entries := make([]string, len(projects))
	for i, project := range projects {
		entries[i] = fmt.Sprintf("{project: %q, connectionLimit: 9}", project)
	}
	return manual + ", consumerAllowList: [" + strings.Join(entries, ", ") + "]"
}

var _ = Describe("Access", func() {
	It("is revoked when the last project leaves the allow list", func() {
		a := published(allow(psc.Consumer), enforced)
		connection := a.connect(psc.Consumer)
		Expect(a.cloud().Connections).To(HaveKeyWithValue(connection, "ACCEPTED"))
		a.edit("consumerAllowList: null")
		Expect(a.await(ready(), lack("ConsumersNotAllowed")).Status).To(And(HaveField("AcceptedConsumers", BeZero()), HaveField("PendingConsumers", BeEquivalentTo(1))))
		Expect(a.cloud()).To(And(HaveField("Accept", BeEmpty()), HaveField("Connections", HaveKeyWithValue(connection, "PENDING"))))
	})

	It("names consumers that are connected though no longer allowed", func() {
		friend, _ := newProject()
		a := published(allow(psc.Consumer, friend), notEnforced)
		connection, kept := a.connect(psc.Consumer), a.connect(friend)
		a.edit(allow(friend))
		a.await(ready(), have("ConsumersNotAllowed", metav1.ConditionTrue, "StillConnected", connection, "spec.reconcileConnections"))
		Expect(a.conditions()).NotTo(ContainElement(HaveField("Message", ContainSubstring(kept))))
		a.edit(enforced)
		a.await(ready(), lack("ConsumersNotAllowed"))
		Expect(a.cloud().Connections).To(Equal(map[string]string{connection: "PENDING", kept: "ACCEPTED"}))
	})

	It("is revoked even while the cloud refuses the rest of the spec", func() {
		a := published(allow(psc.Consumer), enforced)
		connection := a.connect(psc.Consumer)
		a.edit("consumerAllowList: null, natSubnets: [no-such-subnet]")
		a.await(stalled("NotFound", "no-such-subnet"))
		Eventually(a.cloud).Should(HaveField("Connections", HaveKeyWithValue(connection, "PENDING")))
	})

	It("says which project is unknown, and recovers", Label("KCC#700"), func() {
		a := newAttachment()
		a.create(allow("no-such-project"))
		a.await(stalled("Refused", "no-such-project"))
		a.edit(allow(psc.Consumer))
		a.await(ready())
	})

	It("goes from manual to automatic with the lists still in the cloud", Label("TF#17153"), func() {
		enemy, _ := newProject()
		a := published(allow(psc.Consumer), "consumerRejectList: ["+enemy+"]")
		a.edit("connectionPreference: ACCEPT_AUTOMATIC, consumerAllowList: null, consumerRejectList: null")
		a.await(ready())
		Expect(a.cloud()).To(And(HaveField("ConnectionPreference", "ACCEPT_AUTOMATIC"), HaveField("Accept", BeEmpty()), HaveField("Reject", BeEmpty())))
	})

	DescribeTable("compares projects and subnets as sets", Label("TF#12409"), func(byNumber bool) {
		configure(func(s *gce.Settings) { s.ProjectNumbers = byNumber })
		one, _ := newProject()
		_, two := newProject()
		subnets := []any{natSubnet(psc.Producer), natSubnet(psc.Producer), natSubnet(psc.Producer)}
		a := published(allow(one, two, psc.Consumer), fmt.Sprintf("natSubnets: [%s, %s, %s]", subnets...))
		before := cloudWrites(producer)
		a.edit(allow(psc.Consumer, two, one) + fmt.Sprintf(", natSubnets: [%[3]s, %[1]s, %[2]s]", subnets...))
		a.await(ready())
		restart(producer)
		expectRest(producer)
		Expect(cloudWrites(producer)).To(Equal(before))

		By("still seeing one project put in another's place")
		wanted := a.cloud().Accept
		intruder, _ := newProject()
		var list []*compute.ServiceAttachmentConsumerProjectLimit
		for _, project := range []string{intruder, two, psc.Consumer} {
			list = append(list, &compute.ServiceAttachmentConsumerProjectLimit{ProjectIdOrNum: project, ConnectionLimit: 9})
		}
		Expect(world.Hand.Patch(psc.Producer, a.cloud().Name, compute.ServiceAttachment{ConsumerAcceptLists: list})).To(Succeed())
		Eventually(a.cloud).Should(HaveField("Accept", wanted))
	}, Entry("where the cloud answers as it was asked", false), Entry("where it answers with project numbers", true))

	It("is written once, even if the status that would remember the cloud's spelling is refused", func() {
		configure(func(s *gce.Settings) { s.ProjectNumbers = true })
		var refused atomic.Bool
		kill(producer)
		tapped := Must(producer.Intercepted(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			body, _ := io.ReadAll(r.Body)
			if bytes.Contains(body, []byte("consumerListsDigest")) && refused.CompareAndSwap(false, true) {
				w.WriteHeader(http.StatusConflict)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}))
		restart(tapped)
		defer func() { Expect(tapped.Kill()).To(Succeed()) }()
		before := cloudWrites(producer)
		published(allow(psc.Consumer))
		Expect(refused.Load()).To(BeTrue())
		Expect(cloudWrites(producer)).To(Equal(before + 1))
	})

	It("is widened by a patch, which closes nobody", Label("TF#9877"), func() {
		friend, _ := newProject()
		a := published(allow(psc.Consumer))
		first, second, before := a.connect(psc.Consumer), a.connect(friend), a.cloud()
		Expect(before.Connections).To(Equal(map[string]string{first: "ACCEPTED", second: "PENDING"}))
		a.edit(allow(psc.Consumer, friend))
		a.await(ready())
		Expect(a.cloud()).To(And(HaveField("ID", before.ID), HaveField("Connections", map[string]string{first: "ACCEPTED", second: "ACCEPTED"})))
	})

	It("may go by network", Label("TF#15203"), func() {
		enemy, _ := newProject()
		a := published(manual, fmt.Sprintf("consumerAllowList: [{network: %s, connectionLimit: 1}], consumerRejectList: [%s]", psc.NetworkOf(psc.Consumer), psc.NetworkOf(enemy)))
		welcome, unwelcome := a.connect(psc.Consumer), a.connect(enemy)
		Expect(a.cloud().Connections).To(Equal(map[string]string{welcome: "ACCEPTED", unwelcome: "REJECTED"}))
		a.await(ready(), lack("ConsumersNotAllowed"))
		expectRest(producer)
	})

	It("reports full NAT subnets until another is added", func() {
		a := published()
		for range 5 {
			a.connect(psc.Consumer)
		}
		a.await(ready(), have("ConsumersNeedAttention", metav1.ConditionTrue, "NeedsAttention", "spec.natSubnets"))
		a.edit(fmt.Sprintf("natSubnets: [%s, %s]", a.Name, natSubnet(psc.Producer)))
		Expect(a.await(ready(), lack("ConsumersNeedAttention")).Status.AcceptedConsumers).To(BeEquivalentTo(5))
	})
})

var _ = Describe("A domain", func() {
	It("that is not verified is reported with the remedy", Label("TF#14626"), func() {
		a := newAttachment()
		a.create("domainNames: [p.example.org.]")
		a.await(stalled("DomainNotVerified", "verify domain ownership"))
		configure(func(s *gce.Settings) { s.VerifiedDomains = []string{"example.org"} })
		a.await(ready())
		Expect(a.cloud().DomainNames).To(ConsistOf("p.example.org."))
	})

	It("is changed under consumers only when told to close them", func() {
		a := published()
		a.connect(psc.Consumer)
		before := a.cloud()
		a.edit("domainNames: [p.example.com.]")
		a.await(stalled("RecreationRequired", "allow-recreate"))
		awaitPolls(producer, 2)
		Expect(a.cloud()).To(Equal(before))
		a.patch(allowRecreate)
		a.await(ready())
		Expect(a.cloud()).To(And(HaveField("Name", before.Name), HaveField("DomainNames", ConsistOf("p.example.com."))))
	})
})
