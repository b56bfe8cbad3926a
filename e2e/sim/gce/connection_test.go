package gce_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

const (
	accepted = "ACCEPTED"
	pending  = "PENDING"
	rejected = "REJECTED"
)

func TestLimits(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(manual(allow("alpha", 1))))
		c.connect("alpha", "a", "b", "c")
		c.connect("bravo", "d")
		c.expectStatuses(accepted, pending, pending, pending)

		c.finish(c.patch(manual(allow("alpha", 2))))
		c.expectStatuses(accepted, accepted, pending, pending)

		c.finish(c.ForwardingRules.Delete("alpha", region, "a").Do())
		c.expectStatuses(accepted, accepted, pending)

		c.finish(c.patch(&attachment{ConsumerAcceptLists: []*limit{allow("alpha", 1)}, ReconcileConnections: true}))
		c.expectStatuses(accepted, accepted, pending)
	})
}

func TestListsTouchOnlyPendingConnectionsUnlessReconciled(t *testing.T) {
	run(t, func(c *cloud) {
		a := manual(allow("alpha", 1), allow("bravo", 1))
		a.ConsumerRejectLists = []string{"bravo"}
		c.finish(c.publish(a))
		c.connect("alpha", "a")
		c.connect("bravo", "b")
		c.expectStatuses(accepted, rejected)

		c.finish(c.patch(&attachment{
			ConsumerAcceptLists: []*limit{allow("bravo", 1)},
			NullFields:          []string{"ConsumerRejectLists"},
		}))
		c.expectStatuses(accepted, rejected)

		c.finish(c.patch(&attachment{ReconcileConnections: true}))
		c.expectStatuses(pending, accepted)

		c.finish(c.patch(&attachment{ConsumerRejectLists: []string{"bravo"}}))
		c.expectStatuses(pending, rejected)

		c.finish(c.patch(&attachment{
			ConnectionPreference: "ACCEPT_AUTOMATIC",
			ForceSendFields:      []string{"ConsumerAcceptLists", "ConsumerRejectLists", "ReconcileConnections"},
		}))
		c.expectStatuses(accepted, accepted)
	})
}

func TestAcceptByNetworkOrEndpoint(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(manual()))
		c.connect("alpha", "a")
		c.finish(c.patch(manual(&limit{EndpointUrl: c.attachment().ConnectedEndpoints[0].EndpointWithId})))
		c.connect("alpha", "b")
		c.connect("bravo", "c")
		c.expectStatuses(accepted, pending, pending)

		c.finish(c.patch(manual(&limit{NetworkUrl: "projects/bravo/global/networks/vpc", ConnectionLimit: 5})))
		c.expectStatuses(accepted, pending, accepted)
		c.Expect(c.sim.Snapshot().Attachments[0].Accept).To(Equal(map[string]int64{"projects/bravo/global/networks/vpc": 5}))
	})
}

func TestNATExhaustionNeedsAttention(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(web()))
		c.connect("alpha", "a", "b", "c", "d", "e")
		c.expectStatuses(accepted, accepted, accepted, accepted, "NEEDS_ATTENTION")

		c.finish(c.patch(&attachment{NatSubnets: append(web().NatSubnets, inProducer+"subnetworks/nat2")}))
		c.expectStatuses(accepted, accepted, accepted, accepted, accepted)

		c.finish(c.ForwardingRules.Delete("alpha", region, "e").Do())
		c.finish(c.patch(web()))
		c.Expect(c.attachment().NatSubnets).To(HaveLen(1))
	})
}

func TestClosedIsTerminal(t *testing.T) {
	run(t, func(c *cloud) {
		c.finish(c.publish(web()))
		c.connect("alpha", "a")
		c.finish(c.unpublish())
		c.finish(c.publish(web()))
		c.finish(c.patch(&attachment{ReconcileConnections: true}))
		closed := c.rule("alpha", "a")
		c.Expect(closed.PscConnectionStatus).To(Equal("CLOSED"))
		c.Expect(c.attachment().ConnectedEndpoints).To(BeEmpty())

		c.finish(c.ForwardingRules.Delete("alpha", region, "a").Do())
		c.finish(c.ForwardingRules.Insert("alpha", region, endpoint("a")).Do())
		c.Expect(c.rule("alpha", "a")).
			To(And(HaveField("PscConnectionStatus", accepted), HaveField("IPAddress", closed.IPAddress)))
	})
}
