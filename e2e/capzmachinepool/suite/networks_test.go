package suite_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("An AKS cluster's network", func() {
	It("is not changed for a mistyped name, which can be corrected", func() {
		k := newAKS()
		group := k.name + "-net"
		env.AddNetwork(group)
		k.create(`virtualNetwork: {resourceGroup: ` + group + `, name: mian, subnet: {name: ndoes}}`)
		awaitReason(k.plane(), "NetworkNotFound", "no virtual network "+group+"/mian")
		edit(k.plane(), `spec: {virtualNetwork: {name: main, cidrBlock: 10.0.0.0/8}}`)
		awaitReason(k.plane(), "NetworkNotFound", "no subnet ndoes", "[nodes]", "subnet.cidrBlock")
		Expect(env.Calls(k.name, azure.Call.IsWrite)).To(BeEmpty())

		edit(k.plane(), `spec: {virtualNetwork: {subnet: {name: nodes}}}`)
		Expect(k.ready().poolInAzure("system").VnetSubnetID).To(HaveValue(HaveSuffix("/main/subnets/nodes")))
		Expect(env.Calls(group, azure.Call.IsWrite)).To(BeEmpty())
		Expect(tryEdit(k.plane(), `spec: {virtualNetwork: {subnet: {name: other}}}`)).To(MatchError(ContainSubstring("cannot change")))
	})

	It("has a public name for a private API server only while the spec asks", func() {
		k := newAKS().create(`apiServerAccessProfile: {enablePrivateCluster: true}`)
		expectPublicName := func(public bool, host string) {
			GinkgoHelper()
			Expect(k.ready().inAzure().Properties.APIServerAccessProfile.EnablePrivateClusterPublicFQDN).To(HaveValue(Equal(public)))
			Expect(fresh(k.plane()).Spec.ControlPlaneEndpoint.Host).To(ContainSubstring(host))
		}
		expectPublicName(false, ".privatelink.")
		for _, off := range []string{"false", "null"} {
			edit(k.plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: true}}`)
			expectPublicName(true, ".hcp.")
			edit(k.plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: %s}}`, off)
			expectPublicName(false, ".privatelink.")
		}
		k.expectRest()
	})

	It("says when the public name is needed, or is still what scale-set pools join through", func() {
		zoneless := newAKS().create(`apiServerAccessProfile: {enablePrivateCluster: true, privateDNSZone: None}`)
		k := newAKS().create(`apiServerAccessProfile: {enablePrivateCluster: true, enablePrivateClusterPublicFQDN: true}`)
		awaitReason(zoneless.plane(), "InvalidSpec", "enablePrivateClusterPublicFQDN to true")
		Expect(env.Calls(zoneless.name, azure.Call.IsWrite)).To(BeEmpty())

		Eventually(func() string { return fresh(k.cluster()).Spec.ControlPlaneEndpoint.Host }).Should(ContainSubstring(".hcp."))
		joined := env.Pool(k.name, "joined").Azure
		k.apply(`{apiVersion: OURS, kind: AzureMachinePool, metadata: {name: joined, labels: {cluster.x-k8s.io/cluster-name: NAME}},
  spec: {location: westeurope, template: {vmSize: Standard_D2s_v3, osDisk: {}}}}`)
		DeferCleanup(func() { remove(joined) })
		edit(k.plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: false}}`)
		private := *k.inAzure().Properties.PrivateFQDN
		awaitReason(k.plane(), "EndpointOutdated", "joined", private)
		edit(k.cluster(), `spec: {controlPlaneEndpoint: {host: %s}}`, private)
		k.ready()
	})
})

var _ = It("The example for joining AKS lets a bootstrap token read kubeadm's configuration, and no Secret", func() {
	Expect(lab.Apply(ctx, env.Workload, string(Must(os.ReadFile(capz.Example("workload/kubeadm-join.yaml")))))).To(Succeed())
	get := func(what ...string) error {
		args := []string{"--as=system:bootstrap:abcdef", "--as-group=system:bootstrappers:kubeadm:default-node-token", "-n", "kube-system", "get"}
		_, err := env.Workload.Kubectl(ctx, "", append(args, what...)...)
		return err
	}
	Eventually(get).WithArguments("configmaps", "kubeadm-config", "kubelet-config").Should(Succeed())
	Expect(get("secrets")).To(MatchError(ContainSubstring("forbidden")))
})
