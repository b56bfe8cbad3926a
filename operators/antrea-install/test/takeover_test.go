package test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

// tagged is the stand-in as it would be on a release page.
var tagged = replace(standIn, ":latest", ":v2.7.0")

// Guards against U#43.
func TestTakeoverIsCheckedAgainstTheConfigThatAgentsMount(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.kubectlApply(replace(tagged,
			"{name: antrea-config, namespace", "{name: antrea-config-h4sh, namespace",
			"configMap: {name: antrea-config}", "configMap: {name: antrea-config-h4sh}",
			"tunnelType: geneve", "tunnelType: vxlan"))
		refused := And(available(), degraded("DisruptiveChange", "tunnelType from vxlan to geneve"))
		env.ExpectTakeoverRefused(refused, env.Release("2.7.0", standIn))
		env.Change(agentConfig("tunnelType: vxlan"))
	})
}

func TestTakeoverRestartsNoAgent(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.kubectlApply(tagged)
		pods := env.AgentUIDs()
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		g.Expect(env.AgentUIDs()).To(ConsistOf(pods))
	})
}

func TestTakeoverOfAnUnknownVersionNeedsAnOverride(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.kubectlApply(standIn)
		env.Create(env.Release("2.7.0", standIn))
		env.Await(available(), degraded("VersionJump", "cannot be told from its images"))
		env.Change("overrides: [VersionJump]")
	})
}

func TestTakeoverKeepsAddedContainers(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		const containers = "      containers:\n        - {name: antrea-agent,"
		custom := replace(older, containers,
			"      initContainers: [{name: tune, image: tools.invalid/sh:stable}]\n"+
				"      containers:\n        - {name: logs, image: tools.invalid/logs:v3.1.0}\n        - {name: antrea-agent,")
		env.kubectlApply(replace(custom, ":latest", ":v2.6.0"))
		pods := env.AgentUIDs()
		env.ExpectTakeoverRefused(degraded("DroppedSettings", "containers[logs] removed", "initContainers[tune] removed"),
			env.Release("2.6.0", older))
		env.Edit(env.Store("2.7.0", custom))
		env.Await(degraded("ReusedManifest", "already run as Antrea 2.6.0"))
		env.Change(env.Store("2.6.0", custom))
		g.Expect(env.AgentUIDs()).To(ConsistOf(pods))
	})
}

func TestTakeoverFromAnUnreadableHelmReleaseWaitsForConfirmation(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		const confirm = "-n kube-system annotate daemonset antrea-agent meta.helm.sh/release-name-"
		env.helmInstall("default", tagged)
		env.AwaitAgents()
		env.ExpectTakeoverRefused(degraded("HelmReleaseExists", "-n default delete secret", confirm),
			env.Release("2.7.0", standIn))
		env.Patch(must(env.Agents()), "metadata: {annotations: {meta.helm.sh/release-name: null}}")
		env.Await(ready())
	})
}

func TestAntreaInAnotherNamespaceIsLeftAlone(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.createNamespace("antrea-system")
		env.helmInstall("antrea-system", replace(tagged, "kube-system", "antrea-system"))
		env.ExpectTakeoverRefused(degraded("AntreaInOtherNamespace", "DaemonSet antrea-system/antrea-agent"),
			env.Release("2.7.0", standIn))
	})
}

func TestHelmRecordIsPolledUntilItIsGone(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.helmInstall(system, tagged)
		record := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("sh.helm.release.v1.antrea.v1")}
		record.Labels = map[string]string{"owner": "helm", "name": "antrea"}
		g.Expect(env.Client.Create(env.Ctx, record)).To(Succeed())
		env.AwaitAgents()
		refused := degraded("HelmReleaseExists", "delete configmap -l owner=helm,name=antrea")
		env.ExpectTakeoverRefused(refused, env.Release("2.7.0", standIn))

		inprocess.Advance(time.Second)
		env.Delete(record)
		g.Eventually(env.Conditions).WithTimeout(10 * time.Second).Should(ready())
	})
}

func TestStateOfADeletedInstallIsNotTrusted(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Delete(antreatest.Install())
		g.Expect(env.Has(antreatest.State())).To(BeTrue())
		mounted := must(env.Agents()).Spec.Template.Spec.Volumes[0].ConfigMap.Name
		config := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem(mounted)}
		env.Patch(config, "data: {antrea-agent.conf: 'tunnelType: vxlan'}")
		refused := degraded("DisruptiveChange", "tunnelType from vxlan to geneve")
		env.ExpectTakeoverRefused(refused, env.Release("2.7.0", standIn))
	})
}

func TestFluxReleaseIsReportedAfterATakeover(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Patch(must(env.Agents()), `metadata: {labels: {helm.toolkit.fluxcd.io/name: antrea},
			annotations: {meta.helm.sh/release-name: antrea, meta.helm.sh/release-namespace: kube-system}}`)
		env.Await(available(), degraded("HelmReleaseExists", "suspend and delete the HelmRelease"))
	})
}
