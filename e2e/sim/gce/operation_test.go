package gce_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestAWriteTakesEffectWhenItsOperationEnds(t *testing.T) {
	run(t, func(c *cloud) {
		op := c.must(c.publish(web()))
		c.Expect(errorOf(c.ServiceAttachments.Get("producer", region, "web").Do())).To(beRejected(404, "notFound", published))
		c.Expect(c.ServiceAttachments.List("producer", region).Do()).To(HaveField("Items", BeEmpty()))
		c.Expect(errorOf(c.publish(web()))).To(beRejected(409, "alreadyExists", published))
		c.Expect(errorOf(c.unpublish())).To(beRejected(400, "resourceNotReady", published))
		c.Expect(c.sim.Snapshot().RunningOperations).To(Equal(1))

		c.finish(op, nil)
		c.Expect(c.attachment().Id).To(Equal(op.TargetId))
	})
}

func TestAnOperationFailsIfTheStateHasChanged(t *testing.T) {
	run(t, func(c *cloud) {
		c.must(c.ForwardingRules.Delete("producer", region, "lb").Do())
		c.Expect(c.await(c.publish(web()))).To(haveFailed(404, "RESOURCE_NOT_FOUND"))

		c.addLoadBalancer(gce.LoadBalancer{Name: "lb"})
		c.must(c.publish(web()))
		c.Expect(c.await(c.ForwardingRules.Delete("producer", region, "lb").Do())).
			To(haveFailed(400, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"))
	})
}

func TestARepeatedRequestIsIgnored(t *testing.T) {
	run(t, func(c *cloud) {
		insert := c.ServiceAttachments.Insert("producer", region, web())
		for _, bad := range []string{"first", uuid.Nil.String()} {
			c.Expect(errorOf(insert.RequestId(bad).Do())).To(beInvalid("requestId"))
		}
		id := uuid.NewString()
		first := c.await(insert.RequestId(id).Do())
		c.Expect(insert.Do()).To(And(HaveField("Name", first.Name), HaveField("ClientOperationId", id),
			HaveField("Status", "DONE")))
	})
}

func TestWaitMayReturnUnfinished(t *testing.T) {
	run(t, func(c *cloud) {
		c.sim.Configure(func(s *gce.Settings) { s.OperationDuration = sim.Duration(time.Hour) })
		name, start := c.must(c.publish(web())).Name, time.Now()
		c.Expect(c.RegionOperations.Wait("producer", region, name).Do()).To(HaveField("Status", "RUNNING"))
		c.Expect(time.Since(start)).To(Equal(2 * time.Minute))

		ctx, cancel := context.WithCancel(c.t.Context())
		time.AfterFunc(time.Second, func() {
			c.sim.Configure(func(s *gce.Settings) { s.ImpatientWait = true }) // Hangs if the wait holds the lock.
			cancel()
		})
		c.Expect(errorOf(c.RegionOperations.Wait("producer", region, name).Context(ctx).Do())).
			To(MatchError(context.Canceled))
		c.Expect(c.RegionOperations.Wait("producer", region, name).Do()).To(HaveField("Status", "RUNNING"))
		c.Expect(time.Since(start)).To(Equal(2*time.Minute + time.Second))
	})
}

func TestAnInstantOperationIsDoneByTheNextRequest(t *testing.T) {
	run(t, func(c *cloud) {
		c.must(c.reserve("alpha", "slow"))
		c.sim.Configure(func(s *gce.Settings) { s.OperationDuration = 0 })
		c.Expect(c.publish(web())).To(HaveField("Status", "RUNNING"))
		c.Expect(c.sim.Snapshot()).To(And(HaveField("Attachments", HaveLen(1)), HaveField("RunningOperations", 1)))
	})
}

func TestQuotas(t *testing.T) {
	run(t, func(c *cloud) {
		c.sim.Configure(func(s *gce.Settings) { s.ConcurrentOperations, s.EndpointsPerProject = 1, 1 })
		op := c.must(c.publish(web()))
		_, err := c.reserve("producer", "a")
		c.Expect(err).To(And(beRejected(403, "rateLimitExceeded", ""),
			MatchError(ContainSubstring("CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"))))
		c.finish(op, nil)

		c.connect("alpha", "a")
		c.finish(c.reserve("alpha", "b"))
		c.Expect(c.await(c.ForwardingRules.Insert("alpha", region, endpoint("b")).Do())).
			To(haveFailed(403, "QUOTA_EXCEEDED"))

		c.sim.Configure(func(s *gce.Settings) { s.RequestsPerMinute = 1 })
		c.Expect(errorOf(c.Addresses.List("alpha", region).Do())).To(beRejected(403, "rateLimitExceeded", "per minute"))
		c.Expect(errorOf(c.Addresses.List("bravo", region).Do())).To(Succeed())
		advance(time.Minute)
		c.Expect(errorOf(c.Addresses.List("alpha", region).Do())).To(Succeed())
	})
}
