package gce

// newEndpoint checks a consumer's rule.
func (c *call) newEndpoint(base resource, body ruleWire) (*rule, *refusal) {
	refused := c.require(base.ref, "compute.forwardingRules.pscCreate", "servicedirectory.namespaces.create", "servicedirectory.services.create")
	if refused != nil {
		return nil, refused
	}
	if refused := checkEndpointFields(body); refused != nil {
		return nil, refused
	}
	a, refused := follow(c, "resource.target", body.Target, attachmentKind, &c.attachments)
	if refused != nil {
		return nil, refused
	}
	r := &rule{
		resource:          base,
		target:            a.ref,
		attachmentID:      a.id,
		status:            pending,
		globalAccess:      valueOr(body.AllowPSCGlobalAccess, false),
		noAutomateDNSZone: valueOr(body.NoAutomateDNSZone, false),
	}
	if refused := c.placeEndpoint(r, body); refused != nil {
		return nil, refused
	}
	if refused := c.checkGlobalAccess(r); refused != nil {
		return nil, refused
	}
	return r, c.checkEndpointQuota()
}

func checkEndpointFields(body ruleWire) *refusal {
	const unwanted = "Invalid field set in Private Service Connect Forwarding Rule. This field should not be set."
	switch {
	case body.LoadBalancingScheme != "":
		return invalidField("resource.loadBalancingScheme", body.LoadBalancingScheme, unwanted)
	case body.BackendService != "":
		return invalidField("resource.backendService", body.BackendService, unwanted)
	case body.AllowGlobalAccess:
		return invalidField("resource.allowGlobalAccess", true, unwanted)
	case len(body.Ports) > 0 || body.PortRange != "" || body.AllPorts:
		return invalidField("resource.ports", body.Ports, unwanted)
	case body.IPProtocol != "" && body.IPProtocol != "TCP":
		return invalidField("resource.IPProtocol", body.IPProtocol, unwanted)
	}
	return nil
}

// placeEndpoint gives a rule its address.
//
// Assumption: the network and a reserved address are both needed. The discovery
// document allows a literal IP for rules in general, but endpoints are reported to refuse one.
func (c *call) placeEndpoint(r *rule, body ruleWire) *refusal {
	network, refused := c.followNetwork("resource.network", body.Network)
	if refused != nil {
		return refused
	}
	a, refused := c.followAddress(body.IPAddress)
	if refused != nil {
		return refused
	}
	if refused := c.requireUse(network, a.subnet); refused != nil {
		return refused
	}
	switch {
	case c.subnets.rows[a.subnet].network != network:
		return invalidField("resource.IPAddress", body.IPAddress, "The address is not in the network '%s'.", network)
	case body.Subnetwork != "" && !c.sameLink(a.subnet.String(), body.Subnetwork):
		return invalidField("resource.subnetwork", body.Subnetwork, "The address is in another subnetwork.")
	case a.purpose != endpointPurpose:
		return invalidField("resource.IPAddress", body.IPAddress, "The address must have the purpose %s.", endpointPurpose)
	}
	r.ip, r.address, r.subnet, r.network = a.ip, a.ref, a.subnet, network
	return c.checkUnused(a)
}

// checkGlobalAccess is for the moment when an endpoint turns global access on.
//
// Assumption: nothing stops the producer from turning its own off later.
func (s *Simulator) checkGlobalAccess(endpoint *rule) *refusal {
	if !endpoint.globalAccess {
		return nil
	}
	if a := s.attachmentOf(endpoint); a != nil && s.rules.rows[a.target].globalAccess {
		return nil
	}
	return invalidField("resource.allowPscGlobalAccess", true, "The producer service does not support consumer global access.")
}

// attachmentOf is nil once the attachment is deleted, even if its name is used again.
func (s *Simulator) attachmentOf(endpoint *rule) *attachment {
	if a := s.attachments.rows[endpoint.target]; a != nil && a.id == endpoint.attachmentID {
		return a
	}
	return nil
}
