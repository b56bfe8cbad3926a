package gce

import "net/netip"

func insertRule(c *call) (*effect, *refusal) {
	body, refused := decodeBody[ruleWire](c)
	if refused != nil {
		return nil, refused
	}
	return c.planRule(body)
}

func (c *call) planRule(body ruleWire) (*effect, *refusal) {
	base, refused := newResource(c, &c.rules, body.Description)
	if refused != nil {
		return nil, refused
	}
	if refused := checkCommonFields(body.Labels, body.IPVersion, body.NetworkTier); refused != nil {
		return nil, refused
	}
	build := c.newLoadBalancer
	if target, _ := splitLink(body.Target); target.kind == attachmentKind {
		build = c.newEndpoint
	}
	r, refused := build(base, body)
	if refused != nil {
		return nil, refused
	}
	return &effect{r.id, func() {
		r.fingerprint, r.labelFingerprint = c.newFingerprint(), c.newFingerprint()
		if r.isEndpoint() {
			r.connectionID = c.nextID()
		}
		c.rules.set(c.now, r.ref, r)
		c.endpointCameOrWent(r)
	}}, nil
}

// checkCommonFields checks what the inserts of rules and addresses share.
func checkCommonFields(labels map[string]string, ipVersion, tier string) *refusal {
	switch {
	case len(labels) > 0:
		return invalidField("resource.labels", "", "Labels can only be added by the setLabels method.")
	case ipVersion != "" && ipVersion != "IPV4":
		return invalidField("resource.ipVersion", ipVersion, "Only IPV4 is simulated.")
	case tier != "" && tier != premiumTier:
		return invalidField("resource.networkTier", tier, "Only %s is simulated.", premiumTier)
	}
	return nil
}

// followAddress finds the address that a rule's IPAddress names by URL or by bare name.
func (c *call) followAddress(link string) (*address, *refusal) {
	if namePattern.MatchString(link) {
		link = c.target.sibling(addressKind, link).String()
	}
	a, refused := follow(c, "resource.IPAddress", link, addressKind, &c.addresses)
	if refused != nil {
		return nil, refused
	}
	return a, c.requireUse(a.ref)
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// findRule returns the call's rule. An endpoint asks for more permissions than the method's own.
func (c *call) findRule(endpointPermissions ...string) (*rule, *refusal) {
	r, refused := c.rules.find(c.target)
	if refused == nil && r.isEndpoint() {
		refused = c.require(r.ref, endpointPermissions...)
	}
	return r, refused
}

func deleteRule(c *call) (*effect, *refusal) {
	r, refused := c.findRule("compute.forwardingRules.pscDelete", "servicedirectory.services.delete", "servicedirectory.namespaces.delete")
	if refused != nil {
		return nil, refused
	}
	if user, used := c.attachments.first(func(a *attachment) bool { return a.target == r.ref }); used {
		return nil, inUse(r.ref, user)
	}
	return &effect{r.id, func() {
		c.rules.set(c.now, r.ref, nil)
		c.endpointCameOrWent(r)
	}}, nil
}
