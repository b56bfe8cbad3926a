package gce_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func (c *cloud) inject(fault gce.Fault) {
	c.sim.Configure(func(s *gce.Settings) { s.Faults = []gce.Fault{fault} })
}

func TestAFaultFailsTheCallsThatItMatches(t *testing.T) {
	run(t, func(c *cloud) {
		c.inject(gce.Fault{
			Principal:  "admin",
			Method:     "addresses.insert",
			Resource:   "ba",
			Times:      2,
			Code:       429,
			Reason:     "slow",
			Message:    "later",
			RetryAfter: 7,
		})
		c.finish(c.reserve("alpha", "good"))
		c.finish(c.as("other").reserve("bravo", "bad"))
		for range 2 {
			c.Expect(errorOf(c.reserve("alpha", "bad"))).To(And(beRejected(429, "slow", "later"),
				WithTransform(apiError, HaveField("Header", HaveKeyWithValue("Retry-After", ConsistOf("7"))))))
		}
		c.finish(c.reserve("alpha", "bad"))
		c.Expect(c.sim.Settings().Faults).To(BeEmpty())
		c.Expect(c.sim.Calls()).To(Equal([]gce.CallCount{
			{Principal: "admin", Method: "addresses.insert", Write: true, Count: 4},
			{Principal: "admin", Method: "regionOperations.wait", Count: 3},
			{Principal: "other", Method: "addresses.insert", Write: true, Count: 1},
		}))
	})
}

func TestAFaultOnLaterPages(t *testing.T) {
	run(t, func(c *cloud) {
		c.inject(gce.Fault{LaterPages: true, Code: 503})
		list := c.ForwardingRules.List("producer", region).MaxResults(1)
		first, err := list.Do()
		c.Expect(err).NotTo(HaveOccurred())
		c.Expect(errorOf(list.PageToken(first.NextPageToken).Do())).To(beRejected(503, "backendError", ""))
	})
}

func TestALostReplyAndAFailedOperation(t *testing.T) {
	run(t, func(c *cloud) {
		c.inject(gce.Fault{Applied: true, Code: 502})
		c.Expect(errorOf(c.publish(web()))).To(beRejected(502, "backendError", ""))
		advance(time.Minute)

		c.inject(gce.Fault{InOperation: true, Reason: "RESOURCE_NOT_READY"})
		c.Expect(c.await(c.unpublish())).To(haveFailed(400, "RESOURCE_NOT_READY"))
		c.Expect(c.attachment().Name).To(Equal("web"))
	})
}
