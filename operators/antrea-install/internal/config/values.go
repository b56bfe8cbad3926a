package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
)

// Values holds settings as text, by their paths. Files that mean the same have equal Values.
type Values map[string]string

// The keys that more than one rule reads.
const (
	KeyEncapMode  = "trafficEncapMode"
	KeyEncryption = "trafficEncryptionMode"
	KeyTunnelType = "tunnelType"
	KeyMTU        = "defaultMTU"
	KeyAPIServer  = "kubeAPIServerOverride"
	KeyAPIPort    = "apiPort"
	KeyProxyAll   = "antreaProxy.proxyAll"
	KeyNodeIPAM   = "nodeIPAM.enableNodeIPAM"
	KeyPodCIDRs   = "nodeIPAM.clusterCIDRs"
	KeyMaskIPv4   = "nodeIPAM.nodeCIDRMaskSizeIPv4"
	KeyMaskIPv6   = "nodeIPAM.nodeCIDRMaskSizeIPv6"

	keyGateway = "multicluster.enableGateway"
	gatesKey   = "featureGates"
	gatePrefix = gatesKey + "."
)

// Bool is false for an absent key.
func (v Values) Bool(path string) bool { return v[path] == "true" }

// Int is 0 for an absent key.
func (v Values) Int(path string) int {
	n, _ := strconv.Atoi(v[path])
	return n
}

// Mode reads, in lower case, a value that Antrea accepts in any case.
func (v Values) Mode(path string) string { return strings.ToLower(v[path]) }

// List reads the items of a list as text.
func (v Values) List(path string) (texts []string) {
	var values []any
	_ = json.Unmarshal([]byte(v[path]), &values) // Anything else is no list.
	for _, item := range values {
		texts = append(texts, canonical(item))
	}
	return texts
}

// runsGateway reports whether agents carry multi-cluster traffic. The gate is alpha in every release.
func (v Values) runsGateway() bool {
	return v.Bool(keyGateway) && gates{"Multicluster": alpha}.isOn(v, "Multicluster")
}

// Overhead returns what an agent takes off its link's MTU. ipv6 is whether nodes have such addresses.
func (v Values) Overhead(ipv6 bool) int {
	const wireGuard, ipsec, longerHeader = 60, 38, 20
	tunnel, extra := map[string]int{"geneve": 50, "vxlan": 50, "gre": 42}[v.Mode(KeyTunnelType)], 0
	if ipv6 {
		extra = longerHeader
	}
	overhead := 0
	switch mode := v.Mode(KeyEncapMode); {
	case v.runsGateway():
		overhead = tunnel + extra
		if v.Mode("multicluster."+KeyEncryption) == "wireguard" {
			overhead += wireGuard + extra
		}
	case v.Mode(KeyEncryption) == "wireguard":
		overhead = wireGuard + extra
	case mode == "encap" || mode == "hybrid":
		overhead = tunnel + extra
	}
	if v.Mode(KeyEncryption) == "ipsec" {
		overhead += ipsec
	}
	return overhead
}

// Link is the nodes' own network.
type Link struct {
	// MTU is 0 if it is not known, and 1500 is then assumed.
	MTU  int
	IPv6 bool
}

// PodMTU returns what an agent gives to new pods.
func (v Values) PodMTU(link Link) int {
	if mtu := v.Int(KeyMTU); mtu != 0 {
		return mtu
	}
	overhead := v.Overhead(link.IPv6)
	mtu := cmp.Or(link.MTU, 1500) - overhead
	if mode := v.Mode(KeyEncapMode); mode == "encap" || mode == "hybrid" {
		return min(mtu, 65000)
	}
	return mtu
}

// Gossip is how far agents encrypt their memberlist traffic. Agents that are one level apart still work together.
type Gossip int

// The levels, in the order in which an upgrade goes through them.
const (
	// GossipUnaware is the level of a release before 2.7.
	GossipUnaware Gossip = iota
	GossipAccepts
	GossipSends
	GossipRequires
)

const keySends, keyRequires = "memberlist.gossipVerifyOutgoing", "memberlist.gossipVerifyIncoming"

// Gossip returns an agent's level.
func (v Values) Gossip() Gossip {
	switch {
	case v[keySends] == "":
		return GossipUnaware
	case !v.Bool(keySends):
		return GossipAccepts
	case !v.Bool(keyRequires):
		return GossipSends
	default:
		return GossipRequires
	}
}

// AtGossip returns an agent's file at a level.
func (f File) AtGossip(level Gossip) File {
	return f.With(keySends, level >= GossipSends).With(keyRequires, level >= GossipRequires)
}

// WithoutGossip returns the values as a release before 2.7 would have them.
func (v Values) WithoutGossip() Values {
	v = maps.Clone(v)
	delete(v, keySends)
	delete(v, keyRequires)
	return v
}
