package config

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

var minors = []Version{
	{1, 14, 0}, {1, 15, 0}, {2, 0, 0}, {2, 1, 0}, {2, 2, 0}, {2, 3, 0}, {2, 4, 0}, {2, 5, 0}, {2, 6, 0}, {2, 7, 0},
}

// startCase is a file, the oldest and newest minor that exit on it, and a part of the message. The others accept it.
type startCase struct{ settings, exits, message string }

const (
	everywhere = "1.14-2.7"
	nowhere    = ""
)

func (c startCase) exitsIn(v Version) bool {
	var oldest, newest Version
	_, err := fmt.Sscanf(c.exits, "%d.%d-%d.%d", &oldest.Major, &oldest.Minor, &newest.Major, &newest.Minor)
	return err == nil && !v.before(oldest) && !newest.before(v)
}

// bareSchemas are those of a release whose files list nothing.
func bareSchemas(g Gomega, version Version) (agent, controller Schema) {
	agent, controller, err := Schemas(version, "", "")
	g.Expect(err).NotTo(HaveOccurred())
	return agent, controller
}

func TestAgentRules(t *testing.T) {
	const (
		noEncap   = "trafficEncapMode: noEncap, "
		noProxy   = "antreaProxy: {enable: false}, "
		proxyAll  = "antreaProxy: {proxyAll: true, "
		bridging  = "enableBridgingMode: true, " + noEncap
		flows     = "featureGates: {FlowExporter: true}, flowExporter: {"
		exporting = flows + "enable: true, "
		gateway   = "featureGates: {Multicluster: true}, multicluster: {enableGateway: true"
		secondary = "featureGates: {SecondaryNetwork: true, AntreaIPAM: true}, secondaryNetwork: {ovsBridges: "
	)
	g := NewWithT(t)
	for _, c := range []startCase{
		{"", nowhere, ""},
		{"nodeType: externalNode", everywhere, "nodeType must be k8sNode"},
		{"ovsDatapathType: netdev", everywhere, "ovsDatapathType must be system"},
		{"tlsMinVersion: TLS1.2", everywhere, "tlsMinVersion must be one of"},
		{"tlsCipherSuites: ECDHE-RSA-AES128-GCM-SHA256", everywhere, "in tlsCipherSuites is not"},
		{`tlsCipherSuites: "TLS_AES_128_GCM_SHA256,"`, everywhere, `"" in tlsCipherSuites`},
		{`tlsCipherSuites: "TLS_RSA_WITH_RC4_128_SHA, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305"`, nowhere, ""},
		{"apiPort: 65536", everywhere, "apiPort must be from 1 to 65535"},
		{"apiPort: 0, tunnelPort: 0, tlsMinVersion: VersionTLS13", nowhere, ""},
		{"clusterPort: -1", "2.4-2.7", "clusterPort must be"},
		{`kubeAPIServerOverride: "https://api:6443/"`, "2.4-2.7", "kubeAPIServerOverride must be"},
		{`kubeAPIServerOverride: "https://api"`, nowhere, ""},
		{"dnsServerOverride: dns.example", everywhere, "dnsServerOverride must be"},
		{`dnsServerOverride: "dns.example:domain"`, "2.4-2.7", "dnsServerOverride must be"},
		{`dnsServerOverride: "fd00::a"`, nowhere, ""},
		{"fqdnCacheMinTTL: -1", "2.3-2.7", "fqdnCacheMinTTL must be"},
		{"hostNetworkMode: ebpf", "2.5-2.7", "hostNetworkMode must be"},
		{"hostNetworkMode: NFTables", "2.5-2.7", "needs the gate NFTablesHostNetworkMode"},
		{"hostNetworkMode: nftables, featureGates: {AllAlpha: true}", nowhere, ""},

		{"trafficEncapMode: tunnel", everywhere, "trafficEncapMode must be one of"},
		{"tunnelType: Geneve", everywhere, "tunnelType must be one of"},
		{"tunnelPort: 70000", "2.4-2.7", "tunnelPort must be"},
		{"defaultMTU: 575", everywhere, "from 576"},
		{"defaultMTU: 65536", everywhere, "from 576"},
		{"transportInterfaceCIDRs: [192.0.2.1]", everywhere, "in transportInterfaceCIDRs is not a range"},
		{"transportInterfaceCIDRs: [192.0.2.0/24, 10.0.0.0/8]", everywhere, "two ranges of one family"},
		{"transportInterfaceCIDRs: [unread], transportInterface: eth1", nowhere, ""},
		{"noSNAT: true", everywhere, "noSNAT does not go"},
		{"noSNAT: true, trafficEncapMode: hybrid", everywhere, "noSNAT does not go"},
		{noEncap + "noSNAT: true, podCIDRs: unread", nowhere, ""},
		{`trafficEncapMode: networkPolicyOnly, podCIDRs: "10.0.0.0/8, 10.1"`, "2.5-2.7", `"10.1" in podCIDRs`},
		{bridging + "noSNAT: true, featureGates: {AntreaIPAM: true}", nowhere, ""},
		{bridging + "noSNAT: true, featureGates: {AllAlpha: true}", nowhere, ""},
		{bridging + "noSNAT: true, featureGates: {AllBeta: true}", everywhere, "enableBridgingMode needs"},
		{bridging + "featureGates: {AntreaIPAM: true}", everywhere, "enableBridgingMode needs"},

		{"trafficEncryptionMode: WireGuard", nowhere, ""},
		{"trafficEncryptionMode: tls", everywhere, "trafficEncryptionMode must be one of"},
		{noEncap + "trafficEncryptionMode: ipsec", everywhere, "needs trafficEncapMode: encap"},
		{"trafficEncryptionMode: wireGuard, wireGuard: {port: 70000}", "2.4-2.7", "wireGuard.port must be"},
		{"wireGuard: {port: 70000}", nowhere, ""},
		{"ipsec: {authenticationMode: key}", everywhere, "ipsec.authenticationMode must be"},
		{"ipsec: {authenticationMode: cert}", everywhere, "needs the gate IPsecCertAuth"},

		{noProxy, nowhere, ""},
		{noProxy + "serviceCIDR: 10.96.0.1", everywhere, "serviceCIDR must be a range"},
		{noProxy + "serviceCIDRv6: none", everywhere, "serviceCIDRv6 must be a range"},
		{"serviceCIDR: unread", nowhere, ""},
		{noProxy + noEncap, everywhere, "needs AntreaProxy"},
		{noProxy + "trafficEncapMode: networkPolicyOnly", everywhere, "needs AntreaProxy"},
		{"featureGates: {AntreaProxy: false}, trafficEncapMode: hybrid", everywhere, "needs AntreaProxy"},
		{noEncap + "featureGates: {AllBeta: false}", nowhere, ""},
		{proxyAll + "nodePortAddresses: [192.0.2.10]}", everywhere, "in antreaProxy.nodePortAddresses"},
		{"antreaProxy: {nodePortAddresses: [unread]}", nowhere, ""},
		{proxyAll + `serviceHealthCheckServerBindAddress: "localhost:1"}`, "2.5-2.7", "BindAddress must be"},
		{"antreaProxy: {defaultLoadBalancerMode: direct}", everywhere, "must be one of nat, dsr"},
		{"antreaProxy: {defaultLoadBalancerMode: dsr}", everywhere, "needs the gate LoadBalancerModeDSR"},
		{
			noEncap + "antreaProxy: {defaultLoadBalancerMode: DSR}, featureGates: {LoadBalancerModeDSR: true}",
			everywhere, "dsr needs trafficEncapMode: encap",
		},
		{`nodePortLocal: {enable: true, portRange: "61000:62000"}`, everywhere, "portRange must be"},
		{"nodePortLocal: {enable: true, portRange: 2-2}", everywhere, "portRange must be"},
		{"nodePortLocal: {portRange: unread}", nowhere, ""},

		{"egress: {exceptCIDRs: [192.0.2.10]}", everywhere, "in egress.exceptCIDRs"},
		{"egress: {maxEgressIPsPerNode: 256}, trafficEncapMode: hybrid", "2.5-2.7", "at most 255"},
		{"egress: {maxEgressIPsPerNode: 256}, featureGates: {AllBeta: false}", nowhere, ""},

		{flows + `flowCollectorAddr: "a:1:sctp"}`, "1.14-2.2", "flowCollectorAddr must be"},
		{exporting + `flowCollectorAddr: "fd00::1:1"}`, everywhere, "flowCollectorAddr must be"},
		{exporting + `flowCollectorAddr: "[fd00::1]::grpc"}`, "1.14-2.3", "flowCollectorAddr must be"},
		{exporting + `flowCollectorAddr: "a:ipfix"}`, "2.4-2.7", "flowCollectorAddr must be"},
		{exporting + "flowPollInterval: 500ms}", everywhere, "at least 1s"},
		{exporting + "}, activeFlowExportTimeout: 5", everywhere, "activeFlowExportTimeout must be a duration"},

		{"multicast: {igmpQueryVersions: [4]}", "1.14-1.15", `"4" in multicast.igmpQueryVersions`},
		{"multicast: {enable: true, igmpQueryInterval: 1}", everywhere, "igmpQueryInterval must be"},
		{"multicast: {enable: true}, trafficEncryptionMode: wireGuard", "2.0-2.7", "multicast.enable needs"},
		{"multicast: {enable: true}, trafficEncapMode: networkPolicyOnly", "2.5-2.7", "multicast.enable does not go"},

		{"multicluster: {enableStretchedNetworkPolicy: true}", nowhere, ""},
		{
			"multicluster: {enableStretchedNetworkPolicy: true}, featureGates: {Multicluster: true}",
			everywhere, "needs multicluster.enableGateway",
		},
		{gateway + "}, trafficEncryptionMode: wireGuard", everywhere, "enableGateway does not go"},
		{gateway + "}, trafficEncryptionMode: ipsec", nowhere, ""},
		{gateway + ", trafficEncryptionMode: wireGuard}, trafficEncryptionMode: ipsec", everywhere, "Mode: none"},
		{gateway + ", trafficEncryptionMode: wireGuard, wireGuard: {port: -1}}", "2.4-2.7", "wireGuard.port must be"},

		{"featureGates: {SecondaryNetwork: true}", "2.5-2.7", "needs the gate AntreaIPAM"},
		{secondary + "[{bridgeName: a}, {bridgeName: b}]}", everywhere, "only one bridge"},
		{secondary + "[{physicalInterfaces: [a]}]}", everywhere, "needs a bridgeName"},
		{secondary + "[{bridgeName: a, physicalInterfaces: [a, b]}]}", "1.14-1.15", "at most 1"},
		{secondary + "[{bridgeName: a, physicalInterfaces: [1, 2, 3, 4, 5, 6, 7, 8, 9]}]}", everywhere, "at most"},
		{secondary + "[{bridgeName: br-int}]}", "2.7-2.7", "must differ from ovsBridge"},
	} {
		for _, version := range minors {
			agent, _ := bareSchemas(g, version)
			expectStart(g, agent, c)
		}
	}

	for _, version := range minors {
		agent, _ := bareSchemas(g, version)
		err := agent.CheckStart(parse(g, flows+"idleFlowExportTimeout: soon}"), Environment{})
		g.Expect(err == nil).To(Equal(since(2, 3).before(2, 6).has(version)), "%v", version)
	}
}

