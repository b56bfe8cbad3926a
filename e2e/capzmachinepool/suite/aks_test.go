package suite_test

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

var _ = Describe("An AKS cluster", func() {
	It("comes from CAPZ's template, upgrades in order, and leaves nothing", func() {
		template := shared("cluster-template-aks.yaml")
		k := newAKS().reachable()
		k.apply("%s", strings.ReplaceAll(Must(capz.TemplateVariables(k.name).Render(template)), capzVersion, ourVersion))
		Eventually(says(k.cluster(), "Available")).Should(HavePrefix("True "))
		pools := []string{k.name + "-pool0", k.name + "-pool1"}
		for _, name := range pools {
			awaitReady(k.pool(name))
			Eventually(func() []corev1.ObjectReference { return fresh(k.machinePool(name)).Status.NodeRefs }).Should(HaveLen(2))
		}
		Expect(fresh(k.plane()).Status).To(And(HaveField("Version", capz.Version), HaveField("ExternalManagedControlPlane", true), HaveField("OIDCIssuerProfile.IssuerURL", HavePrefix("https://"))))
		Expect(fresh(k.cluster()).Spec.ControlPlaneEndpoint).To(Equal(clusterv1.APIEndpoint{Host: *k.inAzure().Properties.Fqdn, Port: 443}))
		Expect(k.inAzure().Properties.NetworkProfile.DNSServiceIP).To(HaveValue(Equal("192.168.0.10")))
		Expect(k.kubeconfig("-kubeconfig")).To(ContainSubstring("clusterAdmin"))
		expectAccess(k.kubeconfig("-kubeconfig"))
		k.expectRest()

		before := len(writes(k.id()))
		edit(k.machinePool(pools[1]), `spec: {template: {spec: {version: %s}}}`, nextMinor)
		awaitReason(k.pool(pools[1]), "AheadOfControlPlane")
		edit(k.plane(), `spec: {version: v1.35.0}`)
		awaitReason(k.plane(), "VersionSkipped")
		hold(putCluster)
		edit(k.machinePool(pools[0]), `spec: {template: {spec: {version: %s}}}`, nextMinor)
		edit(k.plane(), `spec: {version: %s}`, nextMinor)
		awaitReason(k.plane(), "Upgrading")
		restart()
		awaitReads(k.id(), 3)
		Expect(says(k.plane(), infrav1.Available)()).To(HavePrefix("True "))
		Expect(fresh(k.plane()).Status.Version).To(Equal(capz.Version))
		hold()
		Eventually(env.VMs).WithArguments(k.name).Should(HaveEach(HaveField("Version", "1.34.1")))
		Expect(operations(writes(k.id())[before:])).To(HaveExactElements(putCluster+" "+k.name+" 200", putPool+" pool0 200", putPool+" pool1 200"))
		Expect(tryEdit(k.plane(), `spec: {version: %s}`, capz.Version)).To(MatchError(ContainSubstring("cannot go below")))

		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(env.Resources(k.name)).To(BeEmpty())
		Expect(calls(k.id(), "AgentPools.Delete")).To(BeEmpty())
	})

	It("sets, changes and clears its settings, and takes an upgrade by AKS as it comes", func() {
		k := newAKS().create(`networkPluginMode: overlay, networkPolicy: cilium, networkDataplane: cilium, apiServerAccessProfile: {enablePrivateCluster: true, enablePrivateClusterPublicFQDN: false}`).ready()
		Expect(fresh(k.plane()).Spec.ControlPlaneEndpoint.Host).To(ContainSubstring(".privatelink."))
		edit(k.plane(), `spec: {sku: {tier: Paid}, apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24]}, autoUpgradeProfile: {upgradeChannel: patch},
  oidcIssuerProfile: {enabled: true}, securityProfile: {workloadIdentity: {enabled: true}}, addonProfiles: [{name: azurepolicy, enabled: true, config: {version: v2}}],
  autoscalerProfile: {scanInterval: 1m}, additionalTags: {team: a}, identity: {type: UserAssigned, userAssignedIdentityResourceID: /subscriptions/s/plane}, kubeletUserAssignedIdentity: /subscriptions/s/kubelet}`)
		Expect(json.Marshal(k.ready().inAzure())).To(And(ContainSubstring(`"tier":"Standard"`), ContainSubstring("192.0.2.0/24"), ContainSubstring(`"upgradeChannel":"patch"`),
			ContainSubstring(`"workloadIdentity":{"enabled":true}`), ContainSubstring(`"azurepolicy":{"config":{"version":"v2"},"enabled":true}`),
			ContainSubstring(`"scan-interval":"1m"`), ContainSubstring(`"team":"a"`), ContainSubstring("/subscriptions/s/plane"), ContainSubstring("/subscriptions/s/kubelet")))

		before := len(writes(k.id()))
		Expect(env.Simulator.AutoUpgrade(k.id(), "1.33.9")).To(Succeed())
		Eventually(func() string { return fresh(k.plane()).Status.AutoUpgradeVersion }).Should(Equal("v1.33.9"))
		Expect(writes(k.id())).To(HaveLen(before))

		edit(k.plane(), `spec: {sku: null, apiServerAccessProfile: {authorizedIPRanges: null}, autoUpgradeProfile: null, securityProfile: null, addonProfiles: null,
  autoscalerProfile: null, additionalTags: null, identity: null, kubeletUserAssignedIdentity: null}`)
		Expect(json.Marshal(k.ready().inAzure())).To(And(ContainSubstring(`"tier":"Free"`), Not(ContainSubstring("192.0.2.0/24")), ContainSubstring(`"upgradeChannel":"none"`),
			ContainSubstring(`"workloadIdentity":{"enabled":false}`), ContainSubstring(`"azurepolicy":{"enabled":false}`), ContainSubstring(`"scan-interval":"10s"`),
			Not(ContainSubstring(`"team"`)), ContainSubstring(`"type":"SystemAssigned"`), ContainSubstring(`"currentKubernetesVersion":"1.33.9"`)))
		k.expectRest()
	})

	It("keeps a working token in its kubeconfig where local accounts are off", func() {
		configure(func(s *azure.Settings) { s.TokenLifetime = sim.Duration(3 * time.Second) })
		restart()
		k := newAKS().create(`aadProfile: {managed: true, adminGroupObjectIDs: [admins]}`).ready()
		Expect(k.kubeconfig("-kubeconfig")).To(ContainSubstring("client-certificate-data"))
		Expect(k.kubeconfig("-kubeconfig-user")).To(ContainSubstring("kubelogin"))
		edit(k.plane(), `spec: {disableLocalAccounts: true}`)
		Eventually(k.kubeconfig).WithArguments("-kubeconfig").Should(And(ContainSubstring("token:"), Not(ContainSubstring("exec:"))))

		inject(azure.Fault{Path: k.id(), Status: 500})
		awaitReason(k.plane(), "Failed")
		first := k.kubeconfig("-kubeconfig")
		Eventually(k.kubeconfig).WithArguments("-kubeconfig").ShouldNot(Equal(first), "ARM is down, and Entra is not")
		expectAccess(k.kubeconfig("-kubeconfig"))
		Expect(says(k.plane(), infrav1.Available)()).To(HavePrefix("True "))
	})

	It("is made though one User pool is refused, and again when its creation fails", func() {
		k := newAKS()
		inject(azure.Fault{Operation: putCluster, Path: k.id(), Status: 409, Code: "SkuNotAvailable", Times: 1}, azure.Fault{Operation: putCluster, Path: k.id(), Code: "InternalOperationError", Times: 1})
		bad := k.addPool("bad", 1, `mode: User, subnetName: missing`)
		k.create("").ready()
		awaitReason(bad, "Refused", "missing")
		remove(k.machinePool("bad"))
		awaitGone(bad)
		Expect(env.VMs(k.name)).To(HaveExactElements(HaveField("Pool", "system")))
	})

	It("takes a scale-set pool, and leaves the group and the network that it found", func() {
		k := newAKS().reachable()
		env.AddNetwork(k.name)
		found := env.Resources(k.name)
		k.create(`virtualNetwork: {name: main, subnet: {name: aks, cidrBlock: 10.240.0.0/16}}`).ready()
		p := k.joinScaleSet()
		Expect(json.Marshal(p.settled().inAzure())).To(And(ContainSubstring("/virtualNetworks/main/subnets/aks"), ContainSubstring("/backendAddressPools/aksOutboundBackendPool")))
		Expect(fresh(secret(k.name, k.name+"-ca")).Data).To(HaveKeyWithValue("tls.crt", env.Workload.Config.CAData))
		Eventually(env.Workload.Kubectl).WithArguments(ctx, "", "get", "configmap", "cluster-info", "-n", "kube-public", "-o", "jsonpath={.data.kubeconfig}").
			Should(And(ContainSubstring(env.Workload.Config.Host), Not(ContainSubstring("client-key"))))

		remove(k.plane())
		awaitReason(k.plane(), "WaitingForPools", "joined")
		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(env.Resources(k.name)).To(Equal(found))
	})

	It("leaves a group of its own that others have put something in", func() {
		k := newAKS().create("").ready()
		env.AddNetwork(k.name)
		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(env.Resources(k.name)).To(HaveExactElements(HaveSuffix("/"+k.name), HaveSuffix("/virtualNetworks/main")))
	})

	It("is adopted with nothing but tags, and let go with no deletion", func() {
		Expect(env.InstallCAPZ(ctx)).To(Succeed())
		k := newAKS()
		Must(env.SDK.Groups.CreateOrUpdate(ctx, k.name, armresources.ResourceGroup{Location: new(capz.Location)}, nil))
		var made armcontainerservice.ManagedCluster
		Expect(json.Unmarshal(Must(yaml.YAMLToJSON([]byte(`{location: westeurope, identity: {type: SystemAssigned}, sku: {name: Base, tier: Standard}, tags: {theirs: kept},
  properties: {dnsPrefix: old, kubernetesVersion: 1.33.5, agentPoolProfiles: [{name: system, mode: System, count: 2, vmSize: Standard_D2s_v3}, {name: manual, mode: User, count: 1, vmSize: Standard_D2s_v3}]}}`))), &made)).To(Succeed())
		Must(capz.AwaitOperation(env.SDK.Clusters.BeginCreateOrUpdate(ctx, k.name, k.name, made, nil)))
		vms, resources := env.VMs(k.name), env.Resources(k.name)
		theirs := capz.Object(capz.CAPZ("AzureManagedControlPlane"), "default", k.name)
		Expect(env.Management.Create(ctx, theirs)).To(Succeed())

		awaitReason(k.create("").plane(), "NotAdopted")
		annotate(k.plane(), infrav1.AdoptAnnotation, "true")
		awaitReason(k.plane(), "CAPZActive")
		remove(theirs)
		awaitReason(k.plane(), "SpecDiffers", "sku.tier is Standard in Azure and Free")
		Expect(env.Calls(k.name, azure.Call.IsWrite)).To(BeEmpty())
		edit(k.plane(), `spec: {sku: {tier: Standard}, deletionPolicy: Retain}`)
		awaitReason(k.pool("system"), "SpecDiffers", "number of VMs is 2 in Azure and 1")
		edit(k.machinePool("system"), `spec: {replicas: 2}`)
		k.ready().expectRest()
		Expect(fresh(k.pool("system")).Spec.ProviderIDList).To(HaveLen(2))

		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(operations(env.Calls(k.name, azure.Call.IsWrite))).To(HaveExactElements(
			"ManagedClusters.UpdateTags "+k.name+" 200", putPool+" system 200", "ManagedClusters.UpdateTags "+k.name+" 200"))
		Expect(plain(k.inAzure().Tags)).To(And(HaveKey("theirs"), Not(HaveKey(ownerTag))))
		Expect(env.VMs(k.name)).To(Equal(vms))
		Expect(env.Resources(k.name)).To(Equal(resources))
		expectNodes(vms)
	})
})

