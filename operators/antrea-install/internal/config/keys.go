package config

import (
	"maps"
	"slices"
	"strings"
)

// keyRow lists keys of one type, and the releases that read them. A step that ends in [] is any item of a list.
type keyRow struct {
	releases releases
	kind     kind
	paths    []string
}

func keys(r releases, k kind, paths string) keyRow { return keyRow{r, k, strings.Fields(paths)} }

// connectionKeys are those of a section that configures a Kubernetes client.
// The type behind it has no YAML tags, so Antrea reads its fields in lower case.
func connectionKeys(section string) []keyRow {
	return []keyRow{
		{all, text, []string{section + ".kubeconfig", section + ".acceptcontenttypes", section + ".contenttype"}},
		{all, number, []string{section + ".qps"}},
		{all, integer32, []string{section + ".burst"}},
	}
}

// These tables follow the config types in Antrea's pkg/config. A release's files list only some of these keys, and
// show no type for those that are null.
var (
	sharedKeys = slices.Concat(connectionKeys("clientConnection"), []keyRow{
		keys(all, text, `kubeAPIServerOverride tlsCipherSuites tlsMinVersion multicluster.namespace`),
		keys(all, boolean, `enablePrometheusMetrics multicluster.enableStretchedNetworkPolicy`),
		keys(all, integer, `apiPort`),
	})

	controllerKeys = slices.Concat(sharedKeys, []keyRow{
		keys(all, text, `clientCAFile nodeIPAM.clusterCIDRs[] nodeIPAM.serviceCIDR nodeIPAM.serviceCIDRv6`),
		keys(all, boolean, `selfSignedCert nodeIPAM.enableNodeIPAM ipsecCSRSigner.autoApprove
			ipsecCSRSigner.selfSignedCA`),
		keys(all, integer, `nodeIPAM.nodeCIDRMaskSizeIPv4 nodeIPAM.nodeCIDRMaskSizeIPv6`),
		keys(all.before(2, 0), boolean, `legacyCRDMirroring`),
	})

	agentKeys = slices.Concat(sharedKeys, connectionKeys("antreaClientConnection"), []keyRow{
		keys(all, text, `cniSocket dnsServerOverride hostGateway hostProcPathPrefix nodeType
			ovsBridge ovsDatapathType ovsRunDir serviceCIDR serviceCIDRv6
			trafficEncapMode trafficEncryptionMode transportInterface transportInterfaceCIDRs[] tunnelType
			activeFlowExportTimeout flowCollectorAddr flowPollInterval idleFlowExportTimeout
			antreaProxy.defaultLoadBalancerMode antreaProxy.nodePortAddresses[] antreaProxy.serviceProxyName
			antreaProxy.skipServices[] egress.exceptCIDRs[] externalNode.externalNodeNamespace
			externalNode.policyBypassRules[].cidr externalNode.policyBypassRules[].direction
			externalNode.policyBypassRules[].protocol
			flowExporter.activeFlowExportTimeout flowExporter.flowCollectorAddr flowExporter.flowPollInterval
			flowExporter.idleFlowExportTimeout ipsec.authenticationMode
			multicast.igmpQueryInterval multicast.multicastInterfaces[] multicluster.trafficEncryptionMode
			nodePortLocal.portRange
			secondaryNetwork.ovsBridges[].bridgeName secondaryNetwork.ovsBridges[].physicalInterfaces[]`),
		keys(all, boolean, `disableTXChecksumOffload enableBridgingMode noSNAT tunnelCsum
			antreaProxy.enable antreaProxy.proxyAll antreaProxy.proxyLoadBalancerIPs auditLogging.compress
			flowExporter.enable multicast.enable multicluster.enableGateway multicluster.enablePodToPodConnectivity
			nodePortLocal.enable`),
		keys(all, integer, `clusterPort defaultMTU packetInRate egress.maxEgressIPsPerNode
			externalNode.policyBypassRules[].port multicast.igmpQueryVersions[] multicluster.wireGuard.port
			wireGuard.port`),
		keys(all, integer32, `tunnelPort auditLogging.maxAge auditLogging.maxBackups auditLogging.maxSize`),
		keys(all.before(2, 0), text, `multicastInterfaces[] nplPortRange`),
		keys(all.before(2, 0), boolean, `enableIPSecTunnel multicluster.enable`),
		keys(since(2, 2), boolean, `snatFullyRandomPorts egress.snatFullyRandomPorts`),
		keys(since(2, 3), boolean, `antreaProxy.disableServiceHealthCheckServer`),
		keys(since(2, 3), integer, `fqdnCacheMinTTL`),
		keys(since(2, 4), boolean, `secondaryNetwork.ovsBridges[].enableMulticastSnooping`),
		keys(releases{from: Version{2, 4, 0}, to: Version{2, 4, 1}}, text, `flowExporter.protocols[]`),
		keys(sincePatch(2, 4, 1), text, `flowExporter.protocolFilter[]`),
		keys(since(2, 5), text, `hostNetworkMode podCIDRs antreaProxy.serviceHealthCheckServerBindAddress`),
		keys(since(2, 5), boolean, `egress.uniqueMACForSubInterfaces hostNetworkAcceleration.enable`),
		keys(since(2, 7), boolean, `memberlist.gossipVerifyIncoming memberlist.gossipVerifyOutgoing`),
	})
)

// shapeOf returns the shape of a whole file: the table's keys for a version, the gates, and any other key that the
// release's own file has.
func shapeOf(table []keyRow, version Version, known gates, own File) *shape {
	root := &shape{}
	for _, row := range table {
		if row.releases.has(version) {
			for _, path := range row.paths {
				root.add(path, row.kind)
			}
		}
	}
	for name := range known {
		root.add(gatePrefix+name, boolean)
	}
	tree := maps.Clone(own.tree)
	// A manifest that was made with Helm sets whichever gates its values named, known or not.
	delete(tree, gatesKey)
	root.addExample(tree)
	return root
}