func expectStart(g Gomega, s Schema, c startCase) {
	want := ""
	if c.exitsIn(s.version) {
		want = c.message
	}
	g.Expect(s.CheckStart(parse(g, c.settings), Environment{})).To(failsWith(want), "%s in %v", c.settings, s.version)
}

func TestAgentRulesThatDependOnTheCluster(t *testing.T) {
	g := NewWithT(t)
	agent, _ := bareSchemas(g, Version{2, 7, 0})
	const gateway = "featureGates: {Multicluster: true}, multicluster: {enableGateway: true}"
	for _, c := range []struct {
		settings    string
		environment Environment
		want        string
	}{
		{"tunnelType: gre", Environment{}, ""},
		{"tunnelType: gre", Environment{HasIPv6: true}, "gre does not work on nodes with IPv6"},
		{"tunnelType: gre, trafficEncapMode: noEncap", Environment{HasIPv6: true}, ""},
		{gateway, Environment{HasIPv6: true}, ""},
		{gateway, Environment{HasIPv6: true, LacksIPv4: true}, "needs a cluster with IPv4"},
		{"antreaProxy: {enable: false}, trafficEncapMode: noEncap", Environment{AllowsNoEncapWithoutProxy: true}, ""},
	} {
		g.Expect(agent.CheckStart(parse(g, c.settings), c.environment)).To(failsWith(c.want), "%+v", c)
	}
}

