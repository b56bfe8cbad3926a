package test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/offline"
)

func TestPodSettingsRestartOnlyTheirOwnPods(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		agents := env.AgentUIDs()
		env.Change("controller: {annotations: {a: b}}",
			"patches: [{kind: ClusterRole, name: stand-in, patch: 'metadata: {labels: {a: b}}'}]")
		g.Expect(env.Pods(controller)).To(ConsistOf(HaveField("Annotations", HaveKeyWithValue("a", "b"))))
		g.Expect(env.Read(antreatest.Role())).To(HaveField("GetLabels()", HaveKeyWithValue("a", "b")))
		g.Expect(env.AgentUIDs()).To(ConsistOf(agents))

		trace := env.Change("agent: {patch: 'spec: {template: {metadata: {labels: {a: b}}}}'}")
		g.Expect(trace.MaxUnavailable).To(Equal(1))
		g.Expect(env.Pods(agent)).To(HaveEach(HaveField("Labels", HaveKeyWithValue("a", "b"))))
		env.ExpectRefusal("agent: {patch: 'spec: {typo: 1}'}", "InvalidAntreaInstallCR", "spec.agent.patch", "spec.typo")
		env.expectIdle()

		env.Change("agent: null", "patches: null")
		g.Expect(env.Pods(agent)).To(HaveEach(HaveField("Labels", Not(HaveKey("a")))))
		g.Expect(env.Read(antreatest.Role())).To(HaveField("GetLabels()", Not(HaveKey("a"))))
	})
}

func TestPatchThatTheAPIServerRefusesDoesNotBlockARevert(t *testing.T) {
	for resource, patch := range map[string]string{
		"clusterroles": "patches: [{kind: ClusterRole, name: stand-in, patch: 'metadata: {labels: {a: b}}'}]",
		"deployments":  "controller: {patch: 'spec: {template: {metadata: {labels: {a: b}}}}'}",
	} {
		t.Run(resource, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := installed(t, g, "2.7.0", standIn)
				env.stallAt("2.7.1", env.Release("2.7.1", standIn))
				restore := env.fail("patch", resource, apierrors.NewBadRequest("invalid"))
				env.Edit(patch)
				env.Await(degraded("ApplyObjectsError"))

				env.Edit(env.Release("2.7.0", standIn), "patches: null", "controller: null")
				g.Eventually(env.workingAgents).Should(HaveLen(nodes))
				restore()
				env.Await(ready())
			})
		})
	}
}

func TestAgentsLeaveNodesOnlyWithAnOverride(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		const selector = "agent: {nodeSelector: {cni: antrea}}"
		env.LabelNode("node-1", "cni", "antrea")
		env.LabelNode("node-2", "cni", "antrea")
		env.Patch(antreainstall.Node("node-2"), "spec: {taints: [{key: gpu, effect: NoSchedule}]}")
		inprocess.Advance(time.Second)
		env.ExpectRefusal(selector, "AgentsRemoved", "off node-3, node-4;")
		env.ExpectRefusal("agent: {patch: 'spec: {template: {spec: {tolerations: null}}}'}", "AgentsRemoved", "off node-2;")

		env.Edit(selector, "overrides: [AgentsRemoved]")
		env.Await(ready())
		g.Eventually(env.Pods).WithArguments(agent).
			Should(ConsistOf(HaveField("Spec.NodeName", "node-1"), HaveField("Spec.NodeName", "node-2")))
		g.Eventually(env.events).Should(ContainElement(And(
			HaveField("Reason", "Overridden"), HaveField("Note", HaveSuffix("off node-3, node-4")))))
	})
}

func TestPodsThatCouldNotStartAgainAreNotStopped(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		const selector, priority = "controller: {nodeSelector: {infra: 'yes'}}", "agent: {priorityClassName: network}"
		env.ExpectRefusal(selector, "InvalidAntreaInstallCR", "no node suits the controller")
		env.ExpectRefusal(priority, "InvalidAntreaInstallCR", "no PriorityClass network")

		env.LabelNode("node-1", "infra", "yes")
		class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
		g.Expect(env.Client.Create(env.Ctx, class)).To(Succeed())
		inprocess.Advance(time.Second)
		env.Change(selector, priority)
		g.Expect(env.Agents()).To(HaveField("Spec.Template.Spec.PriorityClassName", "network"))
	})
}

func TestInstallInAnotherNamespace(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.Namespace = "antrea-system"
		env.ExpectTakeoverRefused(degraded("InvalidNamespace", "kubectl create namespace antrea-system"),
			env.Release("2.7.0", standIn), "namespace: antrea-system")

		const level = "pod-security.kubernetes.io/enforce"
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: "antrea-system", Labels: map[string]string{level: "baseline"},
		}}
		inprocess.Advance(time.Second)
		g.Expect(env.Client.Create(env.Ctx, namespace)).To(Succeed())
		g.Eventually(env.Conditions).WithTimeout(15 * time.Second).Should(degraded("InvalidNamespace", "level baseline"))
		env.Patch(namespace, "metadata: {labels: {"+level+": privileged}}")
		env.Await(ready())

		env.Change(agentConfig("packetInRate: 1"))
		g.Expect(env.Pods(agent)).To(And(HaveLen(nodes), HaveEach(HaveField("Namespace", "antrea-system"))))
		env.ExpectRefusal("namespace: null", "InvalidNamespace", "set spec.namespace to antrea-system")
		env.expectIdle()
	})
}

func TestInstallInTheOperatorsOwnNamespace(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "namespace: "+antreainstall.Key.Namespace)
		env.expectIdle()
		g.Expect(env.Has(antreatest.State())).To(BeTrue(), "the state was pruned")
	})
}

func TestNamingKubeSystemChangesNothing(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		g.Expect(env.WritesDuring(func() {
			env.Edit("namespace: kube-system")
			env.Await(ready())
		})).To(BeEmpty())
	})
}

func TestTakeoverInAnotherNamespaceRestartsNoAgent(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.Namespace = "antrea-system"
		env.createNamespace("antrea-system")
		env.kubectlApply(replace(tagged, "kube-system", "antrea-system"))
		agents := env.AgentUIDs()
		env.ExpectTakeoverRefused(degraded("AntreaInOtherNamespace", "set spec.namespace to antrea-system"),
			env.Release("2.7.0", standIn))
		env.Edit("namespace: antrea-system")
		env.Await(ready())
		g.Expect(env.AgentUIDs()).To(ConsistOf(agents))
	})
}

// kubectl apply keeps a copy of an object in an annotation.
func TestCRDFitsClientSideApply(t *testing.T) {
	g := NewWithT(t)
	g.Expect(installCRDs).To(HaveLen(1))
	g.Expect(len(must(json.Marshal(installCRDs[0])))).To(BeNumerically("<", apivalidation.TotalAnnotationSizeLimitB))
}

func TestExamplesOfPodSettingsRender(t *testing.T) {
	g := NewWithT(t)
	manifest := lab.TestData(t, antreainstall.Name, "antrea-v2.7.0.yml")
	page := string(must(os.ReadFile(lab.Path("docs", "antrea-install-pods.md"))))
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	g.Expect(examples).NotTo(BeEmpty())
	for _, example := range examples {
		const header = "apiVersion: operator.antrea.vmware.com/v1\nkind: AntreaInstall\nmetadata: {name: antrea-install}\n"
		var stdout, stderr strings.Builder
		args := []string{"-f", "-", "--manifest", manifest}
		code := offline.Run(t.Context(), args, strings.NewReader(header+example[1]), &stdout, &stderr)
		g.Expect(code).To(BeZero(), stderr.String())
	}
}
