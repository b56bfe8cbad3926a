package config

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	ownAgent = `
featureGates:
#  AllAlpha: false
#  AntreaIPAM: false
ovsBridge: br-int
hostGateway: antrea-gw0
trafficEncapMode: encap
tunnelType: geneve
tunnelPort: 0
trafficEncryptionMode: none
defaultMTU: 0
noSNAT: false
versions: [1, 2]
untyped:
wireGuard: {port: 51820}
`
	ownController = "featureGates:\n#  NodeIPAM: true\nnodeIPAM: {enableNodeIPAM: false, clusterCIDRs: null}\n"
)

func schemas(g Gomega) (agent, controller Schema) {
	agent, controller, err := Schemas(ownAgent, ownController, "OnlyHere")
	g.Expect(err).NotTo(HaveOccurred())
	return agent, controller
}

// parse reads settings that are given on one line.
func parse(g Gomega, settings string) File {
	f, err := Parse("{" + settings + "}")
	g.Expect(err).NotTo(HaveOccurred(), settings)
	return f
}

func failsWith(text string) OmegaMatcher {
	if text == "" {
		return Succeed()
	}
	return MatchError(ContainSubstring(text))
}

func TestCheck(t *testing.T) {
	g := NewWithT(t)
	agent, _ := schemas(g)
	for _, c := range []struct{ settings, unknown, err string }{
		{"tunnelType: vxlan, wireGuard: {port: 1}, versions: [3], ovsBridge: 7", "", ""},
		{"featureGates: null, wireGuard: null, defaultMTU: null", "", ""},
		{"untyped: {any: [thing]}, clientConnection: {qps: 5}, cniSocket: /s", "", ""},
		{"featureGates: {AntreaIPAM: true, NodeIPAM: false, AntreaProxy: true, EndpointSlice: true, OnlyHere: true}", "", ""},
		{"tunneltype: vxlan, wireGuard: {prot: 1}, empty: null", "empty tunneltype wireGuard.prot", ""},
		{"wireGuard.port: 1", `"wireGuard.port"`, ""},
		{"nodeIPAM: {enableNodeIPAM: true}", "nodeIPAM.enableNodeIPAM", ""},
		{"featureGates: {Nope: true}", "featureGates.Nope", ""},
		{"featureGates: {EndpointSlice: false}", "", "cannot be turned off"},
		{"featureGates: {AntreaIPAM: 1}", "", "must be true or false"},
		{"featureGates: [AntreaIPAM]", "", "must be a section"},
		{"wireGuard: true", "", "must be a section"},
		{`defaultMTU: "1400"`, "", "must be a whole number"},
		{"defaultMTU: 1400.5", "", "must be a whole number"},
		{"versions: 1", "", "must be a list"},
		{"ovsBridge: [a]", "", "must be text"},
	} {
		unknown, err := agent.Check(parse(g, c.settings))
		g.Expect(strings.Join(unknown, " ")).To(Equal(c.unknown), c.settings)
		g.Expect(err).To(failsWith(c.err), c.settings)
	}
}

func TestCheckAgent(t *testing.T) {
	g := NewWithT(t)
	agent, _ := schemas(g)
	const bridging = "enableBridgingMode: true, trafficEncapMode: noEncap, "
	for settings, want := range map[string]string{
		"":                                 "",
		"trafficEncryptionMode: WireGuard": "",
		"trafficEncapMode: tunnel":         "trafficEncapMode must be one of",
		"trafficEncryptionMode: tls":       "trafficEncryptionMode must be one of",
		"tunnelType: Geneve":               "tunnelType must be one of",
		"defaultMTU: 575":                  "from 576",
		"defaultMTU: 65536":                "from 576",
		"noSNAT: true":                     "noSNAT does not go",
		"antreaProxy: {enable: false}":     "serviceCIDR must be",

		"noSNAT: true, trafficEncapMode: hybrid":                       "noSNAT does not go",
		"noSNAT: true, trafficEncapMode: noEncap":                      "",
		"trafficEncryptionMode: ipsec, trafficEncapMode: noEncap":      "needs trafficEncapMode: encap",
		"antreaProxy: {enable: false}, serviceCIDR: 10.96.0.0/12":      "",
		"antreaProxy: {enable: false}, trafficEncapMode: noEncap":      "needs AntreaProxy",
		"featureGates: {AntreaProxy: false}, trafficEncapMode: hybrid": "needs AntreaProxy",
		bridging + "noSNAT: true, featureGates: {AntreaIPAM: true}":    "",
		bridging + "noSNAT: true, featureGates: {AllAlpha: true}":      "",
		bridging + "noSNAT: true":                                      "enableBridgingMode needs",
		bridging + "featureGates: {AntreaIPAM: true}":                  "enableBridgingMode needs",
	} {
		g.Expect(agent.CheckAgent(agent.Effective(parse(g, settings)))).To(failsWith(want), settings)
	}
}

