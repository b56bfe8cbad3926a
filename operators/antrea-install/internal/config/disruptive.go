package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Network is the effective config of both programs.
type Network struct {
	Agent      Values `json:"agent"`
	Controller Values `json:"controller"`
}

const podMTU = "the pods' MTU"

// DisruptiveChanges describes each difference under which old and new agents could not carry each other's traffic,
// or that running pods would not pick up.
func DisruptiveChanges(from, to Network, link Link) (changes []string) {
	before, after := from.datapathSettings(link), to.datapathSettings(link)
	for _, key := range slices.Sorted(maps.Keys(before)) {
		// A setting that has no effect on one side comes or goes with another that does.
		if now, both := after[key]; both && now != before[key] {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", key, before[key], now))
		}
	}
	return changes
}

// datapathSettings returns the settings that every node and pod must agree on.
func (n Network) datapathSettings(link Link) map[string]string {
	a, c := n.Agent, n.Controller
	settings := map[string]string{
		KeyEncapMode:         a.Mode(KeyEncapMode),
		KeyEncryption:        cmp.Or(a.Mode(KeyEncryption), "none"),
		podMTU:               strconv.Itoa(a.PodMTU(link)),
		"ovsBridge":          a["ovsBridge"],
		"hostGateway":        a["hostGateway"],
		"enableBridgingMode": strconv.FormatBool(a.Bool("enableBridgingMode")),
		KeyNodeIPAM:          strconv.FormatBool(c.runsNodeIPAM()),
	}
	if mode := a.Mode(KeyEncapMode); mode == "encap" || mode == "hybrid" {
		defaultPorts := map[string]int{"geneve": 6081, "vxlan": 4789, "stt": 7471}
		port := cmp.Or(a.Int("tunnelPort"), defaultPorts[a.Mode(KeyTunnelType)])
		settings[KeyTunnelType], settings["tunnelPort"] = a.Mode(KeyTunnelType), strconv.Itoa(port)
	}
	switch a.Mode(KeyEncryption) {
	case "wireguard":
		settings["wireGuard.port"] = a["wireGuard.port"]
	case "ipsec":
		settings["ipsec.authenticationMode"] = a.Mode("ipsec.authenticationMode")
	}
	// Agents gossip on this port to decide which node holds an Egress or a Service's external IP.
	if a[gatePrefix+"Egress"] != "false" || a[gatePrefix+"ServiceExternalIP"] != "false" {
		settings["clusterPort"] = cmp.Or(a["clusterPort"], agentDefaults["clusterPort"])
	}
	if a.runsGateway() {
		settings["multicluster."+KeyEncryption] = a.Mode("multicluster." + KeyEncryption)
	}
	if c.runsNodeIPAM() {
		settings[KeyPodCIDRs] = strings.Join(slices.Sorted(slices.Values(c.List(KeyPodCIDRs))), " and ")
		settings[KeyMaskIPv4] = strconv.Itoa(cmp.Or(c.Int(KeyMaskIPv4), 24))
		settings[KeyMaskIPv6] = strconv.Itoa(cmp.Or(c.Int(KeyMaskIPv6), 64))
	}
	return settings
}
