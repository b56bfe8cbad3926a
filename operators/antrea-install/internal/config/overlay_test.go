package config

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

const encrypted = `
featureGates: {Egress: false}
trafficEncryptionMode: ipsec
tunnelType: gre
transportInterface: bond1
antreaProxy: {enable: true, proxyAll: true, skipServices: [a, b]}
flowExporter: {enable: true, flowCollectorAddr: "own:1"}
`

func TestOverlayChangesOnlyTheKeysItSets(t *testing.T) {
	g := NewWithT(t)
	agent, _, err := Schemas(newest, encrypted, ownController)
	g.Expect(err).NotTo(HaveOccurred())
	for text, want := range map[string]string{
		"":                                 "[]",
		"# only a comment":                 "[]",
		"{}":                               "[]",
		"featureGates:\nantreaProxy: {}":   "[]",
		"trafficEncryptionMode:":           "[]",
		"trafficEncryptionMode: IPsec":     "[]",
		"packetInRate: 1":                  "[packetInRate from 5000 to 1]",
		"{packetInRate: 1}":                "[packetInRate from 5000 to 1]",
		"  packetInRate: 1":                "[packetInRate from 5000 to 1]",
		"packetInRate: 1\n---\n":           "[packetInRate from 5000 to 1]",
		"featureGates: {Multicast: true}":  "[featureGates.Multicast from unset to true]",
		"featureGates: {Multicast: null}":  "[]",
		"featureGates: {Egress: null}":     "[]",
		"antreaProxy: {proxyAll: false}":   "[antreaProxy.proxyAll from true to unset]",
		"antreaProxy: {enable: false}":     "[antreaProxy.enable from true to false]",
		"antreaProxy: {skipServices: [c]}": `[antreaProxy.skipServices from ["a","b"] to ["c"]]`,
		"antreaProxy: {skipServices: []}":  `[antreaProxy.skipServices from ["a","b"] to unset]`,
		`transportInterface: ""`:           "[transportInterface from bond1 to unset]",
		`trafficEncryptionMode: ""`:        "[trafficEncryptionMode from ipsec to none]",
		`flowCollectorAddr: "old:2"`:       "[flowExporter.flowCollectorAddr from own:1 to old:2]",
	} {
		given, err := Parse(text)
		g.Expect(err).NotTo(HaveOccurred(), text)
		// Antrea reads the text.
		written, err := Parse(agent.Overlay(given).Text())
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(fmt.Sprint(Differences(agent.Effective(agent.own), agent.Effective(written)))).To(Equal(want), text)
	}
}

func TestANullGateIsOffToAntreaAndIsNeverWritten(t *testing.T) {
	g := NewWithT(t)
	_, controller, err := Schemas(newest, encrypted, ownController)
	g.Expect(err).NotTo(HaveOccurred())
	given := parse(g, "featureGates: {NodeIPAM: null, Egress: true}")
	g.Expect(controller.Effective(given)).To(HaveKeyWithValue("featureGates.NodeIPAM", "false"))
	g.Expect(controller.Overlay(given).Text()).To(And(
		ContainSubstring("Egress: true"),
		Not(ContainSubstring("NodeIPAM: null"))))
}

func TestAKeyThatIsLeftOutHasTheDefaultInAntreasCode(t *testing.T) {
	g := NewWithT(t)
	agent, _, err := Schemas(newest, encrypted, ownController)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(agent.Effective(parse(g, "packetInRate: 1"))).To(And(
		HaveKeyWithValue(KeyEncryption, "none"), HaveKeyWithValue(KeyTunnelType, "geneve"), Not(HaveKey(
			"transportInterface"))))

	ipsecSwitch := parse(g, "enableIPSecTunnel: true")
	agent, _ = bareSchemas(g, Version{1, 14, 1})
	g.Expect(agent.Effective(ipsecSwitch)).To(And(
		HaveKeyWithValue(KeyEncryption, "ipsec"), HaveKeyWithValue("packetInRate", "500")))
	agent, _ = bareSchemas(g, Version{2, 4, 0})
	g.Expect(agent.Effective(ipsecSwitch)).To(And(
		HaveKeyWithValue(KeyEncryption, "none"), HaveKeyWithValue("packetInRate", "5000")))
}
