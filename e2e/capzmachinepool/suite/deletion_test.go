package suite_test

import (
	"encoding/json"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const preDrainHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/azure.microoperators.io"

func removeInForeground(object client.Object) {
	GinkgoHelper()
	Expect(env.Management.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: named("", name)}
}

// whileStopped runs a function while the provider is down, so that Cluster API and Kubernetes get ahead of it.
func whileStopped(meanwhile func()) {
	GinkgoHelper()
	altered = true
	Expect(provider.Kill()).To(Succeed())
	meanwhile()
	restart()
}

// removeNamespaceStartingWith deletes a namespace, and keeps the namespace controller from the pool and its owners
// until first has run. That controller deletes whole collections, so its requests have no name.
func removeNamespaceStartingWith(p pool, first func()) {
	GinkgoHelper()
	namespace := p.Azure.Namespace
	policy := fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, resourceRules: [
    {apiGroups: ["*"], apiVersions: ["*"], operations: [DELETE], resources: [clusters, machinepools, azuremachinepools,
      azurenetworks, secrets, kubeadmcontrolplanes, machines, azuremachinepoolmachines]}]},
  validations: [{expression: "has(request.name) && request.name != '' && request.dryRun != true"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, namespace)
	Expect(lab.Apply(ctx, env.Management, policy)).To(Succeed())
	Eventually(func() error { return env.Management.Delete(ctx, p.Core, client.DryRunAll) }).Should(MatchError(ContainSubstring("denied")))
	remove(namespaceNamed(namespace))
	first()
	Expect(fresh(p.Core).DeletionTimestamp).To(BeNil())
	Must(env.Management.Kubectl(ctx, policy, "delete", "-f", "-"))
}

var _ = Describe("A retained scale-set pool", func() {
	DescribeTable("keeps its VMs, Nodes and pods", func(deleteIt func(capz.Cluster, pool)) {
		cluster := ownCluster()
		p := draft(cluster, 1, `deletionPolicy: Retain`).created().settled()
		vms := p.vms()
		machine, record := p.machineOf(vms[0]), p.recordOf(vms[0])
		Eventually(func() map[string]string { return fresh(machine).Annotations }).Should(HaveKey(preDrainHook))
		pod := Must(env.AddPod(ctx, nodes.Name(vms[0])))

		deleteIt(cluster, p)
		awaitGone(p.Azure, machine, record)
		Expect(p.vms()).To(Equal(vms))
		expectNodes(vms)
		expectRunning(pod)
	},
		Entry("when its MachinePool is deleted in the foreground", func(_ capz.Cluster, p pool) {
			whileStopped(func() {
				removeInForeground(p.Core)
				Eventually(says(p.machineOf(p.vms()[0]), "Deleting")).Should(HavePrefix("True "))
			})
			awaitGone(p.Core)
		}),
		Entry("when it has a second owner, as under a ClusterClass", func(cluster capz.Cluster, p pool) {
			second := metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: cluster.Name, UID: cluster.UID}
			edit(p.Azure, `metadata: {ownerReferences: %s}`, Must(json.Marshal(append(fresh(p.Azure).OwnerReferences, second))))
			whileStopped(func() {
				removeInForeground(p.Core)
				Eventually(says(p.machineOf(p.vms()[0]), "Deleting")).Should(HavePrefix("True "))
			})
		}),
		Entry("when its Machines are deleted just before its MachinePool", func(_ capz.Cluster, p pool) {
			machine := p.machineOf(p.vms()[0])
			remove(machine)
			Eventually(says(machine, "Deleting")).Should(HavePrefix("True "))
			remove(p.Core)
		}),
		Entry("when it is deleted in the foreground", func(_ capz.Cluster, p pool) { removeInForeground(p.Azure) }),
		Entry("when its Cluster is deleted in the foreground", func(cluster capz.Cluster, _ pool) {
			removeInForeground(cluster.Cluster)
			awaitGone(cluster.Cluster)
		}),
		Entry("when its namespace is deleted, starting with its Machines", func(_ capz.Cluster, p pool) {
			machine := p.machineOf(p.vms()[0])
			removeNamespaceStartingWith(p, func() {
				remove(machine)
				awaitGone(machine)
				awaitReads(p.id(), 2)
			})
		}),
		Entry("when its namespace is deleted, starting with its AzureMachinePoolMachines", func(_ capz.Cluster, p pool) {
			removeNamespaceStartingWith(p, func() {
				remove(p.recordOf(p.vms()[0]))
				awaitReason(p.Azure, "Deleting", "namespace")
			})
		}),
	)

	It("holds up its Cluster's deletion while CAPZ would delete its resource group", func() {
		Expect(env.InstallCAPZ(ctx)).To(Succeed())
		cluster := ownCluster()
		p := draft(cluster, 1, `deletionPolicy: Retain`).created().settled()
		vms := p.vms()
		tagGroup := func(tags map[string]*string) {
			Must(env.SDK.Groups.CreateOrUpdate(ctx, p.group, armresources.ResourceGroup{Location: new(capz.Location), Tags: tags}, nil))
		}
		tagGroup(map[string]*string{"sigs.k8s.io_cluster-api-provider-azure_cluster_" + cluster.Name: new("owned")})
		edit(cluster.Cluster, `spec: {infrastructureRef: {kind: AzureCluster}}`)
		remove(cluster.Cluster)
		awaitReason(p.Azure, "GroupWouldBeDeleted", p.group)
		tagGroup(map[string]*string{})
		awaitGone(p.Azure, cluster.Cluster)
		Expect(p.vms()).To(Equal(vms))
	})

	It("still replaces a Machine that is deleted, rolls and scales in", func() {
		p := running(2, `deletionPolicy: Retain`)
		vms := p.vms()
		remove(p.machineOf(vms[0]))
		p.replaced(vms[0])
		vms = p.vms()
		p.scale(1)
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		p.replaced(vms...)
		Expect(p.vms()).To(HaveExactElements(HaveField("Size", bigger)))
	})
})

