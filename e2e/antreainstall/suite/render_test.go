package suite_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/installtest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// render runs with no environment, and so with no cluster.
func render(stdin string, args ...string) (string, error) {
	args = append([]string{"render", "--manifest", antreainstall.Example("stand-in-release.yaml")}, args...)
	cmd := exec.Command(binary, args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"GORACE=atexit_sleep_ms=0"}
	return lab.Run(cmd)
}

func chart(args ...string) string {
	args = append([]string{"template", "antrea-install", lab.Path("charts", "antrea-install"), "-n", "antrea-operator"},
		args...)
	return Must(lab.Output(Must(lab.Helm(ctx, theLab.Dir, args...))))
}

var _ = Describe("render", func() {
	mirrored := antreainstall.Example("mirrored.yaml")

	It("prints what the operator applies", func() {
		env := sharedEnvironment(v1.Kubernetes)
		Expect(lab.Apply(ctx, env.cluster, Must(render("", "-f", mirrored, "-o", "configmap")))).To(Succeed())
		Expect(lab.ApplyFile(ctx, env.cluster, mirrored)).To(Succeed())
		Eventually(env.Pods).WithArguments(agent).Should(HaveLen(nodes))
		printed := Must(lab.Decode(Must(render("", "-f", mirrored))))
		Expect(printed).To(HaveLen(7))
		for _, object := range printed {
			digest := object.GetAnnotations()["microoperators.io/applied"]
			Expect(env.Read(object)).To(HaveField("GetAnnotations()", HaveKeyWithValue("microoperators.io/applied", digest)))
		}
		Expect(Must(env.Agents()).Spec).To(And(HaveField("MinReadySeconds",
			BeEquivalentTo(30)), HaveField("Template.Spec", And(
			HaveField("ImagePullSecrets", HaveLen(1)), HaveField("Containers",
				ConsistOf(HaveField("Resources.Requests", HaveLen(2))))))))
		Expect(Must(env.Controller()).Spec.Template.Spec.Tolerations).
			To(ContainElements(HaveField("Key", "dedicated"), HaveField("Key", corev1.TaintNodeNotReady)))
	})
})

var _ = Describe("An operator from the files of render -o day0", Ordered, func() {
	var env *environment
	BeforeAll(func() {
		dir := GinkgoT().TempDir()
		example := antreainstall.Example("install.yaml")
		files := strings.Fields(Must(render(chart(), "-f", "-", "-f", example, "-o", "day0", "--dir", dir)))
		Expect(filepath.Glob(filepath.Join(dir, "*"))).To(Equal(files))
		cluster := startCluster("day0")
		DeferCleanup(cluster.Stop)
		Expect(antreainstall.MakeOpenShift(ctx, cluster)).To(Succeed())
		for _, file := range files {
			Expect(lab.Decode(string(Must(os.ReadFile(file))))).To(HaveLen(1))
			Eventually(lab.ApplyFile).WithArguments(ctx, cluster, file).Should(Succeed())
		}
		operator := cluster.Release(binary, antreainstall.Name)
		operator.Namespace = antreainstall.Key.Namespace
		Expect(operator.ReadDeployment(ctx)).To(Succeed())
		env = startOperator(operator)
		DeferCleanup(operator.Kill)
	})

	It("brings Antrea up on OpenShift", func() {
		env.Await(ready())
		Expect(env.Network()).To(HaveField("Status.ClusterNetworkMTU", 1450))
	})

	It("leaves Antrea running when its own namespace is deleted", func() {
		env.Await(ready())
		pods := env.AgentUIDs()
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: antreainstall.Key.Namespace}}
		env.Delete(namespace)
		Eventually(env.Has).WithArguments(namespace).Should(BeFalse())
		Expect(env.AgentUIDs()).To(ConsistOf(pods))
		Expect(env.Has(installtest.Role())).To(BeTrue())
		Expect(env.File("antrea-agent.conf")).NotTo(BeEmpty())
	})
})

var _ = Describe("The chart's pod", func() {
	It("needs no pod network or DNS, and leaves a cordoned node", Label("tigera#2537", "tigera#1746"), func() {
		var operator appsv1.Deployment
		for _, object := range Must(lab.Decode(chart("--set", "apiServer.host=api.invalid"))) {
			if object.GetKind() == "Deployment" {
				Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &operator)).To(Succeed())
			}
		}
		pod := operator.Spec.Template.Spec
		Expect(pod).To(And(
			HaveField("HostNetwork", true),
			HaveField("DNSPolicy", corev1.DNSDefault),
			HaveField("PriorityClassName", "system-cluster-critical")))
		Expect(pod.Tolerations).To(And(
			ContainElement(HaveField("Key", corev1.TaintNodeNotReady)),
			HaveEach(HaveField("Key", Not(BeElementOf("", corev1.TaintNodeUnschedulable))))))
		Expect(pod.Containers[0].Env).To(ContainElements(
			corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: "api.invalid"},
			corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: "6443"}))
		Expect(operator.Spec.Strategy.RollingUpdate.MaxSurge.IntValue()).To(BeZero())
	})
})
