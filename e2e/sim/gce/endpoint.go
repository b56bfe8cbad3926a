package gce

// newEndpoint validates a request for a consumer's rule, and returns the rule.
func (c *call) newEndpoint(base resource, body ruleWire) (*rule, *apiError) {
	apiErr := c.require(base.ref, "compute.forwardingRules.pscCreate", "servicedirectory.namespaces.create",
		"servicedirectory.services.create")
	if apiErr != nil {
		return nil, apiErr
	}
	if apiErr := checkEndpointFields(body); apiErr != nil {
		return nil, apiErr
	}
	a, apiErr := resolve(c, "resource.target", body.Target, attachmentKind, &c.attachments)
	if apiErr != nil {
		return nil, apiErr
	}
	r := &rule{
		resource:          base,
		target:            a.ref,
		attachmentID:      a.id,
		status:            pending,
		globalAccess:      valueOr(body.AllowPSCGlobalAccess, false),
		noAutomateDNSZone: valueOr(body.NoAutomateDNSZone, false),
	}
	if apiErr := c.placeEndpoint(r, body); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := c.checkGlobalAccess(r); apiErr != nil {
		return nil, apiErr
	}
	return r, c.checkEndpointQuota()
}

func checkEndpointFields(body ruleWire) *apiError {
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
// document allows a literal IP for rules in general, but endpoints are reported to reject one.
func (c *call) placeEndpoint(r *rule, body ruleWire) *apiError {
	network, apiErr := c.resolveNetwork("resource.network", body.Network)
	if apiErr != nil {
		return apiErr
	}
	a, apiErr := c.resolveAddress(body.IPAddress)
	if apiErr != nil {
		return apiErr
	}
	if apiErr := c.requireUse(network, a.subnet); apiErr != nil {
		return apiErr
	}
	switch {
	case c.subnets.rows[a.subnet].network != network:
		return invalidField("resource.IPAddress", body.IPAddress, "The address is not in the network '%s'.", network)
	case body.Subnetwork != "" && !c.sameLink(a.subnet.String(), body.Subnetwork):
		return invalidField("resource.subnetwork", body.Subnetwork, "The address is in another subnetwork.")
	case a.purpose != endpointPurpose:
		return invalidField("resource.IPAddress", body.IPAddress, "The address must have the purpose %s.", endpointPurpose)
	}
	r.ip = a.ip
	r.address = a.ref
	r.subnet = a.subnet
	r.network = network
	return c.checkUnused(a)
}

// checkGlobalAccess checks that the producer allows global access, when an endpoint turns it on.
//
// Assumption: nothing stops the producer from turning global access off later.
func (s *Simulator) checkGlobalAccess(endpoint *rule) *apiError {
	if !endpoint.globalAccess {
		return nil
	}
	if a := s.attachmentOf(endpoint); a != nil && s.rules.rows[a.target].globalAccess {
		return nil
	}
	return invalidField("resource.allowPscGlobalAccess", true,
		"The producer service does not support consumer global access.")
}

// attachmentOf returns an endpoint's attachment. It returns nil once that is deleted, even if its name is reused.
func (s *Simulator) attachmentOf(endpoint *rule) *attachment {
	if a := s.attachments.rows[endpoint.target]; a != nil && a.id == endpoint.attachmentID {
		return a
	}
	return nil
}
