package capztest

import (
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// PreDrainHook is the annotation that the operator keeps on its Machines.
const PreDrainHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/azure.microoperators.io"

// sshPublicKey spares the operator the slow generation of an RSA key for each pool. It has no private half.
var sshPublicKey = base64.StdEncoding.EncodeToString([]byte("ssh-ed25519 " + base64.StdEncoding.EncodeToString(
	[]byte("\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20"+strings.Repeat("k", 32)))))

// Pool is a scale-set pool, with the resource group and the name of its scale set.
type Pool struct {
	capz.Pool
	Group, ScaleSet string

	h *Harness
}

// PoolAt returns the Pool for objects whose scale set has that group and name.
func (h *Harness) PoolAt(objects capz.Pool, group, scaleSet string) Pool {
	return Pool{Pool: objects, Group: group, ScaleSet: scaleSet, h: h}
}

// NewPool returns a pool that is not yet created, with YAML merged over its spec.
func (h *Harness) NewPool(cluster capz.Cluster, replicas int32, spec string) Pool {
	h.T.Helper()
	name := h.Unique("p")
	p := h.PoolAt(cluster.NewPool(name, replicas), cluster.Name, name)
	p.Azure.Spec.Template.SSHPublicKey = sshPublicKey
	h.Expect(yaml.UnmarshalStrict([]byte(spec), &p.Azure.Spec)).To(Succeed())
	h.DeleteAfterTest(p.Core)
	return p
}

// RunningPool creates a pool in Shop, and waits until it has settled.
func (h *Harness) RunningPool(replicas int32, spec string) Pool {
	h.T.Helper()
	return h.NewPool(h.Shop(), replicas, spec).Created().AwaitSettled()
}

// RotateToken replaces a Cluster's bootstrap data.
func (h *Harness) RotateToken(cluster capz.Cluster, token string) {
	h.T.Helper()
	h.Expect(h.SetBootstrapData(ctx, cluster.Namespace, cluster.Name, capz.BootstrapSecret, token)).To(Succeed())
}

// Created creates both objects.
func (p Pool) Created() Pool {
	p.h.T.Helper()
	p.h.Expect(p.Create(ctx)).To(Succeed())
	return p
}

// AwaitSettled waits until capz.Pool.Settled holds.
func (p Pool) AwaitSettled() Pool {
	p.h.T.Helper()
	// WithContext would turn the default timeout off.
	p.h.Eventually(p.Settled).WithArguments(ctx).Should(Succeed())
	return p
}

// ID returns the scale set's ID.
func (p Pool) ID() string { return capz.ScaleSetID(p.Group, p.ScaleSet) }

// VMs returns the scale set's VMs, oldest first.
func (p Pool) VMs() []azure.VM {
	return slices.DeleteFunc(p.h.VMs(p.Group), func(vm azure.VM) bool { return vm.ScaleSet != p.ScaleSet })
}

// ProviderIDs returns those of VMs.
func (p Pool) ProviderIDs() (ids []string) {
	for _, vm := range p.VMs() {
		ids = append(ids, vm.ProviderID)
	}
	return ids
}

// AwaitReplaced waits until the pool has settled without those VMs.
func (p Pool) AwaitReplaced(old ...azure.VM) {
	p.h.T.Helper()
	for _, vm := range old {
		p.h.Eventually(p.ProviderIDs).ShouldNot(ContainElement(vm.ProviderID))
		p.h.Eventually(func() []string { return Fresh(p.h, p.Azure).Spec.ProviderIDList }).
			ShouldNot(ContainElement(vm.ProviderID))
	}
	p.AwaitSettled()
	p.h.Expect(p.Azure.Spec.ProviderIDList).To(ConsistOf(p.ProviderIDs()))
}

// ScaleTo sets the MachinePool's replicas.
func (p Pool) ScaleTo(replicas int32) {
	p.h.T.Helper()
	p.h.Expect(p.Scale(ctx, replicas)).To(Succeed())
}

// InAzure reads the scale set.
func (p Pool) InAzure() armcompute.VirtualMachineScaleSet {
	p.h.T.Helper()
	reply, err := p.h.SDK.Sets.Get(ctx, p.Group, p.ScaleSet, nil)
	p.h.Expect(err).NotTo(HaveOccurred())
	return reply.VirtualMachineScaleSet
}

// Tags reads the scale set's tags.
func (p Pool) Tags() map[string]string { return PlainTags(p.InAzure().Tags) }

// EditInAzure changes the scale set as somebody else would.
func (p Pool) EditInAzure(change func(*armcompute.VirtualMachineScaleSet)) {
	p.h.T.Helper()
	set := p.InAzure()
	change(&set)
	p.h.Check(p.h.SDK.Sets.BeginCreateOrUpdate(ctx, p.Group, p.ScaleSet, set, nil))
}

// MachineOf returns the key of a VM's Machine.
func (p Pool) MachineOf(vm azure.VM) *clusterv1.Machine {
	return &clusterv1.Machine{
		ObjectMeta: Named(p.Azure.Namespace, p.Azure.Name+"-"+strings.ReplaceAll(path.Base(vm.ID), "_", "-")),
	}
}

// InfraMachineOf returns the key of a VM's AzureMachinePoolMachine.
func (p Pool) InfraMachineOf(vm azure.VM) *infrav1.AzureMachinePoolMachine {
	return &infrav1.AzureMachinePoolMachine{ObjectMeta: p.MachineOf(vm).ObjectMeta}
}

// ExpectIdle fails if the next resyncs write to the scale set or to its objects. All of its VMs must be healthy.
func (p Pool) ExpectIdle() {
	p.h.T.Helper()
	p.awaitMachines()
	p.h.ExpectIdle(p.ID(), p.Azure.Namespace, p.Azure.Name)
}

// awaitMachines waits for the writes that can come after a pool has settled: each Machine's hook, each infra machine's
// status, and the operator's requests that Cluster API count the Machines again.
func (p Pool) awaitMachines() {
	p.h.T.Helper()
	vms := p.VMs()
	for _, vm := range vms {
		p.h.Eventually(func() map[string]string { return Fresh(p.h, p.MachineOf(vm)).Annotations }).
			Should(HaveKey(PreDrainHook))
		p.h.Eventually(func() infrav1.AzureMachinePoolMachineStatus { return Fresh(p.h, p.InfraMachineOf(vm)).Status }).
			Should(And(HaveField("Ready", true), HaveField("Version", Not(BeEmpty()))))
	}
	p.h.Eventually(p.Counts).Should(HaveEach(len(vms)))
}

// Counts returns the MachinePool's ready and available replicas.
func (p Pool) Counts() []int {
	status := Fresh(p.h, p.Core).Status
	return []int{int(ptr.Deref(status.ReadyReplicas, 0)), int(ptr.Deref(status.AvailableReplicas, 0))}
}

// AzureJSON returns every file of the pool's Secret.
func (p Pool) AzureJSON() string {
	return fmt.Sprintf("%s", Fresh(p.h, Secret(p.Azure.Namespace, p.Azure.Name+"-azure-json")).Data)
}

// NewCAPZPool makes a scale set as CAPZ does, with one VM of a size that CAPZ never rolled, and CAPZ's objects for it.
func (h *Harness) NewCAPZPool(cluster capz.Cluster) (Pool, *unstructured.Unstructured) {
	h.T.Helper()
	p := h.NewPool(cluster, 2, `template: {sshPublicKey: ""}`)
	set := Decode[armcompute.VirtualMachineScaleSet](h, `
location: westeurope
tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_%[1]s: owned, Name: %[2]s}
sku: {name: Standard_D4s_v3, capacity: 1}
properties:
  overprovision: false
  upgradePolicy: {mode: Manual}
  virtualMachineProfile:
    extensionProfile: {extensions: [{name: CAPZ.Linux.Bootstrapping}]}
    osProfile: {computerNamePrefix: %[2]s, adminUsername: capi, adminPassword: not-a-real-one}
    storageProfile: {imageReference: {communityGalleryImageId:
      /CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/capi-ubun2-2404/Versions/1.33.2}}
    networkProfile:
      networkInterfaceConfigurations:
        - name: %[2]s-nic-0
          properties: {enableAcceleratedNetworking: true, ipConfigurations: [{name: ipConfig0,
  properties: {subnet: {id: %[3]s/Microsoft.Network/virtualNetworks/main/subnets/nodes}}}]}`,
		cluster.Name, p.ScaleSet, path.Dir(path.Dir(path.Dir(p.ID()))))
	h.Check(capz.AwaitOperation(h.SDK.Sets.BeginCreateOrUpdate(ctx, p.Group, p.ScaleSet, set, nil)))
	set.SKU = &armcompute.SKU{Name: new(capz.Size), Capacity: new(int64(2))}
	h.Check(capz.AwaitOperation(h.SDK.Sets.BeginCreateOrUpdate(ctx, p.Group, p.ScaleSet, set, nil)))

	create := func(kind, name string, spec map[string]any, status string) *unstructured.Unstructured {
		object := capz.Object(capz.CAPZ(kind), cluster.Namespace, name)
		object.SetLabels(
			map[string]string{clusterv1.ClusterNameLabel: cluster.Name, clusterv1.MachinePoolNameLabel: p.ScaleSet},
		)
		object.Object["spec"] = spec
		h.Expect(h.Client.Create(ctx, object)).To(Succeed())
		h.Expect(h.Client.Status().Patch(ctx, object, lab.MergePatch(`{"status":`+status+`}`))).
			To(Succeed())
		return object
	}
	theirs := create(
		"AzureMachinePool",
		p.ScaleSet,
		map[string]any{"providerID": "azure://" + p.ID(), "providerIDList": []any{p.ProviderIDs()[0], p.ProviderIDs()[1]}},
		`{"ready":true,"replicas":2,"infrastructureMachineKind":"AzureMachinePoolMachine"}`,
	)
	for _, vm := range p.VMs() {
		create(
			"AzureMachinePoolMachine",
			p.MachineOf(vm).Name,
			map[string]any{"providerID": vm.ProviderID},
			`{"ready":true}`,
		)
	}
	p.Core.Spec.Template.Spec.InfrastructureRef.APIGroup = infrav1.CAPZGroup
	h.Expect(h.Client.Create(ctx, p.Core)).To(Succeed())
	for _, vm := range p.VMs() {
		h.Eventually(h.Condition(p.MachineOf(vm), "NodeReady")).Should(HavePrefix("True "))
	}
	return p, theirs
}