var _ = Describe("An agent pool", Ordered, ContinueOnFailure, func() {
	var k aks
	BeforeAll(func() { k = newAKS().create("").ready() })

	It("that AKS scales is followed, and never written", Label("CAPZ#2443"), func() {
		pool := k.addPool("auto", 1, `mode: User, scaling: {minSize: 0, maxSize: 5}`)
		awaitReady(pool)
		before := len(writes(k.id()))
		for _, count := range []int32{4, 0, 2} {
			Expect(env.Simulator.Autoscale(k.id()+"/agentPools/auto", int(count))).To(Succeed())
			Eventually(func() []int32 {
				return []int32{*fresh(k.machinePool("auto")).Spec.Replicas, fresh(pool).Status.Replicas}
			}).Should(HaveEach(count))
		}
		Expect(fresh(k.machinePool("auto")).Annotations).To(HaveKey(managedBy))
		edit(pool, `spec: {scaling: {maxSize: 6}}`)
		awaitReady(pool)
		Expect(k.poolInAzure("auto").Count).To(HaveValue(BeEquivalentTo(2)))
		Expect(writes(k.id())).To(HaveLen(before + 1))

		edit(pool, `spec: {scaling: null}`)
		Eventually(func() map[string]string { return fresh(k.machinePool("auto")).Annotations }).ShouldNot(HaveKey(managedBy))
		edit(k.machinePool("auto"), `spec: {replicas: 0}`)
		Eventually(func() []string { return fresh(pool).Spec.ProviderIDList }).Should(BeEmpty())
	})

	It("of spot VMs keeps AKS's label and taint while its own come and go", Label("CAPZ#3976", "CAPZ#2603", "CAPZ#4116"), func() {
		pool := k.addPool("spot", 1, `mode: User, scaleSetPriority: Spot, spotMaxPrice: "0.07", nodeLabels: {a: b}, taints: [{key: k, value: v, effect: NoSchedule}], additionalTags: {c: d}`)
		awaitReady(pool)
		Expect(k.poolInAzure("spot")).To(And(HaveField("NodeLabels", HaveLen(2)), HaveField("NodeTaints", HaveLen(2))))
		edit(pool, `spec: {nodeLabels: null, taints: null, additionalTags: null}`)
		awaitReady(pool)
		Expect(k.poolInAzure("spot")).To(And(HaveField("NodeLabels", And(HaveLen(1), HaveKey("kubernetes.azure.com/scalesetpriority"))),
			HaveField("NodeTaints", HaveExactElements(HaveValue(HavePrefix("kubernetes.azure.com/")))), HaveField("Tags", Not(HaveKey("c")))))
		Expect(writes(k.id() + "/agentPools/spot")).To(HaveLen(2))
	})

	It("keeps its provider IDs while its scale set or its VMs are not listed", func() {
		pool, group := fresh(k.pool("system")), *k.inAzure().Properties.NodeResourceGroup
		inject(azure.Fault{Operation: "VirtualMachineScaleSets.List", Path: group, Omit: 99})
		awaitReason(pool, "ScaleSetNotFound", "failed to find vm scale set in resource group "+group+" matching pool named system")
		inject(azure.Fault{Operation: listVMs, Path: group, Status: 500})
		awaitReason(pool, "Failed")
		inject(azure.Fault{Operation: listVMs, Path: group, Omit: 99})
		awaitReady(pool)
		Expect(fresh(pool).Generation).To(Equal(pool.Generation))
	})

	It("that was retained is taken back only as it now is", func() {
		pool := k.addPool("kept", 1, `mode: User, deletionPolicy: Retain`)
		awaitReady(pool)
		remove(k.machinePool("kept"))
		awaitGone(pool, k.machinePool("kept"))
		Expect(env.Simulator.Autoscale(k.id()+"/agentPools/kept", 3)).To(Succeed())
		awaitReads(k.id(), 2)
		awaitReason(k.addPool("kept", 1, `mode: User`), "SpecDiffers", "number of VMs is 3")
		edit(k.machinePool("kept"), `spec: {replicas: 3}`)
		awaitReady(pool)
		Expect(writes(k.id() + "/agentPools/kept")).To(HaveLen(1))
	})

	It("belongs to one object", func() {
		twin := k.addPool("twin", 3, `mode: User, name: system`)
		awaitReason(twin, "OwnedByAnother")
		remove(k.machinePool("twin"))
		awaitGone(twin)
		Expect(writes(k.id() + "/agentPools/system")).To(BeEmpty())
	})

	It("that is the last System pool stays until there is another, or until it is moved", Label("CAPZ#4341"), func() {
		remove(k.machinePool("system"))
		awaitReason(k.pool("system"), "LastSystemPool")
		next := k.addPool("next", 1, "mode: System")
		awaitGone(k.pool("system"))
		edit(next, `spec: {mode: User}`)
		awaitReason(next, "LastSystemPool")

		annotate(next, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
		remove(next)
		awaitGone(next)
		Expect(operations(calls(k.id(), "AgentPools.Delete"))).To(HaveExactElements("AgentPools.Delete system 202"))
		Expect(calls(k.id())).NotTo(ContainElement(HaveField("Status", 409)))
	})
})

// joinScaleSet adds a scale-set pool to a cluster that is ready.
func (k aks) joinScaleSet() pool {
	GinkgoHelper()
	Expect(env.SetBootstrapData(ctx, k.name, k.name, capz.BootstrapSecret, "join")).To(Succeed())
	p := pool{env.Pool(k.name, "joined"), *k.inAzure().Properties.NodeResourceGroup, "joined"}
	k.apply(`
{apiVersion: OURS, kind: AzureMachinePool, metadata: {name: joined}, spec: {location: westeurope, template: {vmSize: Standard_D2s_v3, osDisk: {}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: joined}, spec: {clusterName: NAME, template: {spec: {
  clusterName: NAME, version: v1.33.2, bootstrap: {dataSecretName: bootstrap}, infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: joined}}}}}`)
	return p
}
