package antreainstall

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"
)

// The stand-ins have their own account of what each release can load, so that they check the operator's.
var (
	// gatesAdded lists feature gates by the release that first has them.
	gatesAdded = map[string]string{
		"1.14": `AllAlpha AllBeta AdminNetworkPolicy AntreaIPAM AntreaPolicy AntreaProxy CleanupStaleUDPSvcConntrack Egress
			EgressTrafficShaping EndpointSlice ExternalNode FlowExporter IPsecCertAuth L7NetworkPolicy LoadBalancerModeDSR
			Multicast Multicluster NetworkPolicyStats NodeIPAM NodePortLocal SecondaryNetwork ServiceExternalIP
			SupportBundleCollection TopologyAwareHints Traceflow TrafficControl`,
		"1.15": "EgressSeparateSubnet L7FlowExporter NodeNetworkPolicy",
		"2.1":  "BGPPolicy NodeLatencyMonitor",
		"2.2":  "PacketCapture ServiceTrafficDistribution",
		"2.5":  "NFTablesHostNetworkMode PreferSameTrafficDistribution",
		"2.7":  "AntreaNodeConfig ClusterNetworkPolicy",
	}
	gatesRemoved = map[string]string{"2.6": "L7FlowExporter"}

	// keysBefore2 lists the keys, at any depth, that 1.14 and 1.15 know.
	keysBefore2 = map[string]string{
		Agent: `activeFlowExportTimeout antreaClientConnection antreaProxy apiPort auditLogging authenticationMode
			clientConnection clusterPort cniSocket compress defaultLoadBalancerMode defaultMTU disableTXChecksumOffload
			dnsServerOverride egress enable enableBridgingMode enableGateway enableIPSecTunnel enablePodToPodConnectivity
			enablePrometheusMetrics enableStretchedNetworkPolicy exceptCIDRs externalNode externalNodeNamespace featureGates
			flowCollectorAddr flowExporter flowPollInterval hostGateway hostProcPathPrefix idleFlowExportTimeout
			igmpQueryInterval igmpQueryVersions ipsec kubeAPIServerOverride maxAge maxBackups maxEgressIPsPerNode maxSize
			multicast multicastInterfaces multicluster namespace noSNAT nodePortAddresses nodePortLocal nodeType
			nplPortRange ovsBridge ovsBridges ovsDatapathType ovsRunDir packetInRate policyBypassRules port portRange
			proxyAll proxyLoadBalancerIPs secondaryNetwork serviceCIDR serviceCIDRv6 serviceProxyName skipServices
			tlsCipherSuites tlsMinVersion trafficEncapMode trafficEncryptionMode transportInterface
			transportInterfaceCIDRs tunnelCsum tunnelPort tunnelType wireGuard`,
		Controller: `apiPort autoApprove clientCAFile clientConnection clusterCIDRs enableNodeIPAM enablePrometheusMetrics
			enableStretchedNetworkPolicy featureGates ipsecCSRSigner kubeAPIServerOverride legacyCRDMirroring multicluster
			namespace nodeCIDRMaskSizeIPv4 nodeCIDRMaskSizeIPv6 nodeIPAM selfSignedCA selfSignedCert serviceCIDR
			serviceCIDRv6 tlsCipherSuites tlsMinVersion`,
	}
)

// canLoad reports whether a component of the release with an image tag can load a config.
// Every release exits on an unknown gate, and those before 2.0 also exit on an unknown key.
func canLoad(component, tag, config string) bool {
	var values map[string]any
	if yaml.Unmarshal([]byte(config), &values) != nil {
		return false
	}
	release, err := version.ParseGeneric(tag)
	if err != nil {
		// A tag such as latest names no release.
		return true
	}
	gates, _ := values["featureGates"].(map[string]any)
	for gate := range gates {
		if !isListedUpTo(gatesAdded, release, gate) || isListedUpTo(gatesRemoved, release, gate) {
			return false
		}
	}
	return release.Major() >= 2 || hasOnlyKeys(values, strings.Fields(keysBefore2[component]))
}

func isListedUpTo(gatesByRelease map[string]string, release *version.Version, gate string) bool {
	for since, gates := range gatesByRelease {
		if release.AtLeast(version.MustParseGeneric(since)) && slices.Contains(strings.Fields(gates), gate) {
			return true
		}
	}
	return false
}

func hasOnlyKeys(section map[string]any, known []string) bool {
	for key, value := range section {
		if !slices.Contains(known, key) {
			return false
		}
		// The keys in these sections are not Antrea's own.
		if key == "featureGates" || key == "clientConnection" || key == "antreaClientConnection" {
			continue
		}
		if inner, _ := value.(map[string]any); !hasOnlyKeys(inner, known) {
			return false
		}
	}
	return true
}
