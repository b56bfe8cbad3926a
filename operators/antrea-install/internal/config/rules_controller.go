package config

import (
	"errors"
	"fmt"
	"net"
)

var nodeIPAM = isTrue(KeyNodeIPAM)

// controllerRules follow options.go of antrea-controller, and the checks that its node IPAM makes as it starts.
var controllerRules = []rule{
	{all, always, commaSeparated("tlsCipherSuites", cipherSuite, splitCipherSuites)},
	{all, always, value(KeyAPIPort, port)},
	{since(2, 4), always, value(KeyAPIServer, apiServer)},

	{all, nodeIPAM, needs(isSet(KeyPodCIDRs), KeyNodeIPAM+" needs a list of ranges in "+KeyPodCIDRs)},
	{all, nodeIPAM, oneRangeForEachFamily(KeyPodCIDRs)},
	{all, nodeIPAM, nodeMasks},
	{all, nodeIPAM, value("nodeIPAM.serviceCIDR", addressRange)},
	{all, nodeIPAM, value("nodeIPAM.serviceCIDRv6", addressRange)},

	{since(2, 7), gate("ClusterNetworkPolicy"), needsGate("the gate ClusterNetworkPolicy", "AntreaPolicy")},
	{since(2, 7), gate("AdminNetworkPolicy"), needsGate("the gate AdminNetworkPolicy", "AntreaPolicy")},
}

// nodeMasks checks the size of the range that each node gets.
func nodeMasks(s startup) error {
	// An IPv6 range is split into at most 2^16 parts.
	const maxIPv6Bits = 16
	ipv4, ipv6 := s.rangesByFamily(KeyPodCIDRs)
	var problems []error
	for _, cluster := range ipv4 {
		problems = append(problems, nodeMask(s, KeyMaskIPv4, cluster, 16, 30))
	}
	for _, cluster := range ipv6 {
		bits, _ := cluster.Mask.Size()
		problems = append(problems, nodeMask(s, KeyMaskIPv6, cluster, 64, min(126, bits+maxIPv6Bits)))
	}
	return errors.Join(problems...)
}

func nodeMask(s startup, path string, cluster *net.IPNet, least, most int) error {
	// Only the allocator, which runs if the gate is on, notices that a node's range is larger than the cluster's.
	if gate("NodeIPAM")(s) {
		bits, _ := cluster.Mask.Size()
		least = max(least, bits)
	}
	if least > most {
		return fmt.Errorf("%s in %s cannot be split into nodes' ranges; use an IPv4 range of /30 or larger, "+
			"or an IPv6 range from /48 to /126", cluster, KeyPodCIDRs)
	}
	return value(path, between(least, most))(s)
}

// PodFamilies reports which address families the controller gives to pods. Both are false without node IPAM.
func (v Values) PodFamilies() (hasIPv4, hasIPv6 bool) {
	ipv4, ipv6 := v.rangesByFamily(KeyPodCIDRs)
	return v.runsNodeIPAM() && len(ipv4) > 0, v.runsNodeIPAM() && len(ipv6) > 0
}

// runsNodeIPAM is false while the gate is off, because the controller then ignores enableNodeIPAM.
func (v Values) runsNodeIPAM() bool {
	return v.Bool(KeyNodeIPAM) && gates{"NodeIPAM": beta}.isOn(v, "NodeIPAM")
}