var _ = Describe("An AKS cluster's pools", func() {
	DescribeTable("keep the cluster if one of them is retained, and the others go", func(deleteIt func(aks)) {
		k := newAKS().create("")
		awaitReady(k.addPool("data", 1, `mode: User, deletionPolicy: Retain`))
		vms := env.VMs(k.ready().name)
		awaitReady(k.addPool("batch", 1, `mode: User`))
		deleteIt(k.ready())
		awaitGone(k.cluster(), k.plane(), k.pool("batch"))
		Expect(env.VMs(k.name)).To(Equal(vms))
		expectNodes(vms)
		Expect(plain(k.inAzure().Tags)).NotTo(HaveKey(ownerTag))
	},
		Entry("with the Cluster", func(k aks) { remove(k.cluster()) }),
		Entry("with the Cluster in the foreground", func(k aks) { removeInForeground(k.cluster()) }),
		Entry("with the namespace", func(k aks) { remove(namespaceNamed(k.namespace)) }),
		Entry("with the MachinePools first", func(k aks) {
			remove(k.machinePool("data"), k.machinePool("batch"))
			awaitGone(k.pool("data"), k.pool("batch"))
			remove(k.cluster())
		}),
		Entry("with the control plane first", func(k aks) {
			remove(k.plane())
			awaitReason(k.plane(), "WaitingForPools", "batch", "Retain")
			remove(k.cluster())
		}),
	)

	It("keep the cluster for a retained scale set, and the others go", func() {
		k := newAKS().reachable().create("").ready()
		p := k.joinScaleSet()
		edit(p.Azure, `spec: {deletionPolicy: Retain}`)
		vms := p.settled().vms()
		awaitReady(k.addPool("batch", 1, `mode: User`))
		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(p.vms()).To(Equal(vms))
		expectNodes(vms)
		Expect(vmsOfPool(k, "batch")).To(BeEmpty())
		Expect(vmsOfPool(k, "system")).To(HaveLen(1))
	})

	It("let the cluster go once none is retained any more", func() {
		k := newAKS().create("")
		pool := k.addPool("data", 1, `mode: User, deletionPolicy: Retain`)
		awaitReady(pool)
		remove(k.machinePool("data"))
		awaitGone(pool, k.machinePool("data"))
		Expect(fresh(k.plane()).Annotations).To(HaveKeyWithValue(infrav1.RetainedPoolsAnnotation, "agentPools/data"))
		awaitReady(k.addPool("data", 1, `mode: User`))
		remove(k.cluster())
		awaitGone(k.cluster())
		Expect(env.Resources(k.name)).To(BeEmpty())
	})

	It("follow their own policy when the namespace of a retained cluster is deleted", func() {
		k := newAKS().create(`deletionPolicy: Retain`)
		awaitReady(k.addPool("batch", 1, `mode: User, deletionPolicy: Delete`))
		k.ready()
		whileStopped(func() {
			remove(namespaceNamed(k.namespace))
			Eventually(func() *metav1.Time { return fresh(k.plane()).DeletionTimestamp }).ShouldNot(BeNil())
		})
		awaitGone(k.cluster(), k.plane(), k.pool("batch"))
		Expect(env.VMs(k.name)).To(HaveExactElements(HaveField("Pool", "system")))
		expectNodes(env.VMs(k.name))
	})
})

var _ = Describe("An AzureMachinePoolMachine", func() {
	It("gets its labels back, with or without its owner reference", func() {
		p := running(1, "")
		vms := p.vms()
		record := fresh(p.recordOf(vms[0]))
		for _, removal := range []string{`{labels: null}`, `{labels: null, ownerReferences: null}`} {
			edit(record, `metadata: %s`, removal)
			Eventually(func() map[string]string { return fresh(record).Labels }).Should(Equal(record.Labels))
		}
		Expect(fresh(record).UID).To(Equal(record.UID))
		Expect(p.settled().vms()).To(Equal(vms))
	})
})

func expectRunning(pod *corev1.Pod) {
	GinkgoHelper()
	var now corev1.Pod
	Expect(env.Workload.Get(ctx, client.ObjectKeyFromObject(pod), &now)).To(Succeed())
	Expect(now.DeletionTimestamp).To(BeNil())
}

func vmsOfPool(k aks, name string) (vms []azure.VM) {
	for _, vm := range env.VMs(k.name) {
		if vm.Pool == name {
			vms = append(vms, vm)
		}
	}
	return vms
}
