package suite_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// helmInstall removes what it made after the spec, whoever has taken it over.
func (env *environment) helmInstall(manifest string) {
	GinkgoHelper()
	Expect(antreainstall.HelmInstall(ctx, env.cluster, GinkgoT().TempDir(), system, manifest)).To(Succeed())
	DeferCleanup(func() {
		Expect(client.IgnoreNotFound(env.cluster.Delete(ctx, antreatest.Install()))).To(Succeed())
		Expect(lab.Delete(ctx, env.cluster, manifest)).To(Succeed())
		env.kubectl("delete secrets -l owner=helm,name=antrea -n " + system)
	})
}

var _ = Describe("A takeover", func() {
	const removeRecord = "-n kube-system delete secret -l owner=helm,name=antrea"
	var env *environment
	var tagged string
	BeforeEach(func() {
		env, tagged = sharedEnvironment(), replace(standIn, ":latest", ":v2.7.0")
	})

	It("lists each key and pod setting of kubectl's that it would drop, and drops them only when told to", func() {
		Must(env.cluster.Kubectl(ctx, replace(tagged, "antreaProxy: {enable: true}", "antreaProxy: {enable: false}",
			"enablePrometheusMetrics: true", "enablePrometheusMetrics: false"), "apply", "-f", "-"))
		env.kubectl("-n kube-system set env daemonset/antrea-agent HTTPS_PROXY=http://user:password@proxy.invalid")
		env.kubectl("-n kube-system set resources deployment/antrea-controller --limits memory=1Gi")
		env.kubectl("-n kube-system rollout restart daemonset/antrea-agent")
		env.Patch(&appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(agent)},
			"spec: {template: {metadata: {annotations: {injected: a}}}}", client.FieldOwner("a-controller"))
		env.AwaitAgents()

		env.ExpectTakeoverRefused(degraded("DroppedSettings",
			"antreaProxy.enable from false to true", "enablePrometheusMetrics from false to true",
			"containers[antrea-agent].env[HTTPS_PROXY] removed", "resources.limits.memory from 1Gi to unset"),
			env.Release("2.7.0", standIn))
		Expect(env.Conditions()).NotTo(ContainElement(HaveField("Message", MatchRegexp("password|injected|restartedAt"))))

		env.Edit(agentConfig("antreaProxy: {enable: true}"), antreatest.QuietController,
			"controller: {resources: {antrea-controller: {limits: {memory: 1Gi}}}}")
		env.Await(degraded("DroppedSettings",
			"give: [DaemonSet antrea-agent: containers[antrea-agent].env[HTTPS_PROXY] removed];"))
		env.Change("overrides: [DroppedSettings]")
		Expect(Must(env.Agents()).Spec.Template).To(And(
			HaveField("Spec.Containers", HaveEach(HaveField("Env", BeEmpty()))), HaveField("Annotations", HaveKey("injected"))))
	})

	It("from Helm waits until the release's record is gone, and then restarts no agent", func() {
		custom := replace(tagged,
			"      tolerations:\n", "      nodeSelector: {kubernetes.io/os: linux}\n      tolerations:\n",
			"agent-ubuntu:v2.7.0}", "agent-ubuntu:v2.7.0, args: [--v=2]}", "defaultMTU: 0", "defaultMTU: 1400")
		env.helmInstall(custom)
		env.AwaitAgents()
		pods := env.AgentUIDs()
		env.ExpectTakeoverRefused(degraded("DroppedSettings", "args[--v=2] removed",
			"nodeSelector.kubernetes.io/os from linux to unset", removeRecord),
			env.Release("2.7.0", standIn))
		Expect(env.WritesDuring(func() {
			env.Edit(env.Release("2.7.0", replace(custom, "defaultMTU: 1400", "defaultMTU: 0")))
			env.Await(available(), degraded("HelmReleaseExists", removeRecord))
		})).To(BeEmpty())

		env.kubectl(removeRecord)
		Expect(env.Await(ready()).PodMTU).To(BeEquivalentTo(1400))
		_, err := lab.Run(Must(lab.Helm(ctx, theLab.Dir, "uninstall", "antrea", "-n", system, "--kubeconfig",
			env.cluster.Kubeconfig())))
		Expect(err).To(MatchError(ContainSubstring("not found")))
		Expect(env.AgentUIDs()).To(ConsistOf(pods))

		By("leaving Helm no field that a later manifest could not remove")
		env.Change(env.Release("2.7.0", standIn))
		Expect(Must(env.Agents()).Spec.Template.Spec.NodeSelector).To(BeEmpty())
	})

	DescribeTable("from Antrea's real chart lists only its values", func(file, version string, want ...string) {
		// Its webhooks and APIServices would disturb the other specs.
		documents := strings.Split(antreatest.Sample(GinkgoTB(), file), "\n---\n")
		documents = slices.DeleteFunc(documents, func(document string) bool {
			return strings.Contains(document, "WebhookConfiguration\n") || strings.Contains(document, "kind: APIService\n")
		})
		env.helmInstall(strings.Join(documents, "\n---\n"))
		env.ExpectTakeoverRefused(
			ContainElement(And(HaveField("Type", "Ready"), HaveField("Message", ContainSubstring(removeRecord)))),
			env.RealRelease(GinkgoTB(), version))
		var condition v1.Condition
		Expect(env.Conditions()).To(ContainElement(HaveField("Type", "Ready"), &condition))
		message := condition.Message
		for _, part := range want {
			Expect(message).To(ContainSubstring(part))
		}
		Expect(message).NotTo(MatchRegexp("Probe|terminationMessage|dnsPolicy|checksum|defaultMode|ports"))
	},
		Entry(nil, "helm-talos.yml", "2.7.0", "add[SYS_MODULE] added", "env[SKIP_LOADING_KERNEL_MODULES] removed",
			"volumes[host-lib-modules] added"),
		Entry(nil, "helm-no-kube-proxy.yml", "2.7.0", "proxyAll", "kubeAPIServerOverride", "bond1", "BGPPolicy", "noSNAT",
			"trafficEncapMode"),
		Entry(nil, "helm-custom-pods.yml", "2.6.3",
			"example.com/cni", "node-role.example/infra", "--v=2", "site-network", "--hw-offload",
			"/var/lib/k0s/kubelet", "registry.example.com", "OnDelete", "example.com/edge", "GOGC", "example.com/scrape"))
})

var _ = Describe("Deleting", func() {
	It("an AntreaInstall stops the operator's work while a finalizer holds it", func() {
		env := installed(standIn)
		env.Patch(antreatest.Install(), "metadata: {finalizers: [example.com/hold]}")
		DeferCleanup(func() { env.Patch(antreatest.Install(), "metadata: {finalizers: null}") })
		state := antreatest.State()
		Expect(env.WritesDuring(func() {
			env.Delete(antreatest.Install(), client.PropagationPolicy(metav1.DeletePropagationForeground))
			Eventually(env.Has).WithArguments(state).Should(BeFalse())
			env.AwaitReconcile()
		})).To(BeEmpty())
	})
})
