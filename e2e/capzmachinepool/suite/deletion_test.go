package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func deleteInForeground(object client.Object) {
	GinkgoHelper()
	Expect(h.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
}

// deleteNamespaceStartingWith deletes a namespace, and keeps the namespace controller from the pool and its owners
// until first has run. That controller deletes whole collections, so its requests have no name.
func deleteNamespaceStartingWith(p capztest.Pool, first func()) {
	GinkgoHelper()
	namespace := p.Azure.Namespace
	policy := fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, resourceRules: [
    {apiGroups: ["*"], apiVersions: ["*"], operations: [DELETE], resources: [clusters, machinepools,
      azuremachinepools, azurenetworks, secrets, kubeadmcontrolplanes, machines, azuremachinepoolmachines]}]},
  validations: [{expression: "has(request.name) && request.name != '' && request.dryRun != true"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, namespace)
	Expect(lab.Apply(ctx, env.Management, policy)).To(Succeed())
	Eventually(func() error { return h.Client.Delete(ctx, p.Core, client.DryRunAll) }).
		Should(MatchError(ContainSubstring("denied")))
	h.Delete(capztest.Namespace(namespace))
	first()
	Expect(capztest.Fresh(h, p.Core).DeletionTimestamp).To(BeNil())
	Must(env.Management.Kubectl(ctx, policy, "delete", "-f", "-"))
}

var _ = DescribeTable(
	"A retained scale-set pool keeps its VMs, Nodes and pods",
	func(deleteIt func(capz.Cluster, capztest.Pool)) {
		capztest.RetainedPoolSurvives(h, deleteIt)
	},
	Entry("when its MachinePool is deleted in the foreground", func(_ capz.Cluster, p capztest.Pool) {
		h.WhileStopped(func() {
			deleteInForeground(p.Core)
			Eventually(h.Condition(p.MachineOf(p.VMs()[0]), "Deleting")).Should(HavePrefix("True "))
		})
		h.AwaitGone(p.Core)
	}),
	Entry("when it has a second owner, as under a ClusterClass", func(cluster capz.Cluster, p capztest.Pool) {
		second := metav1.OwnerReference{
			APIVersion: clusterv1.GroupVersion.String(),
			Kind:       "Cluster",
			Name:       cluster.Name,
			UID:        cluster.UID,
		}
		h.Edit(
			p.Azure,
			`metadata: {ownerReferences: %s}`,
			h.JSON(append(capztest.Fresh(h, p.Azure).OwnerReferences, second)),
		)
		h.WhileStopped(func() {
			deleteInForeground(p.Core)
			Eventually(h.Condition(p.MachineOf(p.VMs()[0]), "Deleting")).Should(HavePrefix("True "))
		})
	}),
)

var _ = It("A deletion in the foreground loses nothing", func() {
	concurrently(map[string]func(){
		"a retained pool": func() {
			capztest.RetainedPoolSurvives(h, func(_ capz.Cluster, p capztest.Pool) { deleteInForeground(p.Azure) })
		},
		"the Cluster of a retained pool": func() {
			capztest.RetainedPoolSurvives(h, func(cluster capz.Cluster, _ capztest.Pool) {
				deleteInForeground(cluster.Cluster)
				h.AwaitGone(cluster.Cluster)
			})
		},
		"the Cluster of a retained agent pool": func() {
			capztest.RetainedAgentPoolKeepsCluster(h, func(k capztest.AKS) { deleteInForeground(k.Cluster()) })
		},
		"a control plane whose Nodes have pods": func() { capztest.AKSOutlastsPods(h, deleteInForeground) },
	})
})

var _ = Describe("When a namespace is deleted", func() {
	It("retained pools keep their VMs, Nodes and pods", func() {
		concurrently(map[string]func(){
			"a scale set whose Machines go first": func() {
				capztest.RetainedPoolSurvives(h, func(_ capz.Cluster, p capztest.Pool) {
					machine := p.MachineOf(p.VMs()[0])
					deleteNamespaceStartingWith(p, func() {
						h.Delete(machine)
						h.AwaitGone(machine)
						h.AwaitReads(p.ID(), 2)
					})
				})
			},
			"a scale set whose AzureMachinePoolMachines go first": func() {
				capztest.RetainedPoolSurvives(h, func(_ capz.Cluster, p capztest.Pool) {
					deleteNamespaceStartingWith(p, func() {
						h.Delete(p.InfraMachineOf(p.VMs()[0]))
						h.AwaitReason(p.Azure, "Deleting", "namespace")
					})
				})
			},
			"an agent pool": func() {
				capztest.RetainedAgentPoolKeepsCluster(h, func(k capztest.AKS) { h.Delete(capztest.Namespace(k.Namespace)) })
			},
		})
	})

	It("the pools of a retained AKS cluster follow their own policy", func() {
		k := h.NewAKS().Create(`deletionPolicy: Retain`)
		h.AwaitReady(k.AddPool("batch", 1, `mode: User, deletionPolicy: Delete`))
		k.AwaitReady()
		h.WhileStopped(func() {
			h.Delete(capztest.Namespace(k.Namespace))
			Eventually(func() *metav1.Time { return capztest.Fresh(h, k.Plane()).DeletionTimestamp }).ShouldNot(BeNil())
		})
		h.AwaitGone(k.Cluster(), k.Plane(), k.Pool("batch"))
		Expect(h.VMs(k.Name)).To(HaveExactElements(HaveField("Pool", "system")))
		h.ExpectNodes(h.VMs(k.Name))
	})

	It("an identity's Secret outlasts the AKS cluster, even if the operator restarts", func() {
		k := h.NewAKS()
		password := h.AddServicePrincipal(capztest.OurVersion, k.Namespace)
		h.Edit(k.Create("").Plane(), `spec: {identityRef: {name: %s}}`, capztest.PasswordName)
		k.AwaitReady()

		h.Hold("ManagedClusters.Delete")
		namespace := &corev1.Namespace{ObjectMeta: capztest.Named("", k.Namespace)}
		h.Delete(password, capztest.ServicePrincipal(k.Namespace), namespace)
		Eventually(h.CallsTo).WithArguments(k.ID(), "ManagedClusters.Delete").ShouldNot(BeEmpty())
		h.Restart()
		h.Hold()
		h.AwaitGone(k.Plane(), password, namespace)
		Expect(h.Resources(k.Name)).To(BeEmpty())
	})

})

var _ = Describe("Where a foreground deletion keeps Cluster API from draining", func() {
	It("a VM outlasts its pods when its MachinePool is deleted", func() {
		capztest.VMOutlastsPods(h, func(p capztest.Pool) { deleteInForeground(p.Core) })
	})

	It("a VM outlasts its pods when its Machine and AzureMachinePoolMachine are deleted together", func() {
		capztest.VMOutlastsPods(h, func(p capztest.Pool) { deleteInForeground(p.MachineOf(p.VMs()[0])) })
	})

})
