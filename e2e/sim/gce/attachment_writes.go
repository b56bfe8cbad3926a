package gce

import "slices"

func insertAttachment(c *call) (*effect, *apiError) {
	body, apiErr := decodeBody[attachmentWire](c)
	if apiErr != nil {
		return nil, apiErr
	}
	base, apiErr := newResource(c, &c.attachments, body.Description)
	if apiErr != nil {
		return nil, apiErr
	}
	a, apiErr := c.buildAttachment(&attachment{resource: base}, body)
	if apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.requireUse(append([]ref{a.target}, a.natSubnets...)...); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkDomainNames(a.domainNames); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkDeletedProjects(a); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkNATSubnetsFree(a); apiErr != nil {
		return nil, apiErr
	}
	return &effect{targetID: a.id, apply: func() { c.storeAttachment(a) }}, nil
}

func patchAttachment(c *call) (*effect, *apiError) {
	old, apiErr := c.attachments.find(c.target)
	if apiErr != nil {
		return nil, apiErr
	}
	patch, merged, apiErr := decodePatch(c, c.attachmentFields(old))
	if apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkFingerprint(patch.Fingerprint, old.fingerprint); apiErr != nil {
		return nil, apiErr
	}
	if patch.ProducerForwardingRule != "" {
		merged.TargetService = patch.TargetService // The older field alone can change the target.
	}
	if merged.Name != old.ref.name {
		return nil, invalidField("resource.name", merged.Name, "The name cannot be changed.")
	}
	a, apiErr := c.buildAttachment(old, merged)
	if apiErr != nil {
		return nil, apiErr
	}
	// Assumption: whatever a patch names needs the permission to use it, changed or not.
	var used []ref
	if patch.TargetService != "" || patch.ProducerForwardingRule != "" {
		used = append(used, a.target)
	}
	if patch.NATSubnets != nil {
		used = append(used, a.natSubnets...)
	}
	if apiErr := c.requireUse(used...); apiErr != nil {
		return nil, apiErr
	}
	if patch.ConsumerAcceptLists != nil || patch.ConsumerRejectLists != nil {
		if apiErr := c.checkDeletedProjects(a); apiErr != nil {
			return nil, apiErr
		}
	}
	if apiErr := c.checkNATSubnetsFree(a); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkTransition(old, a); apiErr != nil {
		return nil, apiErr
	}
	return &effect{targetID: a.id, apply: func() {
		c.storeAttachment(a)
		c.evaluateConnections(a)
	}}, nil
}

// checkTransition rejects values that would be valid in a new attachment, but not as a change.
func (s *Simulator) checkTransition(old, a *attachment) *apiError {
	if !slices.Equal(old.domainNames, a.domainNames) {
		return invalidField("resource.domainNames", a.domainNames, "The domain names cannot be changed.")
	}
	if perEndpoint := valueOr(a.natIPsPerEndpoint, 1); perEndpoint < valueOr(old.natIPsPerEndpoint, 1) {
		return invalidField("resource.natIpsPerEndpoint", perEndpoint, "The number cannot be decreased.")
	}
	endpoints := s.endpointsOf(old)
	for _, natSubnet := range old.natSubnets {
		if slices.Contains(a.natSubnets, natSubnet) {
			continue
		}
		// Assumption: a connection that the same patch would end still counts.
		cidr := s.subnets.rows[natSubnet].cidr
		if slices.ContainsFunc(endpoints, func(r *rule) bool { return slices.ContainsFunc(r.natIPs, cidr.Contains) }) {
			return invalidField("resource.natSubnets", natSubnet,
				"A NAT subnetwork cannot be removed while its IP addresses are in use.")
		}
	}
	return nil
}

func deleteAttachment(c *call) (*effect, *apiError) {
	a, apiErr := c.attachments.find(c.target)
	if apiErr != nil {
		return nil, apiErr
	}
	return &effect{targetID: a.id, apply: func() {
		for _, endpoint := range c.endpointsOf(a) {
			orphan := *endpoint
			orphan.status, orphan.natIPs = closed, nil
			c.rules.set(c.now, orphan.ref, &orphan)
		}
		c.attachments.set(c.now, a.ref, nil)
	}}, nil
}

// storeAttachment stores a copy with a new fingerprint.
func (s *Simulator) storeAttachment(a *attachment) {
	stored := *a
	stored.fingerprint = s.newFingerprint()
	s.attachments.set(s.now, stored.ref, &stored)
}
