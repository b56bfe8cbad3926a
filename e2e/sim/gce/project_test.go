package gce_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestADeletedProjectFailsEveryUpdateOfTheListsThatKeepsIt(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(manual(allow("alpha", 1), allow("bravo", 1))))
		c.connect("alpha", "a")
		c.Expect(c.sim.DeleteProject("alpha")).To(Succeed())
		c.Expect(c.sim.DeleteProject("alpha")).NotTo(Succeed())
		c.expectStatuses()

		c.finish(c.patch(&attachment{EnableProxyProtocol: true}))
		c.Expect(errorOf(c.patch(&attachment{ConsumerRejectLists: []string{"bravo"}}))).To(beInvalid("'alpha'"))
		bravo := []*limit{allow("bravo", 1)}
		c.Expect(errorOf(c.patch(&attachment{ConsumerAcceptLists: bravo, ConsumerRejectLists: []string{"alpha"}}))).
			To(beInvalid("RejectLists"))
		c.finish(c.patch(&attachment{ConsumerAcceptLists: bravo}))
	})
}

func TestNoAutomateDNSZoneIsNotReturned(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(web()))
		c.finish(c.reserve("alpha", "a"))
		r := endpoint("a")
		r.NoAutomateDnsZone = true
		c.finish(c.ForwardingRules.Insert("alpha", region, r).Do())
		c.Expect(c.rule("alpha", "a").NoAutomateDnsZone).To(BeFalse())
		c.sim.Configure(func(s *gce.Settings) { s.ReturnNoAutomateDNSZone = true })
		c.Expect(c.rule("alpha", "a").NoAutomateDnsZone).To(BeTrue())
	})
}
