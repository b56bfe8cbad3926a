package gce

import (
	"cmp"
	"net/netip"
)

const (
	endpointPurpose = "GCE_ENDPOINT"
	sharedPurpose   = "SHARED_LOADBALANCER_VIP"
)

// address is a reserved internal IP. It cannot be read until it is RESERVED.
type address struct {
	resource
	ip      netip.Addr
	subnet  ref
	purpose string
}

type addressWire struct {
	resourceWire
	Description string            `json:"description"`
	Address     string            `json:"address"`
	AddressType string            `json:"addressType"`
	IPVersion   string            `json:"ipVersion,omitempty"`
	Purpose     string            `json:"purpose"`
	Subnetwork  string            `json:"subnetwork"`
	NetworkTier string            `json:"networkTier"`
	Labels      map[string]string `json:"labels,omitempty"`
	Status      string            `json:"status"`
	Users       []string          `json:"users,omitempty"`
}

// addressUsers returns the URLs of the rules that use each address.
func addressUsers(rules map[ref]*rule) map[ref][]string {
	users := map[ref][]string{}
	for _, r := range rules {
		if r.address != (ref{}) {
			users[r.address] = append(users[r.address], r.ref.url())
		}
	}
	return users
}

func addressStatus(users []string) string {
	if len(users) > 0 {
		return "IN_USE"
	}
	return "RESERVED"
}

func (a *address) wire(users []string) addressWire {
	return addressWire{
		resourceWire: a.header("compute#address"),
		Description:  a.description,
		Address:      a.ip.String(),
		AddressType:  "INTERNAL",
		Purpose:      a.purpose,
		Subnetwork:   a.subnet.url(),
		NetworkTier:  premiumTier,
		Status:       addressStatus(users),
		Users:        sorted(users),
	}
}

func getAddress(c *call) (any, *refusal) {
	a, refused := c.addresses.find(c.target)
	if refused != nil {
		return nil, refused
	}
	return a.wire(addressUsers(c.rules.rows)[a.ref]), nil
}

func listAddresses(c *call) (any, *refusal) {
	users := addressUsers(c.rules.asOf(c.listMoment()))
	return list(c, "compute#addressList", c.addresses.asOf(c.listMoment()), func(a *address) addressWire { return a.wire(users[a.ref]) })
}

func insertAddress(c *call) (*effect, *refusal) {
	body, refused := decodeBody[addressWire](c)
	if refused != nil {
		return nil, refused
	}
	a := &address{purpose: cmp.Or(body.Purpose, endpointPurpose)}
	if a.resource, refused = newResource(c, &c.addresses, body.Description); refused != nil {
		return nil, refused
	}
	switch {
	case body.AddressType != "INTERNAL":
		return nil, invalidField("resource.addressType", body.AddressType, "The default is EXTERNAL, and only INTERNAL is simulated.")
	case a.purpose != endpointPurpose && a.purpose != sharedPurpose:
		return nil, invalidField("resource.purpose", a.purpose, "Must be %s or %s with a subnetwork.", endpointPurpose, sharedPurpose)
	}
	if refused := checkCommonFields(body.Labels, body.IPVersion, body.NetworkTier); refused != nil {
		return nil, refused
	}
	n, refused := c.followOrdinarySubnet(body.Subnetwork)
	if refused != nil {
		return nil, refused
	}
	a.subnet = n.ref
	if a.ip, refused = c.reserveIP(n, body.Address); refused != nil {
		return nil, refused
	}
	return &effect{a.id, func() { c.addresses.set(c.now, a.ref, a) }}, nil
}

func (c *call) reserveIP(n *subnet, asked string) (netip.Addr, *refusal) {
	if asked == "" {
		return c.allocateIP(n.ref, n.cidr)
	}
	ip, refused := parseIPWithin("resource.address", asked, n.cidr)
	if refused == nil && c.takenIPs(n.ref)[ip] {
		refused = invalidField("resource.address", asked, "Specified IP address is already reserved or in use.")
	}
	return ip, refused
}

func deleteAddress(c *call) (*effect, *refusal) {
	a, refused := c.addresses.find(c.target)
	if refused != nil {
		return nil, refused
	}
	if refused := c.checkUnused(a); refused != nil {
		return nil, refused
	}
	return &effect{a.id, func() { c.addresses.set(c.now, a.ref, nil) }}, nil
}

func (s *Simulator) checkUnused(a *address) *refusal {
	if user, used := s.rules.first(func(r *rule) bool { return r.address == a.ref }); used {
		return inUse(a.ref, user)
	}
	return nil
}
