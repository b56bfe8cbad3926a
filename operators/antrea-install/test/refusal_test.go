package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

// Guards against antrea#4626.
func TestBadConfigIsRefused(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.ExpectRefusal(agentConfig("tunnelTyp: vxlan"), "UnknownKeys", "tunnelTyp in antreaAgentConfig")
		env.ExpectRefusal(agentConfig("featureGates: {Teleport: true}"), "UnknownKeys", "featureGates.Teleport")
		env.ExpectRefusal(agentConfig("noSNAT: true"), "InvalidOperatorConfig", "noSNAT does not go with")
		env.ExpectRefusal(agentConfig("defaultMTU: 0", "a: [b"), "InvalidOperatorConfig", "antreaAgentConfig", "line 2")
		env.ExpectRefusal(agentConfig("trafficEncryptionMode: ipsec"), "InvalidOperatorConfig", "antrea-ipsec.yml")
		env.ExpectRefusal("antreaCNIConfig: '{'", "InvalidOperatorConfig", "antreaCNIConfig")
		env.ExpectRefusal("antreaPlatform: nomad", "InvalidAntreaInstallCR", "antreaPlatform")
		env.ExpectRefusal("antreaPlatform: openshift", "NoClusterConfig")
		env.ExpectRefusal("antreaImage: antrea/antrea-ubuntu:v1.14.1", "InvalidAntreaInstallCR", "remove antreaImage")
		env.ExpectRefusal("images: {agent: a/b:v2.6.0}", "InvalidAntreaInstallCR", "is not of Antrea 2.7.0")
		env.ExpectRefusal(agentConfig("typo: {}"), "UnknownKeys", "typo")
		env.ExpectRefusal("release: null", "ReleaseNeeded")
		g.Expect(env.Change(agentConfig("future: 1"), "overrides: [UnknownKeys]").Phases()).
			To(Equal([]string{"agent v2.7.0"}))
	})
}

// Guards against antrea#858, antrea#5868.
func TestDisruptiveChangeAndVersionJumpAreRefused(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.2.0", older)
		env.ExpectRefusal(agentConfig("tunnelType: vxlan"), "DisruptiveChange", "tunnelType from geneve to vxlan")
		next := replace(older, "tunnelType: geneve", "tunnelType: gre", "verbs: [get]", "verbs: [get, list]")
		env.ExpectRefusal(env.Release("2.3.0", next), "DisruptiveChange", "tunnelType from geneve to gre")
		env.ExpectRefusal(agentConfig("trafficEncryptionMode: wireGuard"), "DisruptiveChange",
			"the pods' MTU from 1450 to 1440")
		env.ExpectRefusal(env.Release("2.7.0", standIn), "VersionJump", "more than 4 minors after the running 2.2.0")

		env.Edit(agentConfig("trafficEncryptionMode: wireGuard"), "overrides: [DisruptiveChange]")
		g.Expect(env.Await(ready()).PodMTU).To(BeEquivalentTo(1440))
		g.Eventually(env.events).Should(ContainElement(And(
			HaveField("Type", "Warning"),
			HaveField("Reason", "Overridden"),
			HaveField("Note", ContainSubstring("MTU from 1450 to 1440")))))
	})
}

func TestIPsecWithTheManifestKeyIsRefused(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		const stock = "---\n{apiVersion: v1, kind: Secret, " +
			"metadata: {name: antrea-ipsec, namespace: kube-system}, stringData: {psk: changeme}}\n"
		const container = "        - {name: antrea-agent, image: stand-in.invalid/agent-ubuntu:latest}\n"
		env := installed(t, g, "2.7.0", standIn)
		ipsec := env.Release("2.7.0",
			replace(standIn, container, container+replace(container, "name: antrea-agent", "name: antrea-ipsec"))+stock) +
			", overrides: [DisruptiveChange], " + agentConfig("trafficEncryptionMode: ipsec")
		env.ExpectRefusal(ipsec, "PreSharedKeyNeeded")
		key := &corev1.Secret{ObjectMeta: antreatest.InSystem("antrea-ipsec")}
		key.Data = map[string][]byte{"psk": []byte("changeme")}
		g.Expect(env.Client.Create(env.Ctx, key)).To(Succeed())
		env.ExpectRefusal(ipsec, "PreSharedKeyNeeded")

		key.Data["psk"] = []byte("ours")
		g.Expect(env.Client.Update(env.Ctx, key)).To(Succeed())
		env.Change(ipsec)
		g.Expect(env.Read(&corev1.Secret{ObjectMeta: antreatest.InSystem("antrea-ipsec")})).
			To(HaveField("ResourceVersion", key.ResourceVersion))
	})
}

func TestManifestThatRanAsAnotherVersionIsRefused(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		const ranAs = "already run as Antrea 2.6.0"
		env := newEnvironment(t, g, options{})
		env.Create(env.Store("2.6.0", older))
		env.Await(ready())
		env.ExpectRefusal("release: {version: 2.7.0}", "ReusedManifest", ranAs)
		savedAgain := replace("# Our copy.\n"+older, "\n", "\r\n", "image: stand-in.invalid/", "image: mirror.invalid/")
		env.ExpectRefusal(env.Store("2.6.1", savedAgain), "ReusedManifest", ranAs)
		edited := replace(older, "packetInRate: 5000", "packetInRate: 1", "hostNetwork: true",
			"hostNetwork: true\n      hostPID: true")
		env.ExpectRefusal(env.Release("2.7.0", edited), "ReusedManifest", ranAs)
		env.Change(env.Store("2.6.1", edited))
		env.ExpectRefusal(env.Store("2.6.2", older), "ReusedManifest", ranAs)

		// The workloads remember that without the AntreaInstall.
		env.Delete(antreatest.Install())
		env.Create(env.Store("2.6.2", edited))
		env.Await(available(), degraded("ReusedManifest", "already run as Antrea 2.6.1"))
		g.Expect(env.Change("overrides: [ReusedManifest]").Phases()).To(Equal([]string{"controller v2.6.2", "agent v2.6.2"}))
	})
}
