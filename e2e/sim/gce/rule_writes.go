package gce

import "net/netip"

func insertRule(c *call) (*effect, *apiError) {
	body, apiErr := decodeBody[ruleWire](c)
	if apiErr != nil {
		return nil, apiErr
	}
	return c.planRule(body)
}

func (c *call) planRule(body ruleWire) (*effect, *apiError) {
	base, apiErr := newResource(c, &c.rules, body.Description)
	if apiErr != nil {
		return nil, apiErr
	}
	if apiErr := checkCommonFields(body.Labels, body.IPVersion, body.NetworkTier); apiErr != nil {
		return nil, apiErr
	}
	build := c.newLoadBalancer
	if target, _ := splitLink(body.Target); target.kind == attachmentKind {
		build = c.newEndpoint
	}
	r, apiErr := build(base, body)
	if apiErr != nil {
		return nil, apiErr
	}
	return &effect{targetID: r.id, apply: func() {
		r.fingerprint = c.newFingerprint()
		r.labelFingerprint = c.newFingerprint()
		if r.isEndpoint() {
			r.connectionID = c.nextID()
		}
		c.rules.set(c.now, r.ref, r)
		c.refreshAttachmentOf(r)
	}}, nil
}

// checkCommonFields checks what the inserts of rules and addresses share.
func checkCommonFields(labels map[string]string, ipVersion, tier string) *apiError {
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

// resolveAddress finds the address that a rule's IPAddress names by URL or by bare name.
func (c *call) resolveAddress(link string) (*address, *apiError) {
	if namePattern.MatchString(link) {
		link = c.target.sibling(addressKind, link).String()
	}
	a, apiErr := resolve(c, "resource.IPAddress", link, addressKind, &c.addresses)
	if apiErr != nil {
		return nil, apiErr
	}
	return a, c.requireUse(a.ref)
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// findRule returns the call's rule. An endpoint needs more permissions than the method's own.
func (c *call) findRule(endpointPermissions ...string) (*rule, *apiError) {
	r, apiErr := c.rules.find(c.target)
	if apiErr == nil && r.isEndpoint() {
		apiErr = c.require(r.ref, endpointPermissions...)
	}
	return r, apiErr
}

func deleteRule(c *call) (*effect, *apiError) {
	r, apiErr := c.findRule("compute.forwardingRules.pscDelete", "servicedirectory.services.delete",
		"servicedirectory.namespaces.delete")
	if apiErr != nil {
		return nil, apiErr
	}
	if user, used := c.attachments.first(func(a *attachment) bool { return a.target == r.ref }); used {
		return nil, inUse(r.ref, user)
	}
	return &effect{targetID: r.id, apply: func() {
		c.rules.set(c.now, r.ref, nil)
		c.refreshAttachmentOf(r)
	}}, nil
}
