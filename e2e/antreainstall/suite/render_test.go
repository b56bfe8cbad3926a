package suite_test

import (
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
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
		env := sharedEnvironment()
		Expect(lab.Apply(ctx, env.cluster, Must(render("", "-f", mirrored, "-o", "configmap")))).To(Succeed())
		Expect(lab.ApplyFile(ctx, env.cluster, mirrored)).To(Succeed())
		Eventually(env.Pods).WithArguments(agent).Should(HaveLen(nodes))
		printed := Must(lab.Decode(Must(render("", "-f", mirrored))))
		Expect(printed).To(HaveLen(8), "the seven objects of the manifest, and the copy of the config")
		for _, object := range printed {
			digest := object.GetAnnotations()["microoperators.io/applied"]
			Expect(env.Read(object)).To(HaveField("GetAnnotations()", HaveKeyWithValue("microoperators.io/applied", digest)))
		}
		Expect(Must(env.Agents()).Spec).To(And(
			HaveField("MinReadySeconds", BeEquivalentTo(30)),
			HaveField("Template.Spec.ImagePullSecrets", HaveLen(1)),
			HaveField("Template.Spec.Containers", ConsistOf(HaveField("Resources.Requests", HaveLen(2))))))
		Expect(Must(env.Controller()).Spec.Template.Spec.Tolerations).
			To(ContainElements(HaveField("Key", "dedicated"), HaveField("Key", corev1.TaintNodeNotReady)))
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