func TestControllerRules(t *testing.T) {
	const ipam = "nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: "
	g := NewWithT(t)
	for _, c := range []startCase{
		{"nodeIPAM: {clusterCIDRs: [unread]}, tlsMinVersion: unchecked", nowhere, ""},
		{"tlsCipherSuites: AES", everywhere, "in tlsCipherSuites"},
		{"apiPort: -1", everywhere, "apiPort must be"},
		{`kubeAPIServerOverride: "api:0"`, "2.4-2.7", "kubeAPIServerOverride must be"},
		{ipam + `[010.0.0.0/8, "fd00::/110"], nodeCIDRMaskSizeIPv4: 30, nodeCIDRMaskSizeIPv6: 126}`, nowhere, ""},
		{ipam + "[]}", everywhere, "needs a list"},
		{ipam + "[10.0.0.0]}", everywhere, "is not a range"},
		{ipam + "[10.0.0.0/16, 10.1.0.0/16]}", everywhere, "two ranges of one family"},
		{ipam + "[10.0.0.0/8], nodeCIDRMaskSizeIPv4: 15}", everywhere, "from 16 to 30"},
		{ipam + "[10.0.0.0/8], nodeCIDRMaskSizeIPv4: 31}", everywhere, "from 16 to 30"},
		{ipam + "[10.0.0.0/25]}", everywhere, "from 25 to 30"},
		{ipam + "[10.0.0.0/25]}, featureGates: {NodeIPAM: false}", nowhere, ""},
		{ipam + `["fd00::/56"], nodeCIDRMaskSizeIPv6: 63}`, everywhere, "from 64 to 72"},
		{ipam + `["fd00::/56"], nodeCIDRMaskSizeIPv6: 73}`, everywhere, "from 64 to 72"},
		{ipam + `["fd00::/120"], nodeCIDRMaskSizeIPv6: 127}`, everywhere, "from 120 to 126"},
		{ipam + `["fd00::/47"]}`, everywhere, "cannot be split"},
		{ipam + "[10.0.0.0/8], serviceCIDR: a}", everywhere, "nodeIPAM.serviceCIDR must be"},
		{ipam + "[10.0.0.0/8], serviceCIDRv6: a}", everywhere, "nodeIPAM.serviceCIDRv6 must be"},
		{"featureGates: {AntreaPolicy: false, AdminNetworkPolicy: true}", "2.7-2.7", "AdminNetworkPolicy needs"},
		{"featureGates: {AllBeta: false, AllAlpha: true}", "2.7-2.7", "ClusterNetworkPolicy needs"},
		{"featureGates: {AntreaPolicy: false, AllAlpha: true, ClusterNetworkPolicy: false}", nowhere, ""},
	} {
		for _, version := range minors {
			_, controller := bareSchemas(g, version)
			expectStart(g, controller, c)
		}
	}
}

