package gce_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func pagesOf(c *cloud, list *compute.ForwardingRulesListCall) string {
	var pages [][]string
	c.Expect(list.Pages(c.t.Context(), func(page *compute.ForwardingRuleList) error {
		var names []string
		for _, r := range page.Items {
			names = append(names, r.Name)
		}
		pages = append(pages, names)
		return nil
	})).To(Succeed())
	return fmt.Sprint(pages)
}

func TestPaging(t *testing.T) {
	run(t, func(c *cloud) {
		c.addLoadBalancer(gce.LoadBalancer{Name: "new"})
		c.sim.Configure(func(s *gce.Settings) { s.PageSize = 2 })
		list := func() *compute.ForwardingRulesListCall { return c.ForwardingRules.List("producer", region) }
		c.Expect(pagesOf(c, list().MaxResults(500))).To(Equal("[[global lb] [new]]"))
		c.Expect(pagesOf(c, list().MaxResults(1).OrderBy("creationTimestamp desc"))).To(Equal("[[new] [global] [lb]]"))
		c.Expect(errorOf(list().MaxResults(501).Do())).To(beInvalid("maxResults"))

		first, err := list().Do()
		c.Expect(err).NotTo(HaveOccurred())
		c.Expect(errorOf(list().PageToken(first.NextPageToken).Filter("name = lb").Do())).To(beInvalid("pageToken"))
	})
}

func TestFilters(t *testing.T) {
	run(t, func(c *cloud) {
		c.addLoadBalancer(gce.LoadBalancer{Name: "udp", Protocol: "UDP", IP: "10.0.0.2", Description: `{"a":"b (c)"}`})
		for filter, want := range map[string]string{
			`IPAddress = "10.0.0.2"`:                    "lb udp",
			`IPAddress=10.0.0.2`:                        "lb udp",
			`(IPAddress = "10.0.0.2") (name != "lb")`:   "udp",
			`(name = lb) OR (name = udp) AND (id > 10)`: "lb udp",
			`name <= lb`:                               "global lb",
			`allowGlobalAccess = true`:                 "global",
			`description:*`:                            "udp",
			`(description = "{\"a\":\"b (c)\"}")`:      "udp",
			`labels.team:*`:                            "",
			`name eq l`:                                "",
			`name eq .*l.*`:                            "global lb",
			`(name eq (lb|udp)) (IPProtocol ne 'U.*')`: "lb",
		} {
			c.Expect(pagesOf(c, c.ForwardingRules.List("producer", region).Filter(filter))).To(Equal("[["+want+"]]"), filter)
		}
		for _, filter := range []string{
			`(name eq lb) (id > 1)`, `owner = lb`, `name eq [`, `name = lb AND id > 1`, `(name = lb`, `OR (name = lb)`, `name =`,
		} {
			c.Expect(errorOf(c.ForwardingRules.List("producer", region).Filter(filter).Do())).To(beInvalid("filter"), filter)
		}
	})
}

func TestListsLagButOperationsDoNot(t *testing.T) {
	run(t, func(c *cloud) {
		c.sim.Configure(func(s *gce.Settings) { s.ListLag = sim.Duration(time.Minute) })
		c.finish(c.publish(web()))
		running := c.must(c.reserve("producer", "a"))
		for _, filter := range []string{`status != DONE`, `(status != "DONE")`, `status ne DONE`} {
			c.Expect(c.RegionOperations.List("producer", region).Filter(filter).Do()).
				To(HaveField("Items", ConsistOf(HaveField("Name", running.Name))))
		}

		list := c.ServiceAttachments.List("producer", region)
		c.Expect(list.Do()).To(HaveField("Items", BeEmpty()))
		advance(time.Minute)
		c.connect("alpha", "a")
		c.finish(c.unpublish())
		c.Expect(list.Do()).To(HaveField("Items", ConsistOf(HaveField("ConnectedEndpoints", BeEmpty()))))
		advance(time.Minute - time.Second)
		c.Expect(list.Do()).
			To(HaveField("Items", ConsistOf(HaveField("ConnectedEndpoints", ConsistOf(HaveField("Status", accepted))))))
		advance(time.Second)
		c.Expect(list.Do()).To(HaveField("Items", BeEmpty()))
	})
}

func TestAThousandAttachments(t *testing.T) {
	run(t, func(c *cloud) {
		const count = 1000
		c.sim.Configure(func(s *gce.Settings) { s.ConcurrentOperations = 0 })
		for i := range count {
			a := web()
			a.Name = fmt.Sprint("n", i)
			c.addNATSubnet(a.Name, "vpc", fmt.Sprintf("172.%d.%d.0/24", 16+i/256, i%256))
			c.addLoadBalancer(gce.LoadBalancer{Name: a.Name})
			a.TargetService = inProducer + "forwardingRules/" + a.Name
			a.NatSubnets[0] = inProducer + "subnetworks/" + a.Name
			c.must(c.publish(a))
		}
		advance(time.Minute)
		c.Expect(c.sim.Snapshot().Attachments).To(HaveLen(count))
		c.Expect(c.ServiceAttachments.List("producer", region).Do()).To(HaveField("Items", HaveLen(500)))
	})
}
