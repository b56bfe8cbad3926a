package suite_test

import (
	"os"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// expectRest fails if anything at all is written across a restart and three resyncs.
func (s site) expectRest() {
	GinkgoHelper()
	s.awaitPass()
	before := Must(s.Writes())
	s.restart("--sync-period=100ms")
	Eventually(s.passes).Should(BeNumerically(">", s.passes()+4))
	s.restart()
	Expect(Must(s.Writes())[len(before):]).To(BeEmpty())
}

// uninstall runs the commands that the manual gives.
func (s site) uninstall() {
	GinkgoHelper()
	_, section, _ := strings.Cut(string(Must(os.ReadFile(lab.Path("docs", "antrea-install.md")))), "\n## Uninstall\n")
	commands := regexp.MustCompile(`(?m)^kubectl ([^#\n]*)`).FindAllStringSubmatch(section, -1)
	Expect(commands).NotTo(BeEmpty())
	for _, command := range commands {
		Must(s.Cluster.Kubectl(ctx, "", strings.Fields(command[1])...))
	}
	Eventually(s.pods).WithArguments(agent).Should(BeEmpty())
	Eventually(s.pods).WithArguments(controller).Should(BeEmpty())
}

func (s site) has(object client.Object) bool {
	GinkgoHelper()
	_, err := read(s, object)
	Expect(err).To(Or(Succeed(), MatchError(apierrors.IsNotFound, "not found")))
	return err == nil
}

var _ = Describe("A settled install", func() {
	It("writes nothing, and is not disturbed by a node that joins", Label("tigera#3298", "CNO#3018"), func() {
		s := installed("2.7.0", standIn)
		s.expectRest()
		before := Must(s.Writes())
		s.Cluster.OnPodStart(func(*corev1.Pod) string { return "ContainerCreating" })
		Expect(s.Cluster.AddNode(ctx)).To(Succeed())
		Eventually(s.agents).Should(HaveField("Status.NumberUnavailable", BeEquivalentTo(1)))
		s.restart()
		s.awaitPass()
		Expect(s.conditions()).To(ready())
		Expect(s.Writes()).To(HaveLen(len(before)))
		Expect(s.Cluster.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-5"}})).To(Succeed())
	})

	It("has what is edited or deleted put right, but not while it is paused", func() {
		s := installed("2.7.0", standIn)
		conf := s.file("antrea-agent.conf")
		s.patch(&corev1.ConfigMap{ObjectMeta: inSystem("antrea-config")}, "data: {antrea-agent.conf: broken, extra: key}", client.FieldOwner("kubectl-edit"))
		Eventually(s.file).WithArguments("antrea-agent.conf").Should(Equal(conf))
		Expect(s.file("extra")).To(BeEmpty())
		s.patch(theRole(), "{metadata: {labels: null}, rules: []}")
		Eventually(read[*rbacv1.ClusterRole]).WithArguments(s, theRole()).Should(HaveField("Rules", HaveLen(1)))

		s.patch(theInstall(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		s.await(have("Paused", "True", "Paused"))
		Expect(s.writesDuring(func() {
			Expect(s.Cluster.Delete(ctx, &appsv1.DaemonSet{ObjectMeta: inSystem(agent)})).To(Succeed())
			Eventually(s.pods).WithArguments(agent).Should(BeEmpty())
			s.awaitPass()
		})).To(BeEmpty())
		s.patch(theInstall(), "metadata: {annotations: null}")
		Eventually(s.agents).Should(HaveField("Status.NumberAvailable", BeEquivalentTo(nodes)))
		s.await(ready())
	})

	It("loses what its release has lost, but no CRD unasked, and nothing that only has its label", func() {
		const extras = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: extra}}\n"
		s := installed("2.7.0", replace(standIn, "samples", "extras", "Sample", "Extra")+extras)
		role, crd := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "extra"}}, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "extras.stand-in.invalid"}}
		child := &corev1.ConfigMap{ObjectMeta: inSystem("antrea-ca")}
		child.Labels = Must(s.agents()).Labels
		Expect(s.Cluster.Create(ctx, child)).To(Succeed())
		s.change(s.release("2.7.1", standIn))
		s.awaitPass()
		Expect([]bool{s.has(role), s.has(crd), s.has(child)}).To(Equal([]bool{false, true, true}))
		s.expectRefusal("pruneCRDs: true, "+agentConfig("typo: 1"), "UnknownKeys")
		s.edit("pruneCRDs: true")
		Eventually(s.has).WithArguments(crd).Should(BeFalse())
	})

	It("reports a dead APIService, outlives its AntreaInstall, and is uninstalled without the operator", Label("antrea#3358", "tigera#2031"), func() {
		const api = "---\n{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.api.stand-in.invalid}, " +
			"spec: {group: api.stand-in.invalid, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: absent, namespace: kube-system}}}\n"
		s := installed("2.7.0", standIn+api)
		s.await(ready(), have("APIServicesDown", "True", "Unavailable", "v1.api.stand-in.invalid"))
		pods := s.agentUIDs()
		Expect(s.Cluster.Delete(ctx, theInstall())).To(Succeed())
		Expect(s.has(theInstall())).To(BeFalse())
		s.create(s.release("2.7.0", standIn+api))
		s.await(ready())
		Expect(s.agentUIDs()).To(ConsistOf(pods))

		Expect(s.Kill()).To(Succeed())
		s.uninstall()
		Expect(s.Cluster.Kubectl(ctx, "", "get", "apiservices,crds,clusterroles,clusterrolebindings,serviceaccounts", "-A", "-o", "name")).NotTo(ContainSubstring("stand-in"))
		s.restart()
	})

	It("is not touched by an AntreaInstall of another name", func() {
		s := installed("2.7.0", standIn)
		other := theInstall()
		other.Name = "second"
		Expect(s.writesDuring(func() {
			Expect(s.Cluster.Create(ctx, other)).To(Succeed())
			Eventually(func() (any, error) { return read(s, other) }).Should(HaveField("Status.Conditions", have("Ready", "False", "Ignored", "antrea-operator/antrea-install")))
		})).To(BeEmpty())
	})
})

