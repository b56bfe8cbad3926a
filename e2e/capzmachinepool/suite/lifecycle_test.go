package suite_test

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

var _ = Describe("A scale-set pool", func() {
	It("runs, rests, shrinks to nothing and leaves nothing", Label("CAPZ#2817", "CAPZ#2533", "CAPZ#6011"), func() {
		env.AddNetwork("Mixed-Case")
		Expect(env.Apply(ctx, shop.Namespace, `{apiVersion: azure.microoperators.io/v1beta1, kind: AzureNetwork, metadata: {name: mixed}, spec: {subscriptionID: `+
			capz.Subscription+`, resourceGroup: Mixed-Case, identityRef: {name: azure}, networkSpec: {vnet: {name: main}, subnets: [{name: nodes}]}}}`)).To(Succeed())
		p := draft(shop, 11, `{networkRef: {name: mixed}, template: {osDisk: {diskSizeGB: 64}}}`)
		p.group, p.Core.Spec.FailureDomains = "Mixed-Case", []string{"1", "2"}
		p.created().settled()

		ids, vm := p.Azure.Spec.ProviderIDList, p.vms()[0]
		Expect(ids).To(And(Equal(slices.Sorted(slices.Values(p.ids()))), HaveEach(ContainSubstring("/resourceGroups/mixed-case/providers/Microsoft.Compute/"))))
		Expect(p.vms()).To(HaveEach(And(HaveField("Image", HaveSuffix("/capi-ubun2-2404/Versions/1.33.2")), HaveField("Zone", BeElementOf("1", "2")), HaveField("CustomData", "#cloud-config\n"))))
		Expect(p.tags()).To(And(HaveKeyWithValue(ownerTag, "shop/"+p.set), HaveKeyWithValue("sigs.k8s.io_cluster-api-provider-azure_cluster_shop", "owned")))
		Expect(json.Marshal(p.Azure.Status.Capacity)).To(MatchJSON(`{"cpu":"2","memory":"8Gi","ephemeral-storage":"64Gi"}`))
		Expect(fresh(secret("shop", p.set+"-azure-json")).Data["worker-node-azure.json"]).To(ContainSubstring(`"resourceGroup": "Mixed-Case"`))
		Eventually(func() infrav1.AzureMachinePoolMachineStatus { return fresh(p.recordOf(vm)).Status }).Should(And(
			HaveField("Ready", true), HaveField("LatestModelApplied", true), HaveField("Version", capz.Version), HaveField("NodeRef.Name", nodes.Name(vm))))
		Eventually(says(p.machineOf(vm), "Available")).Should(HavePrefix("True "))
		Expect(env.Management.Kubectl(ctx, "", "get", "amp", "-n", "shop", p.set)).To(MatchRegexp(`shop +True +Ready +11 +0 +Standard_D2s_v3`))
		Expect(writes(p.id())).To(HaveLen(1))
		p.expectRest()

		p.scale(0)
		p.replaced(p.vms()...)
		Expect(p.Azure.Status).To(And(HaveField("Ready", true), HaveField("Replicas", BeZero()), HaveField("Capacity", HaveKey(corev1.ResourceCPU))))
		Eventually(func() error { _, err := node(vm); return err }).Should(MatchError(ContainSubstring("not found")))
		remove(p.Core)
		awaitGone(p.Core, p.Azure, secret("shop", p.set+"-azure-json"))
		Expect(env.Resources("Mixed-Case")).To(HaveLen(2), "only the group and its network")
	})

	It("rolls every VM for a new size, one surge at a time, and drains each first", Label("CAPZ#2972", "CAPZ#1484"), func() {
		p := running(2, "")
		old := p.vms()
		release := Must(env.HoldDrain(ctx, nodes.Name(old[0])))
		env.Nodes.KeepUnready(func(vm azure.VM) bool { return vm.Size == bigger })
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		awaitReason(p.Azure, "WaitingForNodes", "2 of 3")
		awaitReads(p.id(), 2)
		expectNodes(old)
		Expect(says(p.Azure, infrav1.ScaleSetModelUpdated)()).To(HavePrefix("False RollingOut"))

		env.Nodes.KeepUnready(nil)
		Eventually(says(p.machineOf(old[0]), "Deleting")).Should(HavePrefix("True DrainingNode"))
		awaitReads(p.id(), 3)
		Expect(calls(p.id(), deleteVMs)).To(BeEmpty())

		hold(deleteVMs)
		Expect(release(ctx)).To(Succeed())
		Eventually(p.vms).Should(ContainElement(HaveField("State", "Deleting")))
		restart()
		awaitReads(p.id(), 3)
		Expect(p.vms()).To(HaveLen(3))
		expectNodes(old[1:])

		hold()
		p.replaced(old...)
		Expect(p.vms()).To(HaveExactElements(HaveField("ID", HaveSuffix("/2")), HaveField("ID", HaveSuffix("/3"))))
		Expect(p.vms()).To(HaveEach(HaveField("Size", bigger)))
	})

	It("never rolls for tags or tokens, and keeps what others have added", Label("CAPZ#5019"), func() {
		cluster := ownCluster()
		p := draft(cluster, 1, `additionalTags: {team: a, gone: soon}`).created().settled()
		first := p.vms()[0]
		env.Simulator.AddNetwork(azure.Network{Subscription: capz.Subscription, ResourceGroup: p.group, Location: capz.Location, Name: "other", LoadBalancer: "services", BackendPools: []string{"all"}})
		backend := path.Dir(path.Dir(path.Dir(p.id()))) + "/Microsoft.Network/loadBalancers/services/backendAddressPools/all"
		p.byHand(func(set *armcompute.VirtualMachineScaleSet) {
			profile := set.Properties.VirtualMachineProfile
			set.Tags["policy"], profile.ExtensionProfile = new("theirs"), &armcompute.VirtualMachineScaleSetExtensionProfile{Extensions: []*armcompute.VirtualMachineScaleSetExtension{{Name: new("monitor")}}}
			profile.NetworkProfile.NetworkInterfaceConfigurations[0].Properties.IPConfigurations[0].Properties.LoadBalancerBackendAddressPools = []*armcompute.SubResource{{ID: &backend}}
		})
		rotate(cluster, "second token")
		awaitReads(p.id(), 2)
		Expect(writes(p.id())).To(HaveLen(1))

		edit(p.Azure, `spec: {additionalTags: {team: b, gone: null}}`)
		Eventually(p.tags).Should(And(HaveKeyWithValue("team", "b"), HaveKey("policy"), Not(HaveKey("gone"))))
		p.scale(2)
		Expect(p.settled().vms()).To(HaveExactElements(first, HaveField("CustomData", "second token")))

		edit(p.Core, `spec: {replicas: 1, template: {spec: {version: v1.33.3}}}`)
		p.replaced(p.vms()...)
		Expect(p.vms()).To(HaveExactElements(HaveField("Image", HaveSuffix("/1.33.3"))))
		Expect(json.Marshal(p.inAzure())).To(And(ContainSubstring(backend), ContainSubstring(`"monitor"`), ContainSubstring(`"theirs"`)))
	})

	It("ends with the same scale set whether a spec was set, changed or cleared", func() {
		const full = `{identity: UserAssigned, userAssignedIdentities: [{providerID: "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/a"}],
  template: {vmSize: Standard_D4s_v3, image: {marketplace: {publisher: p, offer: o, sku: s, version: latest, thirdPartyImage: true}},
    osDisk: {diskSizeGB: 100, diffDiskSettings: {option: Local}}, dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: Premium_LRS}}],
    networkInterfaces: [{privateIPConfigs: 2}, {acceleratedNetworking: false}]}}`
		model := func(p pool) string {
			set := p.settled().inAzure()
			set.Properties.VirtualMachineProfile.OSProfile.LinuxConfiguration.SSH = nil
			return strings.ReplaceAll(string(Must(json.Marshal([]any{set.SKU, set.Plan, set.Identity, set.Tags[modelTag], set.Properties.VirtualMachineProfile}))), p.set, "")
		}
		bare, equipped := draft(shop, 0, "").created(), draft(shop, 0, full).created()
		wantBare, wantFull := model(bare), model(equipped)
		edit(bare.Azure, "spec: %s", full)
		edit(equipped.Azure, `spec: {identity: null, userAssignedIdentities: null,
  template: {vmSize: Standard_D2s_v3, image: null, osDisk: {diskSizeGB: null, diffDiskSettings: null}, dataDisks: null, networkInterfaces: null}}`)
		Expect(model(bare)).To(MatchJSON(wantFull))
		Expect(model(equipped)).To(MatchJSON(wantBare))

		bare.byHand(func(set *armcompute.VirtualMachineScaleSet) { set.SKU.Name = new(capz.Size) })
		Eventually(func() string { return *bare.inAzure().SKU.Name }).Should(Equal(bigger))
	})

	It("scales and rolls a Flexible set by deleting its VMs", Label("CAPZ#3077"), func() {
		configure(func(s *azure.Settings) { s.CapacityFallsEarly = true })
		p := running(3, `orchestrationMode: Flexible`)
		old := p.vms()
		Expect(p.Azure.Spec.ProviderIDList).To(HaveEach(MatchRegexp(`/virtualMachines/` + p.set + `_[0-9a-f]{8}$`)))
		p.scale(1)
		Expect(p.settled().vms()).To(HaveLen(1))
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		p.replaced(old...)
		Expect(p.vms()).To(HaveExactElements(HaveField("Size", bigger)))
		remove(p.Core)
		awaitGone(p.Azure)
		Expect(env.Resources("shop")).NotTo(ContainElement(ContainSubstring(p.set)))
	})

	It("keeps two Windows pools apart whose short names collide", func() {
		pools := make([]pool, 2)
		for i, name := range []string{"first-windows", "other-windows"} {
			pools[i] = pool{shop.NewPool(name, 1), "shop", "win-ndows"}
			pools[i].Azure.Spec.Template.OSDisk.OSType = infrav1.Windows
		}
		vms := pools[0].created().settled().vms()
		Expect(vms).To(HaveExactElements(And(HaveField("Windows", true), HaveField("Image", ContainSubstring("capi-win-2022-containerd")))))
		awaitReason(pools[1].created().Azure, "OwnedByAnother", "shop/first-windows")
		remove(pools[1].Core)
		awaitGone(pools[1].Azure)
		Expect(pools[0].vms()).To(Equal(vms))
		remove(pools[0].Core)
	})

	It("drains before it deletes, and makes no machine meanwhile", Label("CAPZ#4955", "CAPZ#6198"), func() {
		p := running(2, "")
		vms := p.vms()
		release := Must(env.HoldDrain(ctx, nodes.Name(vms[0])))
		remove(p.Core)
		awaitReason(p.Azure, "Draining", p.machineOf(vms[0]).Name)
		Expect(env.Simulator.Autoscale(p.id(), 3)).To(Succeed())
		awaitReads(p.id(), 3)
		Expect(writes(p.id())).To(HaveLen(1))
		awaitGone(p.recordOf(p.vms()[2]))

		Expect(release(ctx)).To(Succeed())
		awaitGone(p.Core, p.Azure, p.machineOf(vms[0]), p.machineOf(vms[1]), p.recordOf(vms[0]))
		Expect(env.Resources("shop")).NotTo(ContainElement(p.id()))
	})

	It("drains a VM whose AzureMachinePoolMachine is deleted by hand", func() {
		p := running(1, "")
		vm := p.vms()[0]
		release := Must(env.HoldDrain(ctx, nodes.Name(vm)))
		remove(p.recordOf(vm))
		Eventually(says(p.machineOf(vm), "Deleting")).Should(HavePrefix("True DrainingNode"))
		awaitReads(p.id(), 3)
		Expect(p.vms()).To(ContainElement(vm))
		Expect(release(ctx)).To(Succeed())
		p.replaced(vm)
	})

	It("gives a drain no longer than its MachinePool allows", func() {
		p := running(1, "")
		vm := p.vms()[0]
		Must(env.HoldDrain(ctx, nodes.Name(vm)))
		edit(p.Core, `spec: {replicas: 0, template: {spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}}`)
		// Cluster API would look again only after 20 s.
		Eventually(func() []azure.VM {
			_ = tryEdit(p.machineOf(vm), `metadata: {annotations: {poke: %q}}`, unique(""))
			return p.vms()
		}).Should(BeEmpty())
	})

	It("leaves the Machines of the pool that has taken its place, whatever that is called", func() {
		old := running(0, "")
		name := old.set + "-flex"
		next := pool{shop.NewPool(name, 1), old.group, name}
		next.Core, next.Azure.Spec.OrchestrationMode = old.Core, infrav1.Flexible
		Expect(env.Management.Create(ctx, next.Azure)).To(Succeed())
		edit(old.Core, `spec: {replicas: 1, template: {spec: {infrastructureRef: {name: %s}}}}`, name)
		vms := next.settled().vms()
		awaitReason(old.Azure, "NotReferenced", "deletes what it has")
		remove(old.Azure)
		awaitGone(old.Azure)
		Expect(fresh(next.machineOf(vms[0])).DeletionTimestamp).To(BeNil())
		Expect(env.Resources("shop")).NotTo(ContainElement(old.id()))
	})

	It("is cleaned up when its Cluster, identity and network are all deleted at once", func() {
		cluster := ownCluster()
		p := draft(cluster, 1, "").created().settled()
		Must(env.HoldDrain(ctx, nodes.Name(p.vms()[0])))
		identity := &infrav1.AzureClusterIdentity{ObjectMeta: named(cluster.Namespace, capz.Identity)}
		altered = true
		Expect(provider.Kill()).To(Succeed())
		remove(cluster.Cluster, identity, &infrav1.AzureNetwork{ObjectMeta: named(cluster.Namespace, capz.Network)}, p.Core, p.Azure)
		restart()
		awaitGone(p.Azure, identity, cluster.Cluster)
		Expect(env.Resources(p.group)).To(HaveLen(2))
	})

	It("does nothing while it or its Cluster is paused", func() {
		cluster := ownCluster()
		p, other := draft(cluster, 1, "").created().settled(), running(0, "")
		for n, pause := range []struct {
			object  client.Object
			on, off string
		}{
			{cluster.Cluster, `spec: {paused: true}`, `spec: {paused: false}`},
			{p.Azure, `metadata: {annotations: {cluster.x-k8s.io/paused: ""}}`, `metadata: {annotations: {cluster.x-k8s.io/paused: null}}`},
		} {
			edit(pause.object, "%s", pause.on)
			Eventually(says(p.Azure, "Paused")).Should(HavePrefix("True "))
			before := len(calls(p.id()))
			edit(p.Azure, `spec: {additionalTags: {round: "%d"}}`, n)
			awaitReads(other.id(), 2)
			Expect(calls(p.id())).To(HaveLen(before))
			edit(pause.object, "%s", pause.off)
			Eventually(p.tags).Should(HaveKeyWithValue("round", strconv.Itoa(n)))
			Expect(p.settled().Azure.Status.Conditions).NotTo(ContainElement(HaveField("Type", "Paused")))
		}
	})

	It("is left to the shard that its label names", func() {
		restart("--watch-filter=blue", "--leader-elect=false")
		mine, theirs := draft(shop, 1, ""), draft(shop, 1, "").created()
		mine.Azure.Labels = map[string]string{clusterv1.WatchLabel: "blue"}
		mine.created().settled()
		Expect(calls(theirs.id())).To(BeEmpty())
		edit(theirs.Azure, `metadata: {labels: {%s: blue}}`, clusterv1.WatchLabel)
		theirs.settled()
	})
})
