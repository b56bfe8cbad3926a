package azure

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
)

const networkKind = "Microsoft.Network/virtualNetworks"

type network struct{ armnetwork.VirtualNetwork }

type balancer struct {
	id    string
	pools []string
}

// Network is one that exists from the start, in a group that is made for it if need be.
type Network struct {
	Subscription  string   `json:"subscription"`
	ResourceGroup string   `json:"resourceGroup"`
	Location      string   `json:"location"`
	Name          string   `json:"name"`
	Subnets       []string `json:"subnets"`
	// LoadBalancer, if set, names one in the same group that has the BackendPools.
	LoadBalancer string   `json:"loadBalancer"`
	BackendPools []string `json:"backendPools"`
}

// AddNetwork adds one, or replaces the one of its name.
func (s *Simulator) AddNetwork(n Network) {
	defer s.lock()()
	g := s.ensureGroup(n.Subscription, n.ResourceGroup, n.Location)
	made := &network{
		armnetwork.VirtualNetwork{
			ID:       new(g.id + "/providers/" + networkKind + "/" + n.Name),
			Name:     &n.Name,
			Location: &n.Location,
		},
	}
	made.Properties = &armnetwork.VirtualNetworkPropertiesFormat{
		ProvisioningState: new(
			armnetwork.ProvisioningStateSucceeded,
		),
		AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: []*string{new("10.0.0.0/8")}},
	}
	for i, name := range n.Subnets {
		made.put(
			&armnetwork.Subnet{
				Name:       &name,
				Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefix: new(fmt.Sprintf("10.%d.0.0/16", i+1))},
			},
		)
	}
	s.networks[lower(*made.ID)] = made
	if n.LoadBalancer != "" {
		s.addBalancer(g, n.LoadBalancer, n.BackendPools...)
	}
}

func (s *Simulator) addBalancer(g *group, name string, pools ...string) {
	id := g.id + "/providers/Microsoft.Network/loadBalancers/" + name
	s.balancers[lower(id)] = balancer{id, pools}
}

func (n *network) subnet(name string) *armnetwork.Subnet {
	for _, subnet := range n.Properties.Subnets {
		if strings.EqualFold(*subnet.Name, name) {
			return subnet
		}
	}
	return nil
}

func (n *network) put(subnet *armnetwork.Subnet) {
	old := n.subnet(*subnet.Name)
	subnet.ID, subnet.Properties.ProvisioningState = new(
		*n.ID+"/subnets/"+*subnet.Name,
	), new(
		armnetwork.ProvisioningStateSucceeded,
	)
	n.Properties.Subnets = append(
		slices.DeleteFunc(n.Properties.Subnets, func(other *armnetwork.Subnet) bool { return other == old }), subnet,
	)
}

func (n *network) check(subnet *armnetwork.Subnet) *armError {
	prefix, err := netip.ParsePrefix(of(of(subnet.Properties).AddressPrefix))
	for _, other := range n.Properties.Subnets {
		if other != n.subnet(of(subnet.Name)) && overlaps(other, prefix) {
			return newError(
				http.StatusBadRequest,
				"NetcfgSubnetRangesOverlap",
				"Subnet '%s' overlaps with the subnet '%s'.",
				of(subnet.Name),
				*other.Name,
			)
		}
	}
	for _, text := range of(n.Properties.AddressSpace).AddressPrefixes {
		if space, _ := netip.ParsePrefix(
			of(text),
		); err == nil && of(subnet.Name) != "" && space.Contains(prefix.Addr()) &&
			space.Bits() <= prefix.Bits() {
			return nil
		}
	}
	return newError(
		http.StatusBadRequest,
		"NetcfgSubnetRangeOutsideVnet",
		"Subnet '%s' is not valid because its IP address range is outside the IP address range of virtual network '%s'.",
		of(subnet.Name),
		*n.Name,
	)
}

func overlaps(subnet *armnetwork.Subnet, other netip.Prefix) bool {
	prefix, _ := netip.ParsePrefix(of(subnet.Properties.AddressPrefix))
	return prefix.Overlaps(other)
}

// checkServiceRange refuses one that overlaps a subnet of the network that a pool is in.
func (s *Simulator) checkServiceRange(services, subnetID string) *armError {
	prefix, _ := netip.ParsePrefix(services)
	if n := s.networks[path.Dir(path.Dir(lower(subnetID)))]; n != nil &&
		slices.ContainsFunc(
			n.Properties.Subnets, func(subnet *armnetwork.Subnet) bool { return overlaps(subnet, prefix) },
		) {
		return aksError(
			"ServiceCidrOverlapExistingSubnetsCidr",
			"The specified service CIDR %s is conflicted with an existing subnet CIDR.",
			services,
		)
	}
	return nil
}