func TestKeysAndGatesFollowTheRelease(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		version                Version
		settings, unknown, err string
	}{
		{Version{1, 14, 1}, "secondaryNetwork: {ovsBridges: [{bridgeName: a}]}, nplPortRange: 1-2", "", ""},
		{Version{2, 0, 0}, "nplPortRange: 1-2, memberlist: {}", "memberlist nplPortRange", ""},
		{
			Version{2, 3, 2}, "secondaryNetwork: {ovsBridges: [{enableMulticastSnooping: true}]}",
			"secondaryNetwork.ovsBridges[0].enableMulticastSnooping", "",
		},
		{Version{2, 4, 5}, "featureGates: {EndpointSlice: false}", "", ""},
		{Version{2, 5, 0}, "featureGates: {EndpointSlice: false}", "", "EndpointSlice cannot be turned off"},
		{Version{2, 5, 0}, "featureGates: {TopologyAwareHints: false, L7FlowExporter: true}", "", ""},
		{Version{2, 5, 1}, "featureGates: {TopologyAwareHints: false}", "", "cannot be turned off"},
		{Version{2, 6, 0}, "featureGates: {L7FlowExporter: false}", "featureGates.L7FlowExporter", ""},
		{Version{2, 1, 0}, "featureGates: {ServiceTrafficDistribution: true}", "featureGates.ServiceTrafficDistribution", ""},
		// The files of a newer release would list the gate, if it still had it.
		{Version{2, 8, 0}, "featureGates: {AntreaProxy: true, BGPPolicy: true}", "featureGates.BGPPolicy", ""},
	} {
		agent, _ := bareSchemas(g, c.version)
		unknown, err := agent.Check(parse(g, c.settings))
		g.Expect(fmt.Sprint(unknown)).To(Equal("["+c.unknown+"]"), "%+v", c)
		g.Expect(err).To(failsWith(c.err), "%+v", c)
	}
}
