package suite_test

import (
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const (
	bigger      = "Standard_D4s_v3"
	ownerTag    = "microoperators.io_capz-machinepool_owner"
	modelTag    = "microoperators.io_capz-machinepool_model"
	putSet      = "VirtualMachineScaleSets.CreateOrUpdate"
	patchSet    = "VirtualMachineScaleSets.Update"
	deleteSet   = "VirtualMachineScaleSets.Delete"
	deleteVMs   = "VirtualMachineScaleSets.DeleteInstances"
	listVMs     = "VirtualMachineScaleSetVMs.List"
	getSet      = "VirtualMachineScaleSets.Get"
	managedBy   = clusterv1.ReplicasManagedByAnnotation
	deleteFirst = clusterv1.DeleteMachineAnnotation
)

// pool is one with the place of its scale set.
type pool struct {
	capz.Pool
	group, set string
}

// draft returns a pool with YAML merged over its spec. It is deleted when the spec ends.
func draft(cluster capz.Cluster, replicas int32, spec string) pool {
	GinkgoHelper()
	name := unique("p")
	p := pool{cluster.NewPool(name, replicas), cluster.Name, name}
	Expect(yaml.UnmarshalStrict([]byte(spec), &p.Azure.Spec)).To(Succeed())
	DeferCleanup(func() { remove(p.Core) })
	return p
}

func (p pool) created() pool {
	GinkgoHelper()
	Expect(p.Create(ctx)).To(Succeed())
	return p
}

func running(replicas int32, spec string) pool {
	GinkgoHelper()
	return draft(shop, replicas, spec).created().settled()
}

func (p pool) settled() pool {
	GinkgoHelper()
	// WithContext would turn the default timeout off.
	Eventually(p.Settled).WithArguments(ctx).Should(Succeed())
	return p
}

func (p pool) id() string { return capz.ScaleSetID(p.group, p.set) }

func (p pool) vms() []azure.VM {
	return slices.DeleteFunc(env.VMs(p.group), func(vm azure.VM) bool { return vm.ScaleSet != p.set })
}

func (p pool) ids() (ids []string) {
	for _, vm := range p.vms() {
		ids = append(ids, vm.ProviderID)
	}
	return ids
}

// replaced waits until the pool has settled without those VMs.
func (p pool) replaced(old ...azure.VM) {
	GinkgoHelper()
	for _, vm := range old {
		Eventually(p.ids).ShouldNot(ContainElement(vm.ProviderID))
		Eventually(func() []string { return fresh(p.Azure).Spec.ProviderIDList }).ShouldNot(ContainElement(vm.ProviderID))
	}
	p.settled()
	Expect(p.Azure.Spec.ProviderIDList).To(ConsistOf(p.ids()))
}

func (p pool) scale(replicas int32) {
	GinkgoHelper()
	Expect(p.Scale(ctx, replicas)).To(Succeed())
}

func (p pool) inAzure() armcompute.VirtualMachineScaleSet {
	GinkgoHelper()
	return Must(env.SDK.Sets.Get(ctx, p.group, p.set, nil)).VirtualMachineScaleSet
}

func (p pool) tags() map[string]string { return plain(p.inAzure().Tags) }

func plain(wire map[string]*string) map[string]string {
	tags := map[string]string{}
	for name, value := range wire {
		tags[name] = *value
	}
	return tags
}

// byHand changes the scale set as somebody else would.
func (p pool) byHand(change func(*armcompute.VirtualMachineScaleSet)) {
	GinkgoHelper()
	set := p.inAzure()
	change(&set)
	Must(env.SDK.Sets.BeginCreateOrUpdate(ctx, p.group, p.set, set, nil))
}

func (p pool) machineOf(vm azure.VM) *clusterv1.Machine {
	return &clusterv1.Machine{ObjectMeta: named(p.Azure.Namespace, p.Azure.Name+"-"+strings.ReplaceAll(path.Base(vm.ID), "_", "-"))}
}

func (p pool) recordOf(vm azure.VM) *infrav1.AzureMachinePoolMachine {
	return &infrav1.AzureMachinePoolMachine{ObjectMeta: p.machineOf(vm).ObjectMeta}
}

func (p pool) expectRest() {
	GinkgoHelper()
	expectRest(p.id(), p.Azure.Namespace, p.Azure.Name)
}

func rotate(cluster capz.Cluster, token string) {
	GinkgoHelper()
	Expect(env.SetBootstrapData(ctx, cluster.Namespace, cluster.Name, capz.BootstrapSecret, token)).To(Succeed())
}

func ownCluster() capz.Cluster {
	GinkgoHelper()
	return Must(env.AddCluster(ctx, unique("c")))
}