func TestCheckController(t *testing.T) {
	g := NewWithT(t)
	g.Expect(CheckController(Values{KeyPodCIDRs: `["unused"]`})).To(Succeed())
	for settings, want := range map[string]string{
		`[10.0.0.0/8, "fd00::/48"], nodeCIDRMaskSizeIPv4: 30, nodeCIDRMaskSizeIPv6: 126`: "",

		"[]":                                       "needs a list",
		"10.0.0.0/8":                               "needs a list",
		"[10.0.0.0]":                               "is not a range",
		"[10.0.0.0/16, 10.1.0.0/16]":               "two ranges of one family",
		"[10.0.0.0/8], nodeCIDRMaskSizeIPv4: 15":   "from 16 to 30",
		"[10.0.0.0/8], nodeCIDRMaskSizeIPv4: 31":   "from 16 to 30",
		"[10.0.0.0/25], nodeCIDRMaskSizeIPv4: 24":  "from 25 to 30",
		`["fd00::/48"], nodeCIDRMaskSizeIPv6: 63`:  "from 64 to 126",
		`["fd00::/48"], nodeCIDRMaskSizeIPv6: 127`: "from 64 to 126",
	} {
		g.Expect(CheckController(parse(g, "nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: "+settings+"}").Values())).
			To(failsWith(want), settings)
	}
}

func TestPodMTU(t *testing.T) {
	g := NewWithT(t)
	agent, _ := schemas(g)
	for _, c := range []struct {
		settings string
		link     Link
		want     int
	}{
		{"", Link{}, 1450},
		{"", Link{MTU: 9000, IPv6: true}, 8930},
		{"", Link{MTU: 65536}, 65000},
		{"defaultMTU: 1300, trafficEncryptionMode: ipsec", Link{MTU: 9000}, 1300},
		{"tunnelType: vxlan, trafficEncapMode: hybrid", Link{}, 1450},
		{"tunnelType: gre", Link{}, 1458},
		{"tunnelType: stt", Link{}, 1500},
		{"trafficEncapMode: noEncap", Link{IPv6: true}, 1500},
		{"trafficEncapMode: networkPolicyOnly", Link{MTU: 65536}, 65536},
		{"trafficEncryptionMode: ipsec", Link{}, 1412},
		{"trafficEncryptionMode: wireGuard", Link{}, 1440},
		{"trafficEncryptionMode: wireGuard", Link{IPv6: true}, 1420},
		{"trafficEncapMode: noEncap, multicluster: {enableGateway: true}", Link{}, 1450},
		{"multicluster: {enableGateway: true, trafficEncryptionMode: wireGuard}", Link{}, 1390},
	} {
		g.Expect(agent.Effective(parse(g, c.settings)).PodMTU(c.link)).To(Equal(c.want), "%+v", c)
	}
}

