package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

const tcpRule, udpRule = "service.kubernetes.io/tcp-forwarding-rule", "service.kubernetes.io/udp-forwarding-rule"

// createServiceAt makes the attachment's Service as another cloud provider would leave it. With no address, it is still waiting for one.
func (a attachment) createServiceAt(ip string, annotations map[string]string) {
	GinkgoHelper()
	service := a.service()
	service.Annotations, service.Spec.LoadBalancerClass = annotations, new("example.com/other")
	Expect(a.cluster.Create(ctx, service)).To(Succeed())
	if ip != "" {
		a.giveAddress(ip)
	}
}

func (a attachment) giveAddress(ip string) {
	GinkgoHelper()
	Expect(a.cluster.Status().Patch(ctx, a.service(), lab.MergePatch("status: {loadBalancer: {ingress: [{ip: "+ip+"}]}}"))).To(Succeed())
}

var _ = Describe("The target", func() {
	DescribeTable("is the rule that GKE's annotation names", func(annotation string) {
		a, name := bareAttachment(), uniqueName("k8s2")
		rule, ip := addRule(gce.LoadBalancer{Name: name})
		a.createServiceAt("", map[string]string{annotation: name})
		a.create()
		a.await(waiting("LoadBalancerPending"))
		a.giveAddress(ip)
		a.await(ready())
		Expect(a.cloud().Target).To(Equal(rule))
	}, Entry(nil, tcpRule), Entry(nil, udpRule))

	It("is found by its description, among rules that share an address", func() {
		a := bareAttachment()
		_, ip := addRule(gce.LoadBalancer{Name: uniqueName("aaa"), Ports: []string{"81"}, Description: psc.RuleDescription(client.ObjectKey{Namespace: "other", Name: a.Name})})
		rule, _ := addRule(gce.LoadBalancer{Name: uniqueName("zzz"), IP: ip, Ports: []string{"80"}, Description: fmt.Sprintf(`{"networking.gke.io/service-name":%q}`, a.ObjectKey)})
		a.createServiceAt(ip, nil)
		a.create()
		a.await(ready())
		Expect(a.cloud().Target).To(Equal(rule))
	})

	It("is never another's rule that a tenant's annotation names", func() {
		a, name := bareAttachment(), uniqueName("victim")
		_, ip := addRule(gce.LoadBalancer{Name: name, Description: psc.RuleDescription(client.ObjectKey{Namespace: "bank", Name: "ledger"})})
		a.createServiceAt(ip, map[string]string{tcpRule: name})
		a.create()
		a.await(stalled("ForwardingRuleNotFound", ip))
		Expect(a.inCloud()).To(BeEmpty())
	})

	It("is the Service's own rule, where its annotation names one by hand that shares the address", func() {
		a, name := bareAttachment(), uniqueName("victim")
		_, ip := addRule(gce.LoadBalancer{Name: name, Ports: []string{"81"}})
		own, _ := addRule(gce.LoadBalancer{Name: uniqueName("own"), IP: ip, Ports: []string{"80"}, Description: psc.RuleDescription(a.ObjectKey)})
		a.createServiceAt(ip, map[string]string{tcpRule: name})
		a.create()
		a.await(ready())
		Expect(a.cloud().Target).To(Equal(own))
	})

	It("must be internal", func() {
		a := bareAttachment()
		service := a.service()
		service.Annotations = nil
		createService(a.cluster, service)
		a.create()
		a.await(stalled("NotInternal", psc.LoadBalancerType))
		Eventually(a.events).Should(ContainElement("Warning ProcessServiceAttachmentFailed"))
	})

	It("changes in place, and keeps the consumers", Label("TF#25899"), func() {
		a, other := published(), bareAttachment()
		connection, before := a.connect(psc.Consumer), a.cloud()
		rule := createService(a.cluster, other.service())
		a.edit("resourceRef: {name: " + other.Name + "}")
		Expect(a.await(ready()).Status.ForwardingRuleURL).To(HaveSuffix(rule))
		Expect(a.cloud()).To(And(HaveField("ID", before.ID), HaveField("Target", rule), HaveField("Connections", HaveKeyWithValue(connection, "ACCEPTED"))))
	})

	It("may be a Gateway's rule, only in a namespace that the administrator lists", Label("KCC#763"), func() {
		rule, _ := addRule(gce.LoadBalancer{Name: "internal-http-rule", Scheme: "INTERNAL_MANAGED", Ports: []string{"80"}})
		Expect(world.AddNATSubnet(psc.Producer, "gateway-nat")).To(Succeed())
		Expect(lab.ApplyFile(ctx, producer.Cluster, psc.Example("gateway.yaml"))).To(Succeed())
		gateway := attachmentAt(producer.Cluster, "gateways", "internal-http")
		gateway.await(ready())
		Expect(gateway.cloud().Target).To(Equal(rule))

		fresh, existing := bareAttachment(), published()
		before := existing.cloud()
		fresh.create("resourceRef: null, forwardingRule: internal-http-rule")
		existing.edit("resourceRef: null, forwardingRule: internal-http-rule")
		fresh.await(stalled("ForwardingRuleNotAllowed", "forwardingRuleNamespaces"))
		existing.await(stalled("ForwardingRuleNotAllowed"))
		Expect(fresh.inCloud()).To(BeEmpty())
		Expect(existing.cloud()).To(Equal(before))
	})

	It("is named as the blocker of its Service's rule, and is not deleted unasked", func() {
		a := published()
		before := a.cloud()
		Expect(a.cluster.Patch(ctx, a.service(), lab.MergePatch("spec: {ports: [{port: 443}]}"))).To(Succeed())
		a.await(ready(), have("BlocksLoadBalancer", metav1.ConditionTrue, "PortsChanged", before.Name))
		Expect(a.cluster.Delete(ctx, a.service())).To(Succeed())
		a.await(stalled("ServiceBeingDeleted"), have("BlocksLoadBalancer", metav1.ConditionTrue, "ServiceBeingDeleted", before.Name))
		Eventually(a.events).Should(ContainElement("Warning BlockedByServiceAttachment"))
		awaitPolls(producer, 2)
		Expect(a.cloud()).To(Equal(before))

		By("still applying the lists")
		a.edit(manual)
		Eventually(a.cloud).Should(HaveField("ConnectionPreference", "ACCEPT_MANUAL"))

		a.remove()
		Eventually(func() error { return a.cluster.Get(ctx, a.ObjectKey, &corev1.Service{}) }).Should(beNotFound())
	})

	It("works in a Shared VPC, with subnets as names, paths and URLs", func() {
		host, _ := newProject()
		restart(producer, "--network-project="+host)
		a, subnets := bareAttachment(), []string{natSubnet(host), natSubnet(host), natSubnet(host)}
		_, ip := addRule(gce.LoadBalancer{Name: uniqueName("shared"), Subnet: psc.Path(host, "subnetworks", psc.Subnet), Description: psc.RuleDescription(a.ObjectKey)})
		a.createServiceAt(ip, nil)
		in := func(i int) string { return psc.Path(host, "subnetworks", subnets[i]) }
		a.create(fmt.Sprintf("natSubnets: [%q, %q, %q]", subnets[0], in(1), "https://www.googleapis.com/compute/v1/"+in(2)))
		a.await(ready())
		Expect(a.cloud().NATSubnets).To(ConsistOf(in(0), in(1), in(2)))
		expectRest(producer)
	})
})
