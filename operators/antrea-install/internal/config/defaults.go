package config

import (
	"maps"
	"slices"
	"strings"
)

// Antrea knows nothing of the manifest that it came in. A key that its file leaves out, or sets to the zero value,
// gets a default from its code. These tables follow options.go of antrea-agent and antrea-controller, 1.14 to 2.7.
// A key that they lack defaults to the zero value.
var (
	agentDefaults = Values{
		KeyEncapMode:  "encap",
		KeyEncryption: "none",
		KeyTunnelType: "geneve",

		"ovsBridge":               "br-int",
		"ovsDatapathType":         "system",
		"ovsRunDir":               "/var/run/openvswitch",
		"cniSocket":               "/var/run/antrea/cni.sock",
		"serviceCIDR":             "10.96.0.0/12",
		"hostGateway":             "antrea-gw0",
		"hostProcPathPrefix":      "/host",
		"hostNetworkMode":         "iptables",
		"nodeType":                "k8sNode",
		"apiPort":                 "10350",
		"clusterPort":             "10351",
		"packetInRate":            "5000",
		"enablePrometheusMetrics": "true",

		"antreaProxy.enable":                   "true",
		"antreaProxy.proxyLoadBalancerIPs":     "true",
		"antreaProxy.defaultLoadBalancerMode":  "nat",
		"auditLogging.maxSize":                 "500",
		"auditLogging.maxBackups":              "3",
		"auditLogging.maxAge":                  "28",
		"auditLogging.compress":                "true",
		"egress.maxEgressIPsPerNode":           "255",
		"egress.uniqueMACForSubInterfaces":     "true",
		keyCollector:                           "flow-aggregator/flow-aggregator:4739:tls",
		"flowExporter.flowPollInterval":        "5s",
		"flowExporter.activeFlowExportTimeout": "5s",
		"flowExporter.idleFlowExportTimeout":   "15s",
		"hostNetworkAcceleration.enable":       "true",
		"ipsec.authenticationMode":             "psk",
		"multicast.igmpQueryInterval":          "125s",
		"multicast.igmpQueryVersions":          "[1,2,3]",
		"multicluster.trafficEncryptionMode":   "none",
		"multicluster.wireGuard.port":          "51821",
		"nodePortLocal.portRange":              "61000-62000",
		"wireGuard.port":                       "51820",
	}
	// agentDefaultChanges lists the defaults that only some releases have.
	agentDefaultChanges = []struct {
		releases    releases
		path, value string
	}{
		{all.before(2, 4), "packetInRate", "500"},
		// These releases take the default of maxAge for maxSize too.
		{all.before(2, 6), "auditLogging.maxSize", "28"},
		{since(2, 5), "antreaProxy.serviceHealthCheckServerBindAddress", "0.0.0.0:10256"},
	}
	controllerDefaults = Values{
		KeyMaskIPv4: "24",
		KeyMaskIPv6: "64",

		"apiPort":                     "10349",
		"enablePrometheusMetrics":     "true",
		"selfSignedCert":              "true",
		"ipsecCSRSigner.autoApprove":  "true",
		"ipsecCSRSigner.selfSignedCA": "true",
	}

	// zeroIsAValue lists the keys, beside gates and switches that are on by default, for which 0 or false is not "unset".
	zeroIsAValue = []string{"auditLogging.maxBackups", "auditLogging.maxAge", "egress.snatFullyRandomPorts"}

	// formerNames maps a key to the deprecated one that Antrea reads while it is empty.
	formerNames = map[string]string{
		keyCollector:                           "flowCollectorAddr",
		"flowExporter.flowPollInterval":        "flowPollInterval",
		"flowExporter.activeFlowExportTimeout": "activeFlowExportTimeout",
		"flowExporter.idleFlowExportTimeout":   "idleFlowExportTimeout",
		"nodePortLocal.portRange":              "nplPortRange",
	}
)

const keyCollector = "flowExporter.flowCollectorAddr"

// agentDefaultsOf returns the agent's defaults in one release.
func agentDefaultsOf(version Version) Values {
	defaults := maps.Clone(agentDefaults)
	for _, row := range agentDefaultChanges {
		if row.releases.has(version) {
			defaults[row.path] = row.value
		}
	}
	return defaults
}

// Effective returns the values that Antrea runs with when it reads the file. A key at its zero value is absent.
// Gates have no defaults here, because one that is given differs from one that follows AllAlpha.
func (s Schema) Effective(f File) Values {
	given := f.Values()
	maps.DeleteFunc(given, s.isUnset)
	// Antrea reads the gates into a map of booleans, where null becomes false.
	for path, value := range f.leaves() {
		if value == nil && strings.HasPrefix(path, gatePrefix) {
			given[path] = "false"
		}
	}
	for path, former := range formerNames {
		if given[path] == "" && given[former] != "" {
			given[path] = given[former]
		}
		delete(given, former)
	}

	values := maps.Clone(s.builtIn)
	own := s.own.Values()
	// Only a release that lists these keys knows them.
	if own[keySends] != "" {
		values[keySends], values[keyRequires] = "true", "true"
	}
	// Newer manifests name another collector than the code does. That matters only to an agent that exports flows.
	if own[keyCollector] != "" && !given.Bool("flowExporter.enable") {
		values[keyCollector] = own[keyCollector]
	}
	maps.Copy(values, given)
	if all.before(2, 0).has(s.version) && values.Bool("enableIPSecTunnel") {
		values[KeyEncryption] = "ipsec"
	}
	if all.before(2, 0).has(s.version) && values.Bool("multicluster.enable") {
		values[keyGateway] = "true"
	}
	return values
}

func (s Schema) isUnset(path, value string) bool {
	switch {
	case strings.HasPrefix(path, gatePrefix), path == keySends, path == keyRequires, slices.Contains(zeroIsAValue, path):
		return false
	case value == "false":
		return s.builtIn[path] != "true"
	default:
		return value == "0"
	}
}
