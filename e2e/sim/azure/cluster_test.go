package azure_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	aks "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const (
	clusterID = "/subscriptions/" + subscription +
		"/resourcegroups/Fleet/providers/Microsoft.ContainerService/managedClusters/k"
	nodeGroup = "MC_Fleet_k_westus3"
)

func (c *cloud) putCluster(
	properties ...string,
) (*runtime.Poller[aks.ManagedClustersClientCreateOrUpdateResponse], error) {
	return c.clusters.BeginCreateOrUpdate(c.t.Context(), group, "k", aks.ManagedCluster{
		Location: new("westus3"), Identity: &aks.ManagedClusterIdentity{Type: new(aks.ResourceIdentityTypeSystemAssigned)},
		Properties: model[*aks.ManagedClusterProperties](`{}`, properties...),
	}, nil)
}

const baseCluster = `{"dnsPrefix": "k", "kubernetesVersion": "1.30.2",
	"agentPoolProfiles": [{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D2s_v3",
  "vnetSubnetID": "` + subnetID + `"}]}`

func (c *cloud) putPool(name, properties string) (*runtime.Poller[aks.AgentPoolsClientCreateOrUpdateResponse], error) {
	return c.pools.BeginCreateOrUpdate(
		c.t.Context(), group, "k", name, model[aks.AgentPool](`{"properties": {`+properties+`}}`), nil,
	)
}

func (c *cloud) pool(name string) *aks.ManagedClusterAgentPoolProfileProperties {
	return must(c.pools.Get(c.t.Context(), group, "k", name, nil)).Properties
}

func (c *cloud) nodeSets() []*armcompute.VirtualMachineScaleSet {
	return must(all(c, c.sets.NewListPager(nodeGroup, nil)))[0].Value
}

func TestAClusterLivesAndDiesOverTLS(t *testing.T) {
	runOverTLS(t, func(c *cloud) {
		before := c.sim.Resources()
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		c.Expect(c.sim.VMs()).To(HaveExactElements(And(HaveField("Pool", "system"), HaveField("Version", "1.30.2"))))
		c.Expect(c.nodeSets()).
			To(HaveExactElements(HaveField("Tags", HaveKeyWithValue("aks-managed-poolName", new("system")))))

		outbound := "/subscriptions/" + subscription + "/resourceGroups/" + nodeGroup +
			"/providers/Microsoft.Network/loadBalancers/kubernetes/backendAddressPools/aksOutboundBackendPool"
		joined := model[armcompute.VirtualMachineScaleSet](
			baseSet,
			ipConfiguration(`"subnet": {"id": "`+subnetID+`"}, "loadBalancerBackendAddressPools": [{"id": "`+outbound+`"}]`),
		)
		c.Expect(finish(c.sets.BeginCreateOrUpdate(c.t.Context(), nodeGroup, "joined", joined, nil))).To(Succeed())
		c.Expect(finish(c.clusters.BeginUpdateTags(c.t.Context(), group, "k",
			aks.TagsObject{Tags: map[string]*string{"a": new("1")}}, nil))).
			To(Succeed())

		read := must(c.clusters.Get(c.t.Context(), group, "k", nil)).ManagedCluster
		c.Expect(read.Tags).To(HaveKey("a"))
		echo := &aks.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: read.ETag}
		c.Expect(finish(c.clusters.BeginCreateOrUpdate(c.t.Context(), group, "k", read, echo))).To(Succeed())
		c.Expect(finish(c.clusters.BeginCreateOrUpdate(c.t.Context(), group, "k", read, echo))).
			To(failWith("PreconditionFailed"))

		c.Expect(finish(c.clusters.BeginDelete(c.t.Context(), group, "k", nil))).To(Succeed())
		c.Expect(c.sim.Resources()).To(Equal(before))
	})
}

func TestAClusterTakesOneOperationAtATime(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		poller := must(c.putPool("user", `"vmSize": "Standard_D2s_v3"`))
		c.Expect(finish(c.putCluster())).To(failWith("OperationNotAllowed"))
		c.Expect(finish(c.putPool("system", ``))).To(failWith("OperationNotAllowed"))
		c.Expect(c.lastCall().Status).To(Equal(http.StatusConflict))
		c.Expect(finish(poller, nil)).To(Succeed())
		c.Expect(finish(c.pools.BeginDelete(c.t.Context(), group, "k", "user", nil))).To(Succeed())
		c.Expect(c.nodeSets()).To(HaveLen(1))
	})
}

func TestUpgradeOrder(t *testing.T) {
	run(t, func(c *cloud) {
		upgrade := func(version string) error { return finish(c.putCluster(`{"kubernetesVersion": "` + version + `"}`)) }
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		c.Expect(finish(c.putPool("system", `"orchestratorVersion": "1.30.3"`))).
			To(failWith("NodePoolMcVersionIncompatible"))
		c.Expect(upgrade("1.32")).To(failWith("OperationNotAllowed"))
		c.Expect(upgrade("1.30.1")).To(failWith("OperationNotAllowed"))
		for _, version := range []string{"1.31", "1.32", "1.33"} {
			c.Expect(upgrade(version)).To(Succeed())
		}
		c.Expect(upgrade("1.34")).To(failWith("NodePoolMcVersionIncompatible"))
		c.Expect(c.sim.VMs()[0].Version).To(Equal("1.30.2"))
		c.Expect(finish(c.putPool("system", `"orchestratorVersion": "1.33"`))).To(Succeed())
		c.Expect(c.sim.VMs()[0].Version).To(Equal("1.33.7"))
		c.Expect(c.sim.AutoUpgrade(clusterID, "1.34.1")).To(Succeed())
		c.Expect(*c.pool("system").CurrentOrchestratorVersion).To(Equal("1.34.1"))
	})
}

