package gce

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

const (
	internalScheme        = "INTERNAL"
	internalManagedScheme = "INTERNAL_MANAGED"
	maxPorts              = 5
)

var (
	schemes   = []string{internalScheme, internalManagedScheme, "EXTERNAL", "EXTERNAL_MANAGED"}
	protocols = []string{"TCP", "UDP", "L3_DEFAULT", "AH", "ESP", "ICMP", "SCTP"}
)

// newLoadBalancer validates a request for a producer's rule. Backends are not simulated, so
// its backend service or proxy need not exist, and rules may share an IP on any ports.
func (c *call) newLoadBalancer(base resource, body ruleWire) (*rule, *apiError) {
	r := &rule{
		resource:     base,
		scheme:       cmp.Or(body.LoadBalancingScheme, "EXTERNAL"),
		protocol:     cmp.Or(body.IPProtocol, "TCP"),
		ports:        slices.Clone(body.Ports),
		portRange:    body.PortRange,
		allPorts:     body.AllPorts,
		globalAccess: body.AllowGlobalAccess,
	}
	link := cmp.Or(body.BackendService, body.Target)
	target, wellFormed := splitLink(link)
	switch {
	case !wellFormed || (body.BackendService != "") != (target.kind == backendKind):
		return nil, invalidField("resource.target", link, "The URL is malformed.")
	case body.BackendService != "" && body.Target != "":
		return nil, invalidField("resource.target", body.Target, "A rule cannot have both a target and a backend service.")
	case !slices.Contains(schemes, r.scheme):
		return nil, invalidField("resource.loadBalancingScheme", r.scheme, "Must be one of %v.", schemes)
	case !slices.Contains(protocols, r.protocol):
		return nil, invalidField("resource.IPProtocol", r.protocol, "Must be one of %v.", protocols)
	case len(r.ports) > maxPorts:
		return nil, invalidField("resource.ports", r.ports, "At most %d ports can be specified.", maxPorts)
	case len(r.ports) > 0 && r.portRange != "", r.allPorts && (len(r.ports) > 0 || r.portRange != ""):
		return nil, invalidField("resource.ports", r.ports,
			"The ports, portRange and allPorts fields are mutually exclusive.")
	case valueOr(body.AllowPSCGlobalAccess, false):
		return nil, invalidField("resource.allowPscGlobalAccess", true,
			"Only a Private Service Connect endpoint can have it.")
	}
	var apiErr *apiError
	r.target, apiErr = c.parseLink("resource.target", link, target.kind)
	if apiErr != nil {
		return nil, apiErr
	}
	if strings.HasPrefix(r.scheme, internalScheme) {
		return r, c.placeInternally(r, body)
	}
	return r, c.placeExternally(r, body.IPAddress)
}

func (c *call) placeInternally(r *rule, body ruleWire) *apiError {
	n, apiErr := c.resolveOrdinarySubnet(body.Subnetwork)
	if apiErr != nil {
		return apiErr
	}
	r.subnet, r.network = n.ref, n.network
	if body.Network != "" && !c.sameLink(n.network.String(), body.Network) {
		return invalidField("resource.network", body.Network, "The subnetwork is in another network.")
	}
	switch {
	case body.IPAddress == "":
		r.ip, apiErr = c.allocateIP(n.ref, n.cidr)
	case isIP(body.IPAddress):
		r.ip, apiErr = parseIPWithin("resource.IPAddress", body.IPAddress, n.cidr)
		r.address, _ = c.addresses.first(func(a *address) bool { return a.ip == r.ip && a.subnet == n.ref })
	default:
		a, apiErr := c.resolveAddress(body.IPAddress)
		if apiErr != nil {
			return apiErr
		}
		if a.subnet != n.ref {
			return invalidField("resource.IPAddress", body.IPAddress, "The address is in another subnetwork.")
		}
		r.ip, r.address = a.ip, a.ref
	}
	if a := c.addresses.rows[r.address]; a != nil && a.purpose != sharedPurpose {
		return c.checkUnused(a)
	}
	return apiErr
}

func (c *call) placeExternally(r *rule, requested string) (apiErr *apiError) {
	if requested == "" {
		r.ip, apiErr = c.allocateIP(ref{}, externalRange)
		return apiErr
	}
	r.ip, _ = netip.ParseAddr(requested)
	if !r.ip.Is4() {
		return invalidField("resource.IPAddress", requested, "Only an IPv4 number is simulated for an external rule.")
	}
	return nil
}