// checkReference refuses the ID of a subnet that is not in the region, or of a backend pool that does not exist.
func (s *Simulator) checkReference(id, location string) *armError {
	parent, name := path.Dir(path.Dir(lower(id))), path.Base(id)
	if n := s.networks[parent]; n != nil && n.subnet(name) != nil && *n.Location == location ||
		slices.ContainsFunc(s.balancers[parent].pools, func(pool string) bool { return strings.EqualFold(pool, name) }) {
		return nil
	}
	return newError(
		http.StatusBadRequest, "InvalidResourceReference", "Resource %s referenced by the request was not found.", id,
	)
}

// checkUnused refuses to remove a subnet that a scale set is in, unless that is in a group which goes too.
func (s *Simulator) checkUnused(subnets []*armnetwork.Subnet, except *group) *armError {
	for _, subnet := range subnets {
		for _, set := range s.sets {
			if set.group != except &&
				slices.ContainsFunc(
					references(set.VirtualMachineScaleSet), func(id string) bool { return strings.EqualFold(id, *subnet.ID) },
				) {
				return newError(
					http.StatusBadRequest,
					"InUseSubnetCannotBeDeleted",
					"Subnet %s is in use by %s and cannot be deleted.",
					*subnet.Name,
					*set.ID,
				)
			}
		}
	}
	return nil
}

func (s *Simulator) getNetwork(c *call) (reply, *armError) {
	if n := s.networks[lower(c.id(networkKind))]; n != nil {
		return ok(n.VirtualNetwork), nil
	}
	return reply{}, c.notFound(networkKind)
}

func (s *Simulator) putNetwork(c *call) (reply, *armError) {
	sent, armErr := decode[armnetwork.VirtualNetwork](c.body)
	old, etag := s.networks[lower(c.id(networkKind))], ""
	if old != nil {
		etag = "exists"
	}
	if armErr := cmp.Or(armErr, checkTags(sent.Tags), c.precondition(etag)); armErr != nil {
		return reply{}, armErr
	}
	region(sent.Location)
	n := &network{sent}
	subnets := orElse(&n.Properties, armnetwork.VirtualNetworkPropertiesFormat{}).Subnets
	n.ID, n.Name, n.Properties.Subnets = new(c.id(networkKind)), &c.names[0], nil
	for _, subnet := range subnets {
		if armErr := n.check(subnet); armErr != nil {
			return reply{}, armErr
		}
		n.put(subnet)
	}
	if old != nil {
		dropped := slices.DeleteFunc(
			slices.Clone(old.Properties.Subnets),
			func(subnet *armnetwork.Subnet) bool { return n.subnet(*subnet.Name) != nil },
		)
		if armErr := s.checkUnused(dropped, nil); armErr != nil {
			return reply{}, armErr
		}
	}
	s.networks[lower(*n.ID)] = n
	s.operateNetwork(c, n, updating, nil)
	return createdOrOK(old == nil, n.VirtualNetwork), nil
}

// operateNetwork keeps a network busy for an operation.
func (s *Simulator) operateNetwork(c *call, n *network, state string, then func()) {
	n.Properties.ProvisioningState = new(armnetwork.ProvisioningState(state))
	s.begin(c, "Microsoft.Network", of(n.Location), func(injected *armError) *armError {
		if n.Properties.ProvisioningState = new(
			armnetwork.ProvisioningState(*stateAfter(injected)),
		); injected == nil &&
			then != nil {
			then()
		}
		return injected
	})
}

func (s *Simulator) deleteNetwork(c *call) (reply, *armError) {
	n := s.networks[lower(c.id(networkKind))]
	if n == nil {
		return noContent, nil
	}
	if armErr := s.checkUnused(n.Properties.Subnets, nil); armErr != nil {
		return reply{}, armErr
	}
	s.operateNetwork(c, n, deleting, func() { delete(s.networks, lower(*n.ID)) })
	return accepted, nil
}

func (s *Simulator) getSubnet(c *call) (reply, *armError) {
	if n := s.networks[lower(c.id(networkKind))]; n != nil && n.subnet(c.names[1]) != nil {
		return ok(n.subnet(c.names[1])), nil
	}
	return reply{}, newError(http.StatusNotFound, "NotFound", "Resource %s not found.", c.URL.Path)
}

func (s *Simulator) putSubnet(c *call) (reply, *armError) {
	n := s.networks[lower(c.id(networkKind))]
	if n == nil {
		return reply{}, c.notFound(networkKind)
	}
	subnet, armErr := decode[armnetwork.Subnet](c.body)
	subnet.Name = &c.names[1]
	if armErr := cmp.Or(armErr, n.check(&subnet)); armErr != nil {
		return reply{}, armErr
	}
	created := n.subnet(c.names[1]) == nil
	n.put(&subnet)
	s.operateNetwork(c, n, updating, nil)
	shown := clone(subnet)
	shown.Properties.ProvisioningState = new(armnetwork.ProvisioningStateUpdating)
	return createdOrOK(created, shown), nil
}
