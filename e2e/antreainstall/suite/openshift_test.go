package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/installtest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

var named = metav1.ObjectMeta{Name: "cluster"}

var _ = Describe("On OpenShift, the operator", func() {
	var env *environment
	BeforeEach(func() {
		env = sharedEnvironment(v1.OpenShift)
		Expect(lab.Apply(ctx, env.cluster, antreainstall.Networks)).To(Succeed())
	})

	It("follows the Networks, and writes only its own fields", Label("U#46", "CNO#173"), func() {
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
			installtest.ReportsVersion("2.7.0"),
			HaveField("RelatedObjects", ContainElement(HaveField("Resource", "daemonsets"))),
			HaveField("Conditions",
				And(HaveLen(4), available(), have("Degraded", "False", "AsExpected"), have("Upgradeable", "True", "AsExpected")))))

		env.Patch(network, "status: {clusterNetworkMTU: null}")
		Eventually(env.Network).Should(HaveField("Status.ClusterNetworkMTU", 8940))
		env.expectIdle()
	})

	It("works with no kube-proxy, and refuses a change of the Network", Label("antrea#5022"), func() {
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
})
