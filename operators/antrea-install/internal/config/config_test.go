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
#  OnlyHere: false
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

var newest = Version{2, 7, 0}

func schemas(g Gomega) (agent, controller Schema) {
	agent, controller, err := Schemas(newest, ownAgent, ownController)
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
		{"nodeIPAM: {enableNodeIPAM: true}", "nodeIPAM", ""},
		{"featureGates: {Nope: true}", "featureGates.Nope", ""},
		{"featureGates: {EndpointSlice: false}", "", "cannot be turned off"},
		{"featureGates: {AntreaIPAM: 1}", "", "must be true or false"},
		{"featureGates: [AntreaIPAM]", "", "must be a section"},
		{"wireGuard: true", "", "must be a section"},
		{`defaultMTU: "1400"`, "", "must be a whole number"},
		{"defaultMTU: 1400.5", "", "must be a whole number"},
		{"versions: 1", "", "must be a list"},
		{"ovsBridge: [a]", "", "ovsBridge must be text, not a list"},
		{"transportInterfaceCIDRs: 10.0.0.0/8", "", `transportInterfaceCIDRs must be a list, not the text "10.0.0.0/8"`},
		{"antreaProxy: {skipServices: [a, {b: c}]}", "", "antreaProxy.skipServices[1] must be text, not a section"},
		{"secondaryNetwork: {ovsBridges: [br]}", "", "secondaryNetwork.ovsBridges[0] must be a section"},
		{"tunnelPort: 2147483648", "", "tunnelPort must be a whole number of at most 32 bits"},
		{"clientConnection: {qps: 0.5, contentType: a}", "clientConnection.contentType", ""},
	} {
		unknown, err := agent.Check(parse(g, c.settings))
		g.Expect(strings.Join(unknown, " ")).To(Equal(c.unknown), c.settings)
		g.Expect(err).To(failsWith(c.err), c.settings)
	}
}

const multicluster = "featureGates: {Multicluster: true}, multicluster: "

func TestPodMTUUnderTheGatewaysFormerName(t *testing.T) {
	g := NewWithT(t)
	file := parse(g, multicluster+"{enable: true}, trafficEncapMode: noEncap")
	for version, want := range map[Version]int{{1, 15, 2}: 1450, {2, 0, 0}: 1500} {
		agent, _, err := Schemas(version, ownAgent, ownController)
		g.Expect(agent.Effective(file).PodMTU(Link{}), err).To(Equal(want), "%v", version)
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
		{"trafficEncapMode: noEncap, multicluster: {enableGateway: true}", Link{}, 1500},
		{multicluster + "{enableGateway: true}, trafficEncapMode: noEncap", Link{}, 1450},
		{multicluster + "{enableGateway: true, trafficEncryptionMode: wireGuard}", Link{}, 1390},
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
		{"", "clusterPort: 7946", "clusterPort from 10351 to 7946"},
		{"clusterPort: 0", "clusterPort: 10351", ""},
		{"", "clusterPort: 7946, featureGates: {Egress: false, ServiceExternalIP: false}", ""},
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
		if _, err := agent.Check(file); err != nil {
			g.Expect(err.Error()).To(Or(ContainSubstring(" must be "), ContainSubstring("cannot be turned off")))
		} else {
			g.Expect(func() { _ = agent.CheckStart(file, Environment{}) }).NotTo(Panic())
		}
		for _, level := range []Gossip{GossipAccepts, GossipSends, GossipRequires} {
			g.Expect(file.AtGossip(level).Values().Gossip()).To(Equal(level))
		}
		g.Expect(file.Values()).To(Equal(before), "the file was changed in place")
	})
}
