package gce

import (
	"net/netip"
	"strconv"
)

const premiumTier = "PREMIUM"

// rule is a forwarding rule: a producer's load balancer, or a consumer's endpoint.
type rule struct {
	resource
	ip                            netip.Addr
	address, network, subnet      ref // Any may be zero for a load balancer.
	target                        ref
	globalAccess                  bool
	labels                        map[string]string
	fingerprint, labelFingerprint string

	// Only a load balancer has these.
	scheme, protocol, portRange string
	ports                       []string
	allPorts                    bool

	// Only an endpoint has these.
	attachmentID, connectionID uint64
	noAutomateDNSZone          bool
	status                     connectionStatus
	natIPs                     []netip.Addr
}

func (r *rule) isEndpoint() bool {
	return r.target.kind == attachmentKind
}

// refWithID is how accept lists name an endpoint.
func (r *rule) refWithID() ref {
	return r.ref.named(strconv.FormatUint(r.id, 10))
}

type ruleWire struct {
	resourceWire
	Description          string            `json:"description"`
	IPAddress            string            `json:"IPAddress"`
	IPProtocol           string            `json:"IPProtocol,omitempty"`
	IPVersion            string            `json:"ipVersion,omitempty"`
	LoadBalancingScheme  string            `json:"loadBalancingScheme,omitempty"`
	Network              string            `json:"network,omitempty"`
	Subnetwork           string            `json:"subnetwork,omitempty"`
	NetworkTier          string            `json:"networkTier"`
	Target               string            `json:"target,omitempty"`
	BackendService       string            `json:"backendService,omitempty"`
	Ports                []string          `json:"ports,omitempty"`
	PortRange            string            `json:"portRange,omitempty"`
	AllPorts             bool              `json:"allPorts,omitempty"`
	AllowGlobalAccess    bool              `json:"allowGlobalAccess,omitempty"`
	AllowPSCGlobalAccess *bool             `json:"allowPscGlobalAccess,omitempty"`
	NoAutomateDNSZone    *bool             `json:"noAutomateDnsZone,omitempty"`
	PSCConnectionID      uint64            `json:"pscConnectionId,omitempty,string"`
	PSCConnectionStatus  connectionStatus  `json:"pscConnectionStatus,omitempty"`
	Labels               map[string]string `json:"labels,omitempty"`
	LabelFingerprint     string            `json:"labelFingerprint"`
	Fingerprint          string            `json:"fingerprint"`
}

func (s *Simulator) showRule(r *rule) ruleWire {
	w := ruleWire{
		resourceWire:     r.header("compute#forwardingRule"),
		Description:      r.description,
		IPAddress:        r.ip.String(),
		Network:          r.network.url(),
		NetworkTier:      premiumTier,
		Labels:           r.labels,
		LabelFingerprint: r.labelFingerprint,
		Fingerprint:      r.fingerprint,
	}
	if r.isEndpoint() {
		// Assumption: an endpoint shows no subnetwork, protocol or scheme.
		target := r.target
		target.project = s.shownProject(target.project)
		w.Target = target.url()
		w.AllowPSCGlobalAccess = new(r.globalAccess)
		if s.settings.ReturnNoAutomateDNSZone {
			w.NoAutomateDNSZone = new(r.noAutomateDNSZone)
		}
		w.PSCConnectionID = r.connectionID
		w.PSCConnectionStatus = r.status
		return w
	}
	w.Subnetwork = r.subnet.url()
	w.LoadBalancingScheme = r.scheme
	w.IPProtocol = r.protocol
	w.Ports = r.ports
	w.PortRange = r.portRange
	w.AllPorts = r.allPorts
	w.AllowGlobalAccess = r.globalAccess
	if r.target.kind == backendKind {
		w.BackendService = r.target.url()
	} else {
		w.Target = r.target.url()
	}
	return w
}

func getRule(c *call) (any, *apiError) {
	r, apiErr := c.rules.find(c.target)
	if apiErr != nil {
		return nil, apiErr
	}
	return c.showRule(r), nil
}

func listRules(c *call) (any, *apiError) {
	return list(c, "compute#forwardingRuleList", c.rules.asOf(c.listTime()), c.showRule)
}