var _ = Describe("An install from a manifest", func() {
	It("is adopted with no agent restarted, and is as well guarded", Label("U#43"), func() {
		s := siteNamed("plain", nodes)
		s.wipe()
		hashed := replace(standIn, ":latest", ":v2.7.0", "{name: antrea-config, namespace", "{name: antrea-config-h4sh, namespace", "configMap: {name: antrea-config}", "configMap: {name: antrea-config-h4sh}")
		apply := func(manifest string) {
			Must(s.Cluster.Kubectl(ctx, manifest, "apply", "-f", "-"))
			Eventually(s.agents).Should(HaveField("Status", And(HaveField("UpdatedNumberScheduled", BeEquivalentTo(nodes)), HaveField("NumberAvailable", BeEquivalentTo(nodes)))))
		}
		apply(replace(hashed, "tunnelType: geneve", "tunnelType: vxlan"))
		Expect(s.writesDuring(func() {
			s.create(s.release("2.7.0", standIn))
			s.await(available(), degraded("DisruptiveChange", "tunnelType from vxlan to geneve"))
		})).To(BeEmpty())
		s.change(agentConfig("tunnelType: vxlan"))

		s.wipe()
		apply(replace(standIn, ":latest", ":v2.7.0"))
		pods := s.agentUIDs()
		s.create(s.release("2.7.0", standIn))
		s.await(ready())
		Expect(s.agentUIDs()).To(ConsistOf(pods))

		s.wipe()
		apply(standIn)
		s.create(s.release("2.7.0", standIn))
		s.await(available(), degraded("VersionJump", "cannot be told from its images"))
		s.change("overrides: [VersionJump]")
	})
})
