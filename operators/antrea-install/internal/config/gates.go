package config

import (
	"regexp"
	"slices"
)

// stage is how mature a feature is. It decides whether the gate is on by default.
type stage int

const (
	// alpha gates follow AllAlpha, which is off by default.
	alpha stage = iota
	// beta gates follow AllBeta, which is on by default.
	beta
	// stable gates are on unless they are turned off by name.
	stable
	// locked gates are on, and Antrea exits if one is turned off.
	locked
	// deprecated gates are off unless they are turned on by name.
	deprecated
)

// knownGates follows Antrea's pkg/features. Both programs know every gate. A later row overrides an earlier one.
var knownGates = []struct {
	releases releases
	stage    stage
	names    []string
}{
	{all, stable, []string{"AntreaProxy", "EndpointSlice", "NodePortLocal"}},
	{all, beta, []string{
		"AllBeta", "AntreaPolicy", "Egress", "Multicast", "NetworkPolicyStats", "NodeIPAM", "TopologyAwareHints",
		"Traceflow",
	}},
	{all, alpha, []string{
		"AllAlpha", "AdminNetworkPolicy", "AntreaIPAM", "CleanupStaleUDPSvcConntrack", "EgressTrafficShaping",
		"ExternalNode", "FlowExporter", "IPsecCertAuth", "L7NetworkPolicy", "LoadBalancerModeDSR", "Multicluster",
		"SecondaryNetwork", "ServiceExternalIP", "SupportBundleCollection", "TrafficControl",
	}},
	{since(1, 15), alpha, []string{"EgressSeparateSubnet", "NodeNetworkPolicy"}},
	{since(1, 15).before(2, 5), alpha, []string{"L7FlowExporter"}},
	{since(2, 1), alpha, []string{"BGPPolicy", "NodeLatencyMonitor"}},
	{since(2, 1), beta, []string{"CleanupStaleUDPSvcConntrack"}},
	{since(2, 2), alpha, []string{"PacketCapture"}},
	{since(2, 2), beta, []string{"ServiceTrafficDistribution"}},
	{since(2, 3), beta, []string{"EgressSeparateSubnet", "ServiceExternalIP"}},
	{since(2, 5), alpha, []string{"NFTablesHostNetworkMode", "PreferSameTrafficDistribution"}},
	{since(2, 5), stable, []string{"ServiceTrafficDistribution", "TopologyAwareHints"}},
	{since(2, 5), locked, []string{"EndpointSlice"}},
	{since(2, 5).before(2, 6), deprecated, []string{"L7FlowExporter"}},
	{sincePatch(2, 5, 1), locked, []string{"ServiceTrafficDistribution", "TopologyAwareHints"}},
	{since(2, 7), alpha, []string{"ClusterNetworkPolicy"}},
	{since(2, 7), beta, []string{"AntreaNodeConfig"}},
	{since(2, 7), deprecated, []string{"AdminNetworkPolicy"}},
}

// gates holds the stage of each gate that a release knows.
type gates map[string]stage

// gateComment is how a release's files list a gate and its default.
var gateComment = regexp.MustCompile(`(?m)^\s*#\s+([A-Z]\w+): (true|false)\s*$`)

// gatesOf returns the gates of a version, and those that the text of its config files adds.
func gatesOf(version Version, files string) gates {
	isChecked := version.before(firstUnchecked)
	known := gates{}
	for _, row := range knownGates {
		// A newer release may have dropped a gate. Its files list those that it has, except for the mature ones.
		if row.releases.has(version) && (isChecked || slices.Contains([]stage{stable, locked}, row.stage)) {
			for _, name := range row.names {
				known[name] = row.stage
			}
		}
	}
	for _, parts := range gateComment.FindAllStringSubmatch(files, -1) {
		name, isOn := parts[1], parts[2] == "true"
		switch _, isKnown := known[name]; {
		case isKnown:
		case isOn || name == "AllBeta":
			known[name] = beta
		default:
			known[name] = alpha
		}
	}
	return known
}

// isOn reports whether a gate is on under a config.
func (g gates) isOn(v Values, name string) bool {
	stage, isKnown := g[name]
	switch {
	case v[gatePrefix+name] != "":
		return v.Bool(gatePrefix + name)
	case !isKnown || stage == deprecated:
		return false
	case stage == alpha:
		return v.Bool(gatePrefix + "AllAlpha")
	case stage == beta:
		return v[gatePrefix+"AllBeta"] != "false"
	default:
		return true
	}
}
