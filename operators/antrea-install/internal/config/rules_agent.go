package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

const (
	keyLoadBalancerMode = "antreaProxy.defaultLoadBalancerMode"
	keyAuthentication   = "ipsec.authenticationMode"
	keyBridges          = "secondaryNetwork.ovsBridges"
)

// The features that more than one rule depends on.
var (
	encapsulates = is(KeyEncapMode, "encap", "hybrid")
	onlyEncap    = is(KeyEncapMode, "encap")
	routes       = is(KeyEncapMode, "noEncap", "hybrid", "networkPolicyOnly")
	policyOnly   = is(KeyEncapMode, "networkPolicyOnly")
	encrypts     = is(KeyEncryption, "ipsec", "wireGuard")
	wireGuard    = is(KeyEncryption, "wireGuard")

	proxy        = and(gate("AntreaProxy"), isTrue("antreaProxy.enable"))
	proxyAll     = isTrue(KeyProxyAll)
	directReturn = is(keyLoadBalancerMode, "dsr")
	bridging     = isTrue("enableBridgingMode")

	flowExporter = gate("FlowExporter")
	exportsFlows = and(flowExporter, isTrue("flowExporter.enable"))
	multicast    = and(gate("Multicast"), isTrue("multicast.enable"))

	gateway          = and(gate("Multicluster"), isTrue(keyGateway))
	gatewayWireGuard = and(gateway, is("multicluster."+KeyEncryption, "wireGuard"))
)

// agentRules follow options.go of antrea-agent, and the checks that it makes while it sets the node up.
var agentRules = []rule{
	// The process.
	{all, always, exactlyOneOf("nodeType", "k8sNode")},
	{all, always, exactlyOneOf("ovsDatapathType", "system")},
	{all, always, exactlyOneOf("tlsMinVersion", "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")},
	{all, always, commaSeparated("tlsCipherSuites", cipherSuite, splitCipherSuites)},
	{all, always, value(KeyAPIPort, port)},
	{since(2, 4), always, value("clusterPort", port)},
	{since(2, 4), always, value(KeyAPIServer, apiServer)},
	{all.before(2, 4), always, value("dnsServerOverride", dnsServer(anyPort))},
	{since(2, 4), always, value("dnsServerOverride", dnsServer(port.accepts))},
	{since(2, 3), always, value("fqdnCacheMinTTL", format{"0 or more", between(0, math.MaxInt).accepts})},
	{since(2, 5), always, oneOf("hostNetworkMode", "iptables", "nftables")},
	{since(2, 5), is("hostNetworkMode", "nftables"), needsGate("hostNetworkMode: nftables", "NFTablesHostNetworkMode")},

	// The path between nodes.
	{all, always, oneOf(KeyEncapMode, "encap", "noEncap", "hybrid", "networkPolicyOnly")},
	{all, always, exactlyOneOf(KeyTunnelType, "geneve", "vxlan", "gre", "stt")},
	{since(2, 4), always, value("tunnelPort", port)},
	{all, and(encapsulates, is(KeyTunnelType, "gre")), needs(not(hasIPv6),
		"tunnelType: gre does not work on nodes with IPv6; use geneve or vxlan")},
	// Antrea does not check the MTU, but one outside these limits is surely a mistake.
	{all, always, value(KeyMTU, format{"0, or from 576 to 65535", between(576, 65535).accepts})},
	{all, not(isSet("transportInterface")), oneRangeForEachFamily("transportInterfaceCIDRs")},
	{all, isTrue("noSNAT"), needs(not(encapsulates), "noSNAT does not go with trafficEncapMode: encap or hybrid")},
	{since(2, 5), policyOnly, commaSeparated("podCIDRs", addressRange, splitRanges)},
	{all, bridging, needs(and(gate("AntreaIPAM"), is(KeyEncapMode, "noEncap"), isTrue("noSNAT")),
		"enableBridgingMode needs the gate AntreaIPAM, trafficEncapMode: noEncap, and noSNAT")},

	// Encryption.
	{all, always, oneOf(KeyEncryption, "none", "ipsec", "wireGuard")},
	{all, encrypts, needs(not(routes), "trafficEncryptionMode needs trafficEncapMode: encap")},
	{since(2, 4), wireGuard, value("wireGuard.port", port)},
	{all, always, oneOf(keyAuthentication, "psk", "cert")},
	{all, is(keyAuthentication, "cert"), needsGate(keyAuthentication+": cert", "IPsecCertAuth")},

	// Services.
	{all, and(routes, not(proxy)), needs(allowsNoEncapWithoutProxy,
		"every trafficEncapMode but encap needs AntreaProxy; set antreaProxy.enable, and leave its gate on")},
	{all, not(proxy), value("serviceCIDR", addressRange)},
	{all, not(proxy), value("serviceCIDRv6", addressRange)},
	{all, proxyAll, items("antreaProxy.nodePortAddresses", addressRange)},
	{since(2, 5), proxyAll, value("antreaProxy.serviceHealthCheckServerBindAddress", bindAddress)},
	{all, always, oneOf(keyLoadBalancerMode, "nat", "dsr")},
	{all, directReturn, needsGate(keyLoadBalancerMode+": dsr", "LoadBalancerModeDSR")},
	{all, directReturn, needs(onlyEncap, keyLoadBalancerMode+": dsr needs trafficEncapMode: encap")},
	{all, and(gate("NodePortLocal"), isTrue("nodePortLocal.enable")), value("nodePortLocal.portRange", portRange)},

	// Egress, which is off in the modes that cannot carry it.
	{all.before(2, 5), and(gate("Egress"), onlyEncap), egress},
	{since(2, 5), and(gate("Egress"), encapsulates), egress},

	// Flow export. Some releases check its keys as soon as the gate is on.
	{all.before(2, 3), flowExporter, value(keyCollector, flowCollector(anyPort, "tls", "tcp", "udp"))},
	{since(2, 3).before(2, 4), exportsFlows, value(keyCollector, flowCollector(anyPort, "tls", "tcp", "udp"))},
	{since(2, 4), exportsFlows, value(keyCollector, flowCollector(port.accepts, "tls", "tcp", "udp", "grpc"))},
	{all.before(2, 3), flowExporter, flowIntervals},
	{since(2, 3).before(2, 6), exportsFlows, flowIntervals},
	{since(2, 6), flowExporter, flowIntervals},

	// Multicast.
	{all.before(2, 0), gate("Multicast"), igmpQueries},
	{since(2, 0), multicast, igmpQueries},
	{since(2, 0), multicast, needs(not(encrypts), "multicast.enable needs trafficEncryptionMode: none")},
	{since(2, 5), multicast, needs(not(policyOnly),
		"multicast.enable does not go with trafficEncapMode: networkPolicyOnly")},

	// Multi-cluster.
	{all, and(gate("Multicluster"), isTrue("multicluster.enableStretchedNetworkPolicy")), needs(gateway,
		"multicluster.enableStretchedNetworkPolicy needs multicluster.enableGateway")},
	{all, gateway, needs(not(wireGuard), "multicluster.enableGateway does not go with trafficEncryptionMode: wireGuard")},
	{all, gateway, needs(not(lacksIPv4), "multicluster.enableGateway needs a cluster with IPv4")},
	{all, gatewayWireGuard, needs(not(encrypts),
		"multicluster.trafficEncryptionMode: wireGuard needs trafficEncryptionMode: none")},
	{since(2, 4), gatewayWireGuard, value("multicluster.wireGuard.port", port)},

	// Secondary networks.
	{since(2, 5), gate("SecondaryNetwork"), needsGate("the gate SecondaryNetwork", "AntreaIPAM")},
	{all.before(2, 0), gate("SecondaryNetwork"), secondaryBridge(1)},
	{since(2, 0), gate("SecondaryNetwork"), secondaryBridge(8)},
	{since(2, 7), gate("SecondaryNetwork"), needs(not(reusesPrimaryBridge),
		keyBridges+"[0].bridgeName must differ from ovsBridge")},
}

