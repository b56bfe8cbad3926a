package suite_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var named = metav1.ObjectMeta{Name: "cluster"}

// These specs share a cluster, which is slow to start. The last one leaves it with no operator.
var _ = Describe("On OpenShift, an operator from the files of render -o day0", Ordered, func() {
	var env *environment
	BeforeAll(func() {
		dir := GinkgoT().TempDir()
		example := antreainstall.Example("install.yaml")
		files := strings.Fields(Must(render(chart(), "-f", "-", "-f", example, "-o", "day0", "--dir", dir)))
		Expect(filepath.Glob(filepath.Join(dir, "*"))).To(Equal(files))
		cluster := startCluster("day0")
		DeferCleanup(cluster.Stop)
		Expect(antreainstall.MakeOpenShift(ctx, cluster)).To(Succeed())
		for _, file := range files {
			Expect(lab.Decode(string(Must(os.ReadFile(file))))).To(HaveLen(1))
			Eventually(lab.ApplyFile).WithArguments(ctx, cluster, file).Should(Succeed())
		}
		operator := cluster.Release(binary, antreainstall.Name)
		operator.Namespace = antreainstall.Key.Namespace
		Expect(operator.ReadDeployment(ctx)).To(Succeed())
		env = startOperator(operator)
		DeferCleanup(operator.Kill)
	})

	BeforeEach(func() { DeferCleanup(ShowLogsOnFailure, env.operator) })
	reset := func() {
		GinkgoHelper()
		env.reset()
		Expect(lab.Apply(ctx, env.cluster, antreainstall.Networks)).To(Succeed())
	}

	It("brings Antrea up", func() {
		env.Await(ready())
		Expect(env.Network()).To(HaveField("Status.ClusterNetworkMTU", 1450))
	})

	It("follows the Networks, and writes only its own fields", Label("U#46", "CNO#173"), func() {
		reset()
		env.Patch(&configv1.Network{ObjectMeta: named}, "status: {migration: {networkType: OVNKubernetes}, "+
			"conditions: [{type: Theirs, status: 'True', reason: R, message: m, lastTransitionTime: '2020-01-01T00:00:00Z'}]}")
		env.Create(env.Release("2.7.0", standIn), agentConfig("trafficEncryptionMode: wireGuard"), "linkMTU: 9000",
			`antreaControllerConfig: "{enablePrometheusMetrics: false, nodeIPAM: {clusterCIDRs: [10.128.0.0/14]}}"`)
		env.Await(ready())
		Expect(env.File("antrea-controller.conf")).To(MatchYAML(`{
			enablePrometheusMetrics: false, featureGates: {NodeIPAM: true}, kubeAPIServerOverride: '',
			nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: [10.128.0.0/14], nodeCIDRMaskSizeIPv4: 23,
				serviceCIDR: 172.30.0.0/16, nodeCIDRMaskSizeIPv6: 64, serviceCIDRv6: ''}}`))
		Expect(env.File("antrea-agent.conf")).To(ContainSubstring("serviceCIDR: 172.30.0.0/16"))
		network, agents := Must(env.Network()), Must(env.Agents())
		Expect(agents.Spec.Template.Spec.Volumes).To(ContainElements(
			HaveField("HostPath.Path", "/var/run/multus/cni/net.d"),
			HaveField("HostPath.Path", "/var/lib/cni/bin")))
		Expect(agents).To(And(
			HaveField("OwnerReferences", ConsistOf(HaveField("UID", network.UID))),
			HaveField("Annotations", HaveKeyWithValue("release.openshift.io/version", "2.7.0"))))
		Expect(network.Status).To(And(
			HaveField("ClusterNetworkMTU", 8940),
			HaveField("NetworkType", "antrea"),
			HaveField("ClusterNetwork", network.Spec.ClusterNetwork),
			HaveField("ServiceNetwork", network.Spec.ServiceNetwork),
			HaveField("Migration.NetworkType", "OVNKubernetes"),
			HaveField("Conditions", HaveLen(1))))
		Eventually(env.ClusterOperator).Should(And(
			antreatest.ReportsVersion("2.7.0"),
			HaveField("RelatedObjects", ContainElement(HaveField("Resource", "daemonsets"))),
			HaveField("Conditions",
				And(HaveLen(4), available(), have("Degraded", "False", "AsExpected"), have("Upgradeable", "True", "AsExpected")))))

		env.Patch(network, "status: {clusterNetworkMTU: null}")
		Eventually(env.Network).Should(HaveField("Status.ClusterNetworkMTU", 8940))
		env.expectIdle()
	})

	It("works with no kube-proxy, and refuses a change of the Network", Label("antrea#5022"), func() {
		reset()
		infrastructure := &configv1.Infrastructure{ObjectMeta: named}
		Expect(lab.Apply(ctx, env.cluster,
			"{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, spec: {}}")).To(Succeed())
		Expect(env.cluster.Status().Patch(ctx, infrastructure,
			lab.MergePatch("status: {apiServerInternalURI: 'https://api-int.invalid:6443'}"))).To(Succeed())
		env.Patch(&operatorv1.Network{ObjectMeta: named}, "spec: {deployKubeProxy: false, disableMultiNetwork: true}")
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		for _, name := range []string{"antrea-agent.conf", "antrea-controller.conf"} {
			Eventually(env.File).WithArguments(name).Should(ContainSubstring(
				"kubeAPIServerOverride: https://api-int.invalid:6443"))
		}
		Expect(Must(env.Agents()).Spec.Template.Spec.Volumes).To(ContainElement(HaveField("HostPath.Path",
			"/etc/kubernetes/cni/net.d")))

		env.Patch(&configv1.Network{ObjectMeta: named}, "spec: {clusterNetwork: [{cidr: 10.0.0.0/14, hostPrefix: 23}]}")
		env.Await(available(), degraded("DisruptiveChange", "nodeIPAM.clusterCIDRs"))
		Expect(env.Network()).To(HaveField("Status.ClusterNetwork", ConsistOf(HaveField("CIDR", "10.128.0.0/14"))))
		env.Patch(&configv1.Network{ObjectMeta: named}, "spec: {networkType: OVNKubernetes}")
		env.Await(available(), degraded("InvalidClusterConfig", "networkType"))
	})

	It("leaves Antrea running when its own namespace is deleted", func() {
		reset()
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		Expect(env.operator.Denied()).To(BeEmpty())
		pods := env.AgentUIDs()
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: antreainstall.Key.Namespace}}
		env.Delete(namespace)
		Eventually(env.Has).WithArguments(namespace).Should(BeFalse())
		Expect(env.AgentUIDs()).To(ConsistOf(pods))
		Expect(env.Has(antreatest.Role())).To(BeTrue())
		Expect(env.File("antrea-agent.conf")).NotTo(BeEmpty())
	})
})