func TestDisruptiveChanges(t *testing.T) {
	g := NewWithT(t)
	agent, controller := schemas(g)
	network := func(settings string) Network {
		return Network{Agent: agent.Effective(parse(g, settings)), Controller: controller.Effective(parse(g, settings))}
	}
	const ipam, wireGuard = "nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: ", "trafficEncryptionMode: wireGuard"
	for _, c := range []struct{ from, to, want string }{
		{"", "trafficEncapMode: Encap, tunnelPort: 6081, defaultMTU: 1450, wireGuard: {port: 1}, versions: [3]", ""},
		{"trafficEncapMode: noEncap", "trafficEncapMode: noEncap, tunnelType: gre", ""},
		{"", "tunnelType: vxlan", "tunnelPort from 6081 to 4789; tunnelType from geneve to vxlan"},
		{"", "trafficEncapMode: hybrid", "trafficEncapMode from encap to hybrid"},
		{"", "defaultMTU: 1400", "the pods' MTU from 1450 to 1400"},
		{"", wireGuard, "the pods' MTU from 1450 to 1440; trafficEncryptionMode from none to wireguard"},
		{wireGuard, wireGuard + ", wireGuard: {port: 1}", "wireGuard.port from 51820 to 1"},
		{"", "ovsBridge: b, hostGateway: g", "hostGateway from antrea-gw0 to g; ovsBridge from br-int to b"},
		{"", "enableBridgingMode: true", "enableBridgingMode from false to true"},
		{"", ipam + "[a]}", "nodeIPAM.enableNodeIPAM from false to true"},
		{ipam + "[a]}", ipam + "[a]}, featureGates: {NodeIPAM: false}", "nodeIPAM.enableNodeIPAM from true to false"},
		{
			wireGuard + ", defaultMTU: 1400", `trafficEncryptionMode: "", defaultMTU: 1400`,
			"trafficEncryptionMode from wireguard to none",
		},
		{wireGuard, wireGuard + `, wireGuard: {port: 0}, tunnelType: "", ovsBridge: ""`, ""},
		{ipam + "[a, b]}", ipam + "[b, a], nodeCIDRMaskSizeIPv4: 24}", ""},
		{
			ipam + "[a]}",
			ipam + "[b], nodeCIDRMaskSizeIPv4: 25}",
			"nodeIPAM.clusterCIDRs from a to b; nodeIPAM.nodeCIDRMaskSizeIPv4 from 24 to 25",
		},
	} {
		g.Expect(strings.Join(DisruptiveChanges(network(c.from), network(c.to), Link{}), "; ")).To(Equal(c.want), c.to)
	}
}

func TestCanonicalCNI(t *testing.T) {
	g := NewWithT(t)
	g.Expect(CanonicalCNI(`{ "plugins": [{"type": "antrea"}], "name": "a" }`)).
		To(Equal(`{"name":"a","plugins":[{"type":"antrea"}]}`))
	for _, text := range []string{"", "[]", "null", `{"plugins": 1}`, `{"plugins": [{"type": "portmap"}]}`} {
		g.Expect(CanonicalCNI(text)).Error().To(HaveOccurred(), text)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\na: 2": "already set",
		"- a":        "KEY: VALUE",
		"words":      "KEY: VALUE",
		"a: [":       "line 1",
	} {
		NewWithT(t).Expect(Parse(text)).Error().To(failsWith(want), text)
	}
}

func TestWithKeepsCommentsUntilAValueChanges(t *testing.T) {
	g := NewWithT(t)
	const text = "a: 1 # why\nb:\n"
	f, err := Parse(text)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.With("a", int64(1)).Text()).To(Equal(text))
	g.Expect(f.With("b.c", true).Text()).To(Equal("a: 1\nb:\n  c: true\n"))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		ownAgent, ownController, "", "# only", "a: 1\na: 2", "memberlist: 3", "a: &x {b: 1}\nc: *x", `"": {"": 1}`,
		"a.b: 1e99", "1: 2", "a: [[], {}]",
	} {
		f.Add(seed)
	}
	agent, _ := schemas(NewWithT(f))
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		file, err := Parse(text)
		if err != nil {
			g.Expect(err.Error()).NotTo(ContainSubstring("\n"))
			return
		}
		before := file.Values()
		unknown, _ := agent.Check(file)
		for _, path := range unknown {
			g.Expect(file.leaves()).To(HaveKey(path))
		}
		for _, level := range []Gossip{GossipAccepts, GossipSends, GossipRequires} {
			g.Expect(file.AtGossip(level).Values().Gossip()).To(Equal(level))
		}
		g.Expect(file.Values()).To(Equal(before), "the file was changed in place")
	})
}
