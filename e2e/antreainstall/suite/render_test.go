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
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// render runs with no environment, and so with no cluster.
func render(stdin string, args ...string) (string, error) {
	cmd := exec.Command(binary, append([]string{"render", "--manifest", antreainstall.Example("stand-in-release.yaml")}, args...)...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"GORACE=atexit_sleep_ms=0"}
	return lab.Run(cmd)
}

func chart(args ...string) string {
	return Must(lab.Output(Must(lab.Helm(ctx, theLab.Dir, append([]string{"template", "antrea-install", lab.Path("charts", "antrea-install"), "-n", "antrea-operator"}, args...)...))))
}

var _ = Describe("render", func() {
	mirrored := antreainstall.Example("mirrored.yaml")

	It("prints what the operator applies", func() {
		s := siteNamed("plain", nodes)
		s.wipe()
		Expect(lab.Apply(ctx, s.Cluster, Must(render("", "-f", mirrored, "-o", "configmap")))).To(Succeed())
		Expect(lab.ApplyFile(ctx, s.Cluster, mirrored)).To(Succeed())
		Eventually(s.pods).WithArguments(agent).Should(HaveLen(nodes))
		printed := Must(lab.Decode(Must(render("", "-f", mirrored))))
		Expect(printed).To(HaveLen(7))
		for _, object := range printed {
			digest := object.GetAnnotations()["microoperators.io/applied"]
			Expect(read(s, object)).To(HaveField("GetAnnotations()", HaveKeyWithValue("microoperators.io/applied", digest)))
		}
		Expect(Must(s.agents()).Spec).To(And(HaveField("MinReadySeconds", BeEquivalentTo(30)), HaveField("Template.Spec", And(
			HaveField("ImagePullSecrets", HaveLen(1)), HaveField("Containers", ConsistOf(HaveField("Resources.Requests", HaveLen(2))))))))
		Expect(Must(s.controller()).Spec.Template.Spec.Tolerations).To(ContainElements(HaveField("Key", "dedicated"), HaveField("Key", corev1.TaintNodeNotReady)))
	})

	It("prints the images to mirror, and refuses what the operator would", func() {
		Expect(render("", "--version", "v2.7.0", "-o", "images")).To(Equal("stand-in.invalid/agent-ubuntu:v2.7.0\nstand-in.invalid/controller-ubuntu:v2.7.0\n"))
		Expect(render(antreainstall.Networks, "-f", "-", "-f", mirrored, "-o", "images")).To(HavePrefix("registry.example.com/mirror/agent-ubi:v2.7.0\n"))
		text := string(Must(os.ReadFile(mirrored)))
		for message, edit := range map[string][]string{
			"does not list trafficEncryption in": {"trafficEncryptionMode", "trafficEncryption"},
			`unknown field "spec.rollouts"`:      {"rollout:", "rollouts:"},
			"not spec.release.sha256":            {"    configMap:", "    sha256: " + sha("") + "\n    configMap:"},
			"give that with -f too":              {"  images:", "  antreaPlatform: openshift\n  images:"},
		} {
			_, err := render(replace(text, edit...), "-f", "-")
			Expect(err).To(MatchError(ContainSubstring(message)))
		}
	})

	It("writes files for openshift-install, which bring Antrea up by themselves", func() {
		dir := GinkgoT().TempDir()
		files := strings.Fields(Must(render(chart(), "-f", "-", "-f", antreainstall.Example("install.yaml"), "-o", "day0", "--dir", dir)))
		Expect(filepath.Glob(filepath.Join(dir, "*"))).To(Equal(files))
		cluster := Must(theLab.StartClusters(ctx, antreainstall.Scheme(), lab.ClusterSpec{Name: "day0"}))[0]
		DeferCleanup(cluster.Stop)
		Expect(antreainstall.MakeOpenShift(ctx, cluster)).To(Succeed())
		for _, file := range files {
			Expect(lab.Decode(string(Must(os.ReadFile(file))))).To(HaveLen(1))
			Eventually(lab.ApplyFile).WithArguments(ctx, cluster, file).Should(Succeed())
		}
		s := site{cluster.Release(binary, antreainstall.Name)}
		s.Namespace = antreainstall.Key.Namespace
		Expect(s.ReadDeployment(ctx)).To(Succeed())
		s.restart()
		DeferCleanup(s.Kill)
		s.await(ready())
		Expect(s.network()).To(HaveField("Status.ClusterNetworkMTU", 1450))
	})
})

var _ = Describe("The chart's pod", func() {
	It("needs no pod network or cluster DNS, and still leaves a cordoned node", Label("tigera#2537", "tigera#1746"), func() {
		var operator appsv1.Deployment
		for _, object := range Must(lab.Decode(chart("--set", "apiServer.host=api.invalid"))) {
			if object.GetKind() == "Deployment" {
				Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &operator)).To(Succeed())
			}
		}
		pod := operator.Spec.Template.Spec
		Expect(pod).To(And(HaveField("HostNetwork", true), HaveField("DNSPolicy", corev1.DNSDefault), HaveField("PriorityClassName", "system-cluster-critical")))
		Expect(pod.Tolerations).To(And(ContainElement(HaveField("Key", corev1.TaintNodeNotReady)), HaveEach(HaveField("Key", Not(BeElementOf("", corev1.TaintNodeUnschedulable))))))
		Expect(pod.Containers[0].Env).To(ContainElements(corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: "api.invalid"}, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: "6443"}))
		Expect(operator.Spec.Strategy.RollingUpdate.MaxSurge.IntValue()).To(BeZero())
	})
})