func hasIPv6(s startup) bool { return s.environment.HasIPv6 }

func lacksIPv4(s startup) bool { return s.environment.LacksIPv4 }

func allowsNoEncapWithoutProxy(s startup) bool { return s.environment.AllowsNoEncapWithoutProxy }

func egress(s startup) error {
	return errors.Join(
		items("egress.exceptCIDRs", addressRange)(s),
		value("egress.maxEgressIPsPerNode", format{"at most 255", between(math.MinInt, 255).accepts})(s))
}

func flowIntervals(s startup) error {
	return errors.Join(
		value("flowExporter.flowPollInterval", secondOrLonger)(s),
		value("flowExporter.activeFlowExportTimeout", duration)(s),
		value("flowExporter.idleFlowExportTimeout", duration)(s))
}

func igmpQueries(s startup) error {
	return errors.Join(
		value("multicast.igmpQueryInterval", duration)(s),
		items("multicast.igmpQueryVersions", between(1, 3))(s))
}

type bridge struct {
	BridgeName         any   `json:"bridgeName"`
	PhysicalInterfaces []any `json:"physicalInterfaces"`
}

func (s startup) bridges() (bridges []bridge) {
	_ = json.Unmarshal([]byte(s.Values[keyBridges]), &bridges) // Check has refused any other form.
	return bridges
}

func secondaryBridge(maxInterfaces int) check {
	return func(s startup) error {
		switch bridges := s.bridges(); {
		case len(bridges) == 0:
			return nil
		case len(bridges) > 1:
			return errors.New(keyBridges + " can have only one bridge")
		case canonical(bridges[0].BridgeName) == "":
			return errors.New(keyBridges + "[0] needs a bridgeName")
		case len(bridges[0].PhysicalInterfaces) > maxInterfaces:
			return fmt.Errorf("%s[0].physicalInterfaces can have at most %d", keyBridges, maxInterfaces)
		default:
			return nil
		}
	}
}

func reusesPrimaryBridge(s startup) bool {
	bridges := s.bridges()
	return len(bridges) > 0 && canonical(bridges[0].BridgeName) == s.Values["ovsBridge"]
}
