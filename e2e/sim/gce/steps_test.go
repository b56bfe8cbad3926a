package gce_test

import (
	. "github.com/onsi/gomega"
	"google.golang.org/api/compute/v1"
)

type (
	attachment = compute.ServiceAttachment
	limit      = compute.ServiceAttachmentConsumerProjectLimit
)

func web() *attachment {
	return &attachment{
		Name:                 "web",
		TargetService:        inProducer + "forwardingRules/lb",
		ConnectionPreference: "ACCEPT_AUTOMATIC",
		NatSubnets:           []string{inProducer + "subnetworks/nat"},
	}
}

func manual(accept ...*limit) *attachment {
	a := web()
	a.ConnectionPreference, a.ConsumerAcceptLists = "ACCEPT_MANUAL", accept
	return a
}

func allow(project string, connections int64) *limit {
	return &limit{ProjectIdOrNum: project, ConnectionLimit: connections}
}

func (c *cloud) publish(a *attachment) (*compute.Operation, error) {
	return c.ServiceAttachments.Insert("producer", region, a).Do()
}

func (c *cloud) unpublish() (*compute.Operation, error) {
	return c.ServiceAttachments.Delete("producer", region, "web").Do()
}

func (c *cloud) attachment() *attachment {
	c.t.Helper()
	a, err := c.ServiceAttachments.Get("producer", region, "web").ShowNatIps(true).Do()
	c.Expect(err).NotTo(HaveOccurred())
	return a
}

// patch sends a change with the current fingerprint.
func (c *cloud) patch(change *attachment) (*compute.Operation, error) {
	change.Fingerprint = c.attachment().Fingerprint
	return c.ServiceAttachments.Patch("producer", region, "web", change).Do()
}

func (c *cloud) reserve(project, name string) (*compute.Operation, error) {
	return c.Addresses.Insert(project, region, &compute.Address{
		Name: name, AddressType: "INTERNAL", Subnetwork: "regions/us-west1/subnetworks/main",
	}).Do()
}

func endpoint(name string) *compute.ForwardingRule {
	return &compute.ForwardingRule{
		Name:      name,
		IPAddress: "regions/us-west1/addresses/" + name,
		Network:   "global/networks/vpc",
		Target:    published,
	}
}

func (c *cloud) connect(project string, names ...string) {
	c.t.Helper()
	for _, name := range names {
		c.finish(c.reserve(project, name))
		c.finish(c.ForwardingRules.Insert(project, region, endpoint(name)).Do())
	}
}

func (c *cloud) rule(project, name string) *compute.ForwardingRule {
	c.t.Helper()
	r, err := c.ForwardingRules.Get(project, region, name).Do()
	c.Expect(err).NotTo(HaveOccurred())
	return r
}

// expectStatuses checks every endpoint, in the order of their paths.
func (c *cloud) expectStatuses(want ...string) {
	c.t.Helper()
	var got []string
	for _, e := range c.sim.Snapshot().Endpoints {
		got = append(got, e.Status)
	}
	c.Expect(got).To(Equal(want))
}
