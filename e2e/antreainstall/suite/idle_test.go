package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("A settled install", func() {
	It("writes nothing, and is not disturbed by a node that joins", Label("tigera#3298", "CNO#3018"), func() {
		env := installed(standIn)
		env.expectIdle()
		before, conditions := Must(env.operator.Writes()), Must(env.Conditions())
		env.OnPodStart(func(*corev1.Pod) string { return "ContainerCreating" })
		env.JoinNode("node-5", nil)
		DeferCleanup(env.RemoveNode, "node-5")
		Eventually(env.Agents).Should(HaveField("Status.NumberUnavailable", BeEquivalentTo(1)))
		env.restart()
		env.AwaitReconcile()
		Eventually(env.Read).WithArguments(antreatest.Install()).
			Should(HaveField("Status.Agents.UnavailableNodes", ConsistOf("node-5")))
		env.Await(ready(), have("Available", "True", "AsExpected", "node-5"))
		for _, c := range conditions {
			Expect(env.Conditions()).To(ContainElement(And(
				HaveField("Type", c.Type), HaveField("Status", c.Status), HaveField("LastTransitionTime", c.LastTransitionTime))))
		}
		Expect(Must(env.operator.Writes())[len(before):]).To(HaveEach(HaveField("ObjectRef", And(
			HaveField("Resource", "antreainstalls"), HaveField("Subresource", "status")))))
	})

	It("has what is edited or deleted repaired, but not while it is paused", func() {
		env := installed(standIn)
		conf := env.File("antrea-agent.conf")
		env.Patch(&corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-config")},
			"data: {antrea-agent.conf: broken, extra: key}", client.FieldOwner("kubectl-edit"))
		Eventually(env.File).WithArguments("antrea-agent.conf").Should(Equal(conf))
		Expect(env.File("extra")).To(BeEmpty())
		env.Patch(antreatest.Role(), "{metadata: {labels: null}, rules: []}")
		Eventually(env.Read).WithArguments(antreatest.Role()).Should(HaveField("Rules", HaveLen(1)))

		env.Patch(antreatest.Install(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		env.Await(have("Paused", "True", "Paused"))
		Expect(env.WritesDuring(func() {
			env.Delete(&appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(agent)})
			Eventually(env.Pods).WithArguments(agent).Should(BeEmpty())
			env.AwaitReconcile()
		})).To(BeEmpty())
		env.Patch(antreatest.Install(), "metadata: {annotations: null}")
		Eventually(env.Agents).Should(HaveField("Status.NumberAvailable", BeEquivalentTo(nodes)))
		env.Await(ready())
	})

	It("is pruned of what its release lacks, except CRDs and objects that only have its label", func() {
		const extras = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: extra}}\n"
		env := installed(replace(standIn, "samples", "extras", "Sample", "Extra") + extras)
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "extra"}}
		crd := antreatest.CRD("extras.stand-in.invalid")
		child := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-ca")}
		child.Labels = Must(env.Agents()).Labels
		Expect(env.cluster.Create(ctx, child)).To(Succeed())
		env.Change(env.Release("2.7.1", standIn))
		env.AwaitReconcile()
		Expect([]bool{env.Has(role), env.Has(crd), env.Has(child)}).To(Equal([]bool{false, true, true}))
		env.ExpectRefusal("pruneCRDs: true, "+agentConfig("typo: 1"), "UnknownKeys")
		env.Edit("pruneCRDs: true")
		Eventually(env.Has).WithArguments(crd).Should(BeFalse())
	})

	It("outlives its AntreaInstall, and can be uninstalled by hand", Label("antrea#3358", "tigera#2031"), func() {
		const api = antreatest.UnreachableAPIService
		env := installed(standIn + api)
		env.Await(ready(), have("APIServicesDown", "True", "Unavailable", "v1.api.stand-in.invalid"))
		pods := env.AgentUIDs()
		env.Delete(antreatest.Install())
		Expect(env.Has(antreatest.Install())).To(BeFalse())
		env.Create(env.Release("2.7.0", standIn+api))
		env.Await(ready())
		Expect(env.AgentUIDs()).To(ConsistOf(pods))

		Expect(env.operator.Kill()).To(Succeed())
		DeferCleanup(func() { env.restart() })
		env.uninstall()
		Expect(env.cluster.Kubectl(ctx, "", "get", "apiservices,crds,clusterroles,clusterrolebindings,serviceaccounts", "-A",
			"-o", "name")).NotTo(MatchRegexp("stand-in|serviceaccount/" + agent))
	})
})
