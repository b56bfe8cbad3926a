package suite_test

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const capzVersion, ourVersion = infrav1.CAPZGroup + "/v1beta1", "azure.microoperators.io/v1beta1"

// switched changes the apiVersion line above each of the kinds, in objects and in references, and nothing else.
func switched(manifests, kinds string) string {
	return regexp.MustCompile(regexp.QuoteMeta(capzVersion)+`(\n *kind: (?:`+kinds+`)\n)`).ReplaceAllString(manifests, ourVersion+"$1")
}

// theirPool makes a scale set as CAPZ does, with one VM of a size that CAPZ never rolled, and CAPZ's objects for it.
func theirPool(cluster capz.Cluster) (pool, *unstructured.Unstructured) {
	GinkgoHelper()
	p := draft(cluster, 2, "")
	var set armcompute.VirtualMachineScaleSet
	Expect(json.Unmarshal(Must(yaml.YAMLToJSON(fmt.Appendf(nil, `
location: westeurope
tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_%[1]s: owned, Name: %[2]s}
sku: {name: Standard_D4s_v3, capacity: 1}
properties:
  overprovision: false
  upgradePolicy: {mode: Manual}
  virtualMachineProfile:
    extensionProfile: {extensions: [{name: CAPZ.Linux.Bootstrapping}]}
    osProfile: {computerNamePrefix: %[2]s, adminUsername: capi, adminPassword: not-a-real-one}
    storageProfile: {imageReference: {communityGalleryImageId: /CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/capi-ubun2-2404/Versions/1.33.2}}
    networkProfile:
      networkInterfaceConfigurations:
        - name: %[2]s-nic-0
          properties: {enableAcceleratedNetworking: true, ipConfigurations: [{name: ipConfig0, properties: {subnet: {id: %[3]s/Microsoft.Network/virtualNetworks/main/subnets/nodes}}}]}`,
		cluster.Name, p.set, path.Dir(path.Dir(path.Dir(p.id())))))), &set)).To(Succeed())
	Must(capz.AwaitOperation(env.SDK.Sets.BeginCreateOrUpdate(ctx, p.group, p.set, set, nil)))
	set.SKU = &armcompute.SKU{Name: new(capz.Size), Capacity: new(int64(2))}
	Must(capz.AwaitOperation(env.SDK.Sets.BeginCreateOrUpdate(ctx, p.group, p.set, set, nil)))

	create := func(kind, name string, spec map[string]any, status string) *unstructured.Unstructured {
		object := capz.Object(capz.CAPZ(kind), cluster.Namespace, name)
		object.SetLabels(map[string]string{clusterv1.ClusterNameLabel: cluster.Name, clusterv1.MachinePoolNameLabel: p.set})
		object.Object["spec"] = spec
		Expect(env.Management.Create(ctx, object)).To(Succeed())
		Expect(env.Management.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
		return object
	}
	theirs := create("AzureMachinePool", p.set, map[string]any{"providerID": "azure://" + p.id(), "providerIDList": []any{p.ids()[0], p.ids()[1]}},
		`{"ready":true,"replicas":2,"infrastructureMachineKind":"AzureMachinePoolMachine"}`)
	for _, vm := range p.vms() {
		create("AzureMachinePoolMachine", p.machineOf(vm).Name, map[string]any{"providerID": vm.ProviderID}, `{"ready":true}`)
	}
	p.Core.Spec.Template.Spec.InfrastructureRef.APIGroup = infrav1.CAPZGroup
	Expect(env.Management.Create(ctx, p.Core)).To(Succeed())
	for _, vm := range p.vms() {
		Eventually(says(p.machineOf(vm), "NodeReady")).Should(HavePrefix("True "))
	}
	return p, theirs
}

var _ = Describe("Beside CAPZ", func() {
	BeforeEach(func() { Expect(env.InstallCAPZ(ctx)).To(Succeed()) })

	DescribeTable("a template's pools work with only their apiVersion changed", func(file string, sets map[string]string) {
		name := unique("t")
		Expect(env.Management.Create(ctx, &corev1.Namespace{ObjectMeta: named("", name)})).To(Succeed())
		Expect(env.AddKubeconfig(ctx, name, name)).To(Succeed())
		Expect(env.Apply(ctx, name, switched(Must(capz.TemplateVariables(name).Render(shared(file))), "AzureMachinePool"))).To(Succeed())
		var pools []pool
		for suffix, set := range sets {
			p := pool{env.Pool(name, name+suffix), name, strings.ReplaceAll(set, "NAME", name)}.settled()
			Expect(p.vms()).To(And(HaveLen(2), HaveEach(HaveField("CustomData", ContainSubstring("node-subnet")))), "the bootstrap data holds azure.json")
			pools = append(pools, p)
		}
		edit(capz.Object(capz.CAPZ("AzureCluster"), name, name), `spec: {additionalTags: {from: cluster}}`)
		Eventually(pools[0].tags).Should(HaveKeyWithValue("from", "cluster"))

		remove(&clusterv1.Cluster{ObjectMeta: named(name, name)})
		for _, p := range pools {
			awaitGone(p.Azure)
		}
		Expect(env.VMs(name)).To(BeEmpty())
		Expect(provider.Writes()).NotTo(ContainElement(And(HaveField("ObjectRef.Namespace", name), HaveField("RequestURI", ContainSubstring(infrav1.CAPZGroup)))))
	},
		Entry("Linux", "cluster-template-machinepool.yaml", map[string]string{"-mp-0": "NAME-mp-0"}),
		Entry("Windows", "cluster-template-machinepool-windows.yaml", map[string]string{"-mp-0": "NAME-mp-0", "-mp-win": "win-p-win"}),
	)

	It("a running scale set is adopted only when all is clear, and handed back, with no VM replaced and no Node lost", func() {
		p, theirs := theirPool(ownCluster())
		vms, machine := p.vms(), fresh(p.machineOf(p.vms()[0]))
		p.Azure.Spec.Template.OSDisk.DiskSizeGB = 99
		Expect(env.Management.Create(ctx, p.Azure)).To(Succeed())
		edit(p.Core, `spec: {replicas: 1, template: {spec: {infrastructureRef: {apiGroup: azure.microoperators.io}}}}`)
		awaitReason(p.Azure, "NotAdopted", infrav1.AdoptAnnotation)
		annotate(p.Azure, infrav1.AdoptAnnotation, "true")
		awaitReason(p.Azure, "CAPZActive")
		annotate(theirs, clusterv1.PausedAnnotation, "")
		awaitReason(p.Azure, "SpecDiffers", "diskSizeGB is 30 in Azure and 99", "number of VMs is 2 in Azure and 1")
		Expect(writes(p.id())).To(BeEmpty())

		p.scale(2)
		edit(p.Azure, `spec: {template: {osDisk: {diskSizeGB: 30}}}`)
		p.settled().expectRest()
		Expect(fresh(machine)).To(And(HaveField("UID", machine.UID), HaveField("Spec.InfrastructureRef.APIGroup", infrav1.GroupVersion.Group)))
		Expect(writes(p.id())).To(HaveExactElements(HaveField("Operation", patchSet)))

		edit(p.Core, `spec: {template: {spec: {infrastructureRef: {apiGroup: %s}}}}`, infrav1.CAPZGroup)
		awaitReason(p.Azure, "NotReferenced")
		remove(p.Azure)
		awaitGone(p.Azure, p.recordOf(vms[0]))
		Eventually(says(machine, "NodeReady")).Should(HavePrefix("True "))
		Expect(p.tags()).To(And(Not(HaveKey(ownerTag)), HaveKey("Name")))
		Expect(p.vms()).To(Equal(vms))
		expectNodes(vms)
	})

	It("the migration page's steps for a scale set remove CAPZ's objects, and keep every Machine, Node and VM", func() {
		p, theirs := theirPool(ownCluster())
		vms, old := p.vms(), []client.Object{}
		for _, vm := range vms {
			old = append(old, capz.Object(capz.CAPZ("AzureMachinePoolMachine"), p.Azure.Namespace, p.machineOf(vm).Name))
		}
		old = append(old, theirs)
		for _, object := range old {
			annotate(object, clusterv1.PausedAnnotation, "")
		}
		machine := fresh(p.machineOf(vms[0]))
		p.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
		Expect(env.Management.Create(ctx, p.Azure)).To(Succeed())
		edit(p.Core, `spec: {template: {spec: {infrastructureRef: {apiGroup: azure.microoperators.io}}}}`)
		p.settled()
		Eventually(p.Machines).WithContext(ctx).Should(HaveEach(HaveField("Spec.InfrastructureRef.APIGroup", infrav1.GroupVersion.Group)))

		remove(old...)
		awaitGone(old...)
		awaitReads(p.id(), 2)
		Expect(p.settled().vms()).To(Equal(vms))
		Expect(fresh(machine).UID).To(Equal(machine.UID))
		expectNodes(vms)
	})

	It("a pool with the policy Retain leaves its VMs and Nodes, and another can adopt them", func() {
		p := running(2, `deletionPolicy: Retain`)
		vms := p.vms()
		remove(p.Core)
		awaitGone(p.Core, p.Azure, p.machineOf(vms[0]), p.machineOf(vms[1]))
		expectNodes(vms)

		again := pool{shop.NewPool(p.set, 2), p.group, p.set}
		again.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
		Expect(again.created().settled().vms()).To(Equal(vms))
		Expect(calls(p.id(), deleteSet, deleteVMs)).To(BeEmpty())
	})

	It("a forged providerID deletes no other pool's scale set", func() {
		victim, forger := running(1, ""), running(0, "")
		edit(forger.Azure, `spec: {providerID: "azure://%s"}`, victim.id())
		awaitReason(forger.Azure, "CannotMove")
		remove(forger.Core)
		awaitGone(forger.Azure)
		Expect(writes(victim.id())).To(HaveLen(1))
		Expect(victim.tags()).To(HaveKeyWithValue(ownerTag, "shop/"+victim.set))
	})

	It("installing changes none of its CRDs, and taking its group is refused", func() {
		versions := func() (all []string) {
			var crds apiextensionsv1.CustomResourceDefinitionList
			Expect(env.Management.List(ctx, &crds)).To(Succeed())
			for _, crd := range crds.Items {
				if crd.Spec.Group == infrav1.CAPZGroup {
					all = append(all, fmt.Sprint(crd.Name, crd.Generation, crd.Labels, crd.Annotations))
				}
			}
			return all
		}
		before := versions()
		Expect(before).To(ContainElement(HavePrefix("azuremachinepools.")))
		Expect(provider.Upgrade(ctx, env.Values(lab.Values{"syncPeriod": "1s"}))).To(Succeed())
		Expect(provider.Upgrade(ctx, env.Values(lab.Values{"apiGroup": infrav1.CAPZGroup}))).To(MatchError(ContainSubstring("another controller's")))
		altered = true
		Expect(provider.Start(ctx, "--api-group="+infrav1.CAPZGroup)).To(Succeed())
		Eventually(provider.ExitCode).Should(Equal(1))
		Expect(provider.Log()).To(MatchRegexp(`^[^\n]*azuremachinepools.infrastructure.cluster.x-k8s.io is another controller's[^\n]*\n$`))
		Expect(versions()).To(Equal(before))
	})
})
