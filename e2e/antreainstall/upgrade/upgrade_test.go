//go:build upgrade

// Package upgrade_test has the released antrea-install set up Antrea, and the working tree's take it over.
package upgrade_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

const nodes = 3

// environment is a cluster with the released operator.
type environment struct {
	*WithT
	*lab.Operator
	ctx context.Context
}

func TestUpgrade(t *testing.T) {
	g, l := NewWithT(t), lab.ForUpgradeTest(t)
	released, err := l.Build(t.Context(), antreainstall.Name)
	g.Expect(err).NotTo(HaveOccurred())
	cluster, err := antreainstall.StartCluster(t.Context(), l, "antrea", nodes)
	g.Expect(err).NotTo(HaveOccurred())
	watcher, err := client.NewWithWatch(cluster.Config, client.Options{Scheme: cluster.Scheme()})
	g.Expect(err).NotTo(HaveOccurred())
	content, err := os.ReadFile(l.ReleasedPath("operators", antreainstall.Name, "examples", "stand-in-release.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	standIn := string(content)
	encrypted := strings.Replace(standIn, "trafficEncryptionMode: none", "trafficEncryptionMode: wireGuard", 1)

	run := func(name string, test func(*testing.T, environment)) {
		t.Run(name, func(t *testing.T) {
			env := environment{WithT: NewWithT(t), ctx: t.Context()}
			env.SetDefaultEventuallyTimeout(2 * time.Minute)
			env.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
			env.Operator, err = antreainstall.Install(env.ctx, cluster, released)
			env.Expect(err).NotTo(HaveOccurred())
			env.reset()
			env.Expect(env.Start(env.ctx)).To(Succeed())
			defer func() { env.Expect(env.Kill()).To(Succeed()) }()
			test(t, env)
			env.Expect(env.Denied()).To(BeEmpty())
		})
	}

	run("the MTU of 1450 stays", func(_ *testing.T, env environment) {
		env.install(standIn, `antreaAgentConfig: "packetInRate: 1"`)
		before := env.upgrade("AsExpected")
		env.Expect(before.files["antrea-agent.conf"]).To(ContainSubstring("defaultMTU: 1450"))

		env.edit(`antreaControllerConfig: "enablePrometheusMetrics: false"`)
		env.await("AsExpected")
		env.Expect(env.snapshot().agents).To(Equal(before.agents), "the first overlay has restarted agents")
		env.edit(`antreaAgentConfig: "packetInRate: 2"`)
		env.await("AsExpected")
		env.Expect(env.snapshot().files["antrea-agent.conf"]).To(And(
			ContainSubstring("defaultMTU: 1450"),
			ContainSubstring("packetInRate: 2")))
	})

	run("an MTU that the link cannot carry stays and is reported", func(_ *testing.T, env environment) {
		env.install(standIn, `linkMTU: 1460, antreaAgentConfig: "packetInRate: 1"`)
		env.upgrade("MTUTooLarge")
	})

	run("keys that the overlay would change are listed and wait", func(_ *testing.T, env environment) {
		env.install(encrypted, `antreaAgentConfig: "{defaultMTU: 1400, packetInRate: 1}"`)
		before := env.upgrade("OverlayChangesConfig", "trafficEncryptionMode from none to wireGuard")

		env.edit(`antreaAgentConfig: "{defaultMTU: 1400, packetInRate: 2}", overrides: [DisruptiveChange]`)
		env.await("OverlayChangesConfig", "trafficEncryptionMode")
		env.edit(
			`antreaAgentConfig: "{defaultMTU: 1400, packetInRate: 1, trafficEncryptionMode: wireGuard}", overrides: null`)
		env.await("DisruptiveChange", "trafficEncryptionMode from none to wireguard")
		env.Expect(env.snapshot()).To(Equal(before))

		env.edit(`antreaAgentConfig: "{defaultMTU: 1400, packetInRate: 1, trafficEncryptionMode: none}"`)
		env.await("AsExpected")
		env.Expect(env.snapshot().agents).To(Equal(before.agents))

		// The released operator gave these very keys the digest that the agents still carry.
		env.edit(`antreaAgentConfig: "{defaultMTU: 1400, packetInRate: 1}", overrides: [DisruptiveChange]`)
		env.await("AsExpected")
		env.Expect(env.snapshot().agents).NotTo(ContainElement(BeElementOf(before.agents)))
	})

	// halfDone upgrades the operator when a change has replaced one agent. The change must restart each that often.
	halfDone := func(t *testing.T, env environment, change func(), restarts int) {
		steps := &antreatest.Env{
			Gomega: env.WithT, Helper: t.Helper, Ctx: env.ctx, Client: watcher, Nodes: nodes, OnPodStart: cluster.OnPodStart,
		}
		monitor := steps.Monitor()
		release := steps.HoldNewAgents()
		defer cluster.OnPodStart(nil)
		change()
		steps.AwaitHeldAgents(1)
		env.upgrade("Deploying")

		release()
		env.await("AsExpected")
		steps.AwaitAgents()
		env.Expect(monitor.Report(0)).To(And(
			HaveField("MostUnavailable", 1),
			HaveField("Deleted", ConsistOf(slices.Repeat([]string{"node-1", "node-2", "node-3"}, restarts)))))
	}

	run("a half-done rollout goes on, and replaces no agent twice", func(t *testing.T, env environment) {
		env.install(standIn, `antreaAgentConfig: "packetInRate: 1"`)
		halfDone(t, env, func() { env.edit(`antreaAgentConfig: "packetInRate: 2"`) }, 1)
	})

	run("an upgrade that is in its first gossip step takes the other two", func(t *testing.T, env environment) {
		env.apply("2.6.0", regexp.MustCompile(` +memberlist: .*\n`).ReplaceAllString(standIn, ""), "")
		env.await("AsExpected")
		halfDone(t, env, func() { env.apply("2.7.0", standIn, "") }, 3)
	})

	run("an install outlives its AntreaInstall and the upgrade", func(_ *testing.T, env environment) {
		env.install(standIn, `antreaAgentConfig: "packetInRate: 1"`)
		before := env.snapshot()
		env.Expect(env.Cluster.Delete(env.ctx, antreatest.Install())).To(Succeed())
		env.Expect(env.UpgradeToCheckout(env.ctx)).To(Succeed())
		env.Expect(env.Start(env.ctx)).To(Succeed())
		env.install(standIn, `antreaAgentConfig: "packetInRate: 1"`)
		env.Expect(env.snapshot().agents).To(Equal(before.agents))
	})

	run("what Helm has left stays, and its release is reported", func(t *testing.T, env environment) {
		tagged := strings.ReplaceAll(standIn, ":latest", ":v2.7.0")
		custom := strings.Replace(tagged, "agent-ubuntu:v2.7.0}", "agent-ubuntu:v2.7.0, args: [--v=2]}", 1)
		env.Expect(antreainstall.HelmInstall(env.ctx, env.Cluster, t.TempDir(), antreainstall.System, custom)).To(Succeed())
		env.install(standIn, "")
		before := env.upgrade("HelmReleaseExists", "delete secret -l owner=helm,name=antrea")
		_, err := env.Cluster.Kubectl(env.ctx, "", "-n", antreainstall.System, "delete", "secret", "-l",
			"owner=helm,name=antrea")
		env.Expect(err).NotTo(HaveOccurred())
		env.await("AsExpected")
		env.Expect(env.snapshot()).To(Equal(before))
	})
}

func (env environment) reset() {
	env.Expect(client.IgnoreNotFound(env.Cluster.Delete(env.ctx, antreatest.Install()))).To(Succeed())
	for _, kind := range []client.Object{&appsv1.DaemonSet{}, &appsv1.Deployment{}, &corev1.ConfigMap{}} {
		err := env.Cluster.DeleteAllOf(env.ctx, kind, client.InNamespace(antreainstall.System),
			client.HasLabels{"microoperators.io/operator"})
		env.Expect(err).To(Succeed())
	}
	for _, component := range []string{antreainstall.Agent, antreainstall.Controller} {
		env.Eventually(antreainstall.Pods).WithArguments(env.ctx, env.Cluster, component).Should(BeEmpty())
	}
}

func (env environment) install(manifest, fields string) {
	env.apply("2.7.0", manifest, fields)
	env.await("AsExpected")
}

func (env environment) apply(version, manifest, fields string) {
	env.Expect(lab.Apply(env.ctx, env.Cluster, fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: antrea-operator, name: v%[1]s}, data: {antrea.yml: %[2]q}}
---
{apiVersion: operator.antrea.vmware.com/v1, kind: AntreaInstall,
 metadata: {namespace: antrea-operator, name: antrea-install},
 spec: {release: {version: %[1]s, configMap: {name: v%[1]s}}, %[3]s}}`, version, manifest, fields))).To(Succeed())
}

func (env environment) edit(fields string) {
	env.Expect(env.Cluster.Patch(env.ctx, antreatest.Install(), lab.MergePatch("spec: {"+fields+"}"))).To(Succeed())
}

// await waits for a reason of Ready, and parts of its message.
func (env environment) await(reason string, parts ...string) {
	env.Eventually(func(g Gomega) {
		object := antreatest.Install()
		g.Expect(env.Cluster.Get(env.ctx, antreainstall.Key, object)).To(Succeed())
		var ready v1.Condition
		g.Expect(object.Status.Conditions).To(ContainElement(HaveField("Type", "Ready"), &ready))
		g.Expect(ready).To(And(HaveField("ObservedGeneration", object.Generation), HaveField("Reason", reason)),
			ready.Message)
		for _, part := range parts {
			g.Expect(ready.Message).To(ContainSubstring(part))
		}
	}).Should(Succeed())
}

// snapshot is what an upgrade must leave alone.
type snapshot struct {
	agents, controller []types.UID
	files              map[string]string
	template           corev1.PodTemplateSpec
}

func (env environment) snapshot() snapshot {
	uids := func(component string) (uids []types.UID) {
		pods, err := antreainstall.Pods(env.ctx, env.Cluster, component)
		env.Expect(pods, err).NotTo(BeEmpty())
		for _, pod := range pods {
			uids = append(uids, pod.UID)
		}
		return uids
	}
	files, err := antreainstall.Files(env.ctx, env.Cluster)
	env.Expect(err).NotTo(HaveOccurred())
	return snapshot{
		agents:     uids(antreainstall.Agent),
		controller: uids(antreainstall.Controller),
		files:      files,
		template:   env.agents().Spec.Template,
	}
}

func (env environment) agents() *appsv1.DaemonSet {
	agents := &appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(antreainstall.Agent)}
	env.Expect(env.Cluster.Get(env.ctx, client.ObjectKeyFromObject(agents), agents)).To(Succeed())
	return agents
}

// upgrade replaces the operator, and returns the snapshot that has stayed. The new operator may write to one of
// Antrea's objects, once: it takes the replacement of agents over from their DaemonSet.
func (env environment) upgrade(reason string, message ...string) snapshot {
	before := env.snapshot()
	env.Expect(env.Kill()).To(Succeed())
	env.Expect(env.UpgradeToCheckout(env.ctx)).To(Succeed())
	earlier, err := env.Writes()
	env.Expect(err).NotTo(HaveOccurred())
	reconciles := func() ([]lab.Request, error) {
		return env.Requests(func(r lab.Request) bool { return r.Verb == "get" && r.ObjectRef.Resource == "antreainstalls" })
	}
	earlierReconciles, err := reconciles()
	env.Expect(err).NotTo(HaveOccurred())

	env.Expect(env.Start(env.ctx, "--sync-period=200ms")).To(Succeed())
	env.Eventually(reconciles).Should(
		WithTransform(func(all []lab.Request) int { return len(all) }, BeNumerically(">", len(earlierReconciles)+3)))
	env.await(reason, message...)
	writes, err := env.Writes()
	env.Expect(err).NotTo(HaveOccurred())
	var toAntrea []string
	for _, write := range writes[len(earlier):] {
		if write.ObjectRef.Namespace != antreainstall.Key.Namespace {
			toAntrea = append(toAntrea, write.String())
		}
	}
	env.Expect(toAntrea).To(ConsistOf("patch daemonsets kube-system/antrea-agent: 200"))
	env.Expect(env.agents().Spec.UpdateStrategy.Type).To(Equal(appsv1.OnDeleteDaemonSetStrategyType))
	env.Expect(env.snapshot()).To(Equal(before))
	return before
}