func TestOmittedFieldsAreKeptAndEmptyOnesClear(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		c.Expect(finish(c.putPool(
			"spot",
			`"vmSize": "Standard_D2s_v3", "scaleSetPriority": "Spot", "nodeLabels": {"a": "1"}, "nodeTaints": ["a=1:NoSchedule"],
			"enableAutoScaling": true, "minCount": 0, "maxCount": 5`,
		))).
			To(Succeed())
		c.Expect(c.sim.Autoscale(clusterID+"/agentPools/spot", 4)).To(Succeed())
		c.Expect(finish(c.putPool("spot", ``))).To(Succeed())
		c.Expect(c.pool("spot")).
			To(And(HaveField("NodeLabels", HaveLen(2)), HaveField("NodeTaints", HaveLen(2)),
				HaveField("Count", HaveValue(BeEquivalentTo(4)))))
		c.Expect(finish(c.pools.BeginCreateOrUpdate(c.t.Context(), group, "k", "spot",
			aks.AgentPool{Properties: c.pool("spot")}, nil))).
			To(Succeed())

		c.Expect(finish(c.putPool("spot", `"nodeLabels": {}, "nodeTaints": []`))).To(failWith("NodeLabelUpdateNotAllowed"))
		c.Expect(finish(c.putPool("spot",
			`"nodeLabels": {"kubernetes.azure.com/scalesetpriority": "spot"},
			"nodeTaints": ["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]`))).
			To(Succeed())
		c.Expect(c.pool("spot").NodeLabels).
			To(Equal(map[string]*string{"kubernetes.azure.com/scalesetpriority": new("spot")}))
		c.Expect(c.pool("spot").NodeTaints).
			To(Equal([]*string{new("kubernetes.azure.com/scalesetpriority=spot:NoSchedule")}))
	})
}

func TestRefusedClustersAndPools(t *testing.T) {
	run(t, func(c *cloud) {
		for patch, code := range map[string]string{
			`{"agentPoolProfiles": null}`:      "MustDefineAtLeastOneSystemPool",
			`{"kubernetesVersion": "v1.30.2"}`: "K8sVersionNotSupported",
			`{"disableLocalAccounts": true}`:   "InvalidParameter",
			`{"nodeResourceGroup": "fleet"}`:   "InvalidParameter",
			`{"networkProfile": {"serviceCidr": "10.1.0.0/16",
			"dnsServiceIP": "10.1.0.10"}}`: "ServiceCidrOverlapExistingSubnetsCidr",
		} {
			c.Expect(finish(c.putCluster(baseCluster, patch))).To(failWith(code), patch)
		}
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		c.Expect(finish(c.putCluster(`{"dnsPrefix": "other"}`))).To(failWith("PropertyChangeNotAllowed"))
		c.Expect(finish(c.pools.BeginDelete(c.t.Context(), group, "k", "system", nil))).To(failWith("OperationNotAllowed"))
		for properties, code := range map[string]string{
			`"mode": "User"`:              "OperationNotAllowed",
			`"count": 0`:                  "InvalidParameter",
			`"vmSize": "Standard_D4s_v3"`: "PropertyChangeNotAllowed",
			`"nodeLabels": {"kubernetes.azure.com/mode": "x"}`:                    "InvalidParameter",
			`"enableAutoScaling": true, "minCount": 1, "maxCount": 2, "count": 3`: "InvalidParameter",
		} {
			c.Expect(finish(c.putPool("system", properties))).To(failWith(code), properties)
		}
	})
}

func TestAFailedCreationCanBeRepeated(t *testing.T) {
	run(t, func(c *cloud) {
		c.inject(azure.Fault{Code: "Broken", Times: 1})
		c.Expect(finish(c.putCluster(baseCluster))).To(failWith("Broken"))
		c.Expect(c.sim.VMs()).To(BeEmpty())
		c.Expect(finish(c.putCluster())).To(Succeed())
		c.Expect(c.sim.VMs()).To(HaveLen(1))
	})
}

func TestCredentials(t *testing.T) {
	run(t, func(c *cloud) {
		c.sim.SetAPIServer(azure.APIServer{URL: "https://127.0.0.1:6443", Token: "local"})
		c.Expect(finish(c.putCluster(baseCluster))).To(Succeed())
		admin := must(c.clusters.ListClusterAdminCredentials(c.t.Context(), group, "k", nil))
		c.Expect(string(admin.Kubeconfigs[0].Value)).
			To(And(ContainSubstring("server: https://127.0.0.1:6443"), ContainSubstring("token: local")))
		c.Expect(c.lastCall().IsWrite()).To(BeFalse())

		c.Expect(finish(c.putCluster(`{"aadProfile": {"managed": true}, "disableLocalAccounts": true}`))).To(Succeed())
		c.Expect(c.clusters.ListClusterAdminCredentials(c.t.Context(), group, "k", nil)).Error().To(failWith("BadRequest"))
		user := must(c.clusters.ListClusterUserCredentials(c.t.Context(), group, "k", nil))
		c.Expect(string(user.Kubeconfigs[0].Value)).
			To(And(ContainSubstring("command: kubelogin"), Not(ContainSubstring("token: local"))))
	})
}
