package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func TestConfigIsLaidOverTheReleaseAndJudgedByItsEffect(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		manifest := replace(standIn,
			"trafficEncryptionMode: none", "trafficEncryptionMode: wireGuard",
			"tunnelType: geneve", "tunnelType: vxlan",
			"enablePrometheusMetrics: true", "enablePrometheusMetrics: false")
		env := installed(t, g, "2.7.0", manifest)
		env.Change(agentConfig("packetInRate: 1"), `antreaControllerConfig: "nodeIPAM: {nodeCIDRMaskSizeIPv4: 25}"`)
		g.Expect(env.File("antrea-agent.conf")).To(And(
			ContainSubstring("packetInRate: 1\n"),
			ContainSubstring("trafficEncryptionMode: wireGuard"),
			ContainSubstring("tunnelType: vxlan")))
		g.Expect(env.File("antrea-controller.conf")).To(And(
			ContainSubstring("nodeCIDRMaskSizeIPv4: 25"),
			ContainSubstring("nodeCIDRMaskSizeIPv6: 64"),
			ContainSubstring("enablePrometheusMetrics: false")))
		g.Expect(env.Change(agentConfig("{packetInRate: 1, featureGates: {Egress: null}}")).Starts).To(BeEmpty())
		g.Expect(env.File("antrea-agent.conf")).NotTo(ContainSubstring("Egress"), "Antrea reads a null gate as false")
		env.ExpectRefusal(agentConfig(`trafficEncryptionMode: ""`), "DisruptiveChange",
			"trafficEncryptionMode from wireguard to none")
		env.ExpectRefusal(agentConfig("kubeAPIServerOverride: !secret"), "InvalidOperatorConfig", "antreaAgentConfig",
			"quote")
		env.ExpectRefusal(agentConfig(`tunnelType: ""`), "DisruptiveChange", "tunnelType from vxlan to geneve")
	})
}

func TestFixedMTUStaysAndMustFitTheLink(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "linkMTU: 1460", agentConfig("packetInRate: 1"))
		g.Expect(env.File("antrea-agent.conf")).To(ContainSubstring("defaultMTU: 0\n"))
		g.Expect(env.Await(ready()).PodMTU).To(BeEquivalentTo(1410))
		env.ExpectRefusal(agentConfig("defaultMTU: 1450")+", overrides: [DisruptiveChange]", "MTUTooLarge", "at most 1410")

		env.Change(agentConfig("defaultMTU: 1400"), "overrides: [DisruptiveChange]")
		g.Expect(env.Change("antreaAgentConfig: null").Starts).To(BeEmpty())
		g.Expect(env.File("antrea-agent.conf")).To(ContainSubstring("defaultMTU: 1400\n"))
		env.ExpectRefusal("linkMTU: 1440", "MTUTooLarge", "at most 1390")

		// The render command gives the same file.
		running := must(env.Read(&corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-config")}))
		running.GetObjectKind().SetGroupVersionKind(release.ConfigMap)
		input := string(must(yaml.Marshal(running)))
		printed := must(lab.Decode(must(render(input, "-f", "-", "-f", antreainstall.Example("install.yaml")))))
		g.Expect(printed).To(ContainElement(HaveField("Object",
			HaveKeyWithValue("data", HaveKeyWithValue("antrea-agent.conf", env.File("antrea-agent.conf"))))))
	})
}

func TestNewPodMTUIsReportedOnlyOnceItIsOnEveryNode(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Edit(agentConfig("defaultMTU: 1400", antreainstall.Poison), "overrides: [DisruptiveChange]")
		g.Expect(env.Await(degraded("CrashLoopBackOff")).PodMTU).To(BeEquivalentTo(1450))
		env.Edit(agentConfig("defaultMTU: 1400"))
		g.Expect(env.Await(ready()).PodMTU).To(BeEquivalentTo(1400))
	})
}
