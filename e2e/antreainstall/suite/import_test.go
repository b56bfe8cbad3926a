package suite_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// labKey is the IPsec key in helm-ipsec.yml.
const labKey = "lab-key-one"

// inspect runs one of the binary's commands against the cluster.
func (env *environment) inspect(args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := exec.Command(binary, append(args, "--kubeconfig", env.cluster.Kubeconfig())...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"GORACE=atexit_sleep_ms=0"}, &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// installChart installs the chart's objects with Helm, and a release's CRDs as the chart does. The CRDs stay.
func (env *environment) installChart(namespace, objects, release string) {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	crds := slices.DeleteFunc(strings.Split(release, "\n---\n"), func(document string) bool {
		return !strings.Contains(document, "\nkind: CustomResourceDefinition\n")
	})
	Expect(os.Mkdir(filepath.Join(dir, "crds"), 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "crds", "all.yaml"), []byte(strings.Join(crds, "\n---\n")), 0o600)).
		To(Succeed())
	DeferCleanup(func() {
		Expect(client.IgnoreNotFound(env.cluster.Delete(ctx, antreatest.Install()))).To(Succeed())
		Expect(lab.Delete(ctx, env.cluster, objects)).To(Succeed())
		env.kubectl("delete secrets -l owner=helm,name=antrea -n " + namespace)
		Eventually(env.Pods).WithArguments(agent).Should(BeEmpty())
		env.Namespace = ""
	})
	env.Namespace = namespace
	Expect(antreainstall.HelmInstall(ctx, env.cluster, dir, namespace, objects)).To(Succeed())
	env.AwaitAgents()
}

// helmsFields returns the fields of an object that Helm's field manager owns.
func helmsFields(object metav1.Object) (fields []string) {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == "helm" {
			fields = append(fields, entry.FieldsV1.String())
		}
	}
	return fields
}

var _ = Describe("import", Ordered, func() {
	BeforeAll(func() {
		antreatest.Sample(GinkgoTB(), "helm-custom-pods.yml")
		env := sharedEnvironment()
		// That file's pods need these.
		class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "site-network"}, Value: 1000}
		Expect(client.IgnoreAlreadyExists(env.cluster.Create(ctx, class))).To(Succeed())
		env.kubectl("label nodes --all example.com/cni=antrea node-role.example/infra=true")
		DeferCleanup(func() {
			env.kubectl("label nodes --all example.com/cni- node-role.example/infra-")
			env.kubectl("delete crds -l app=antrea")
		})
	})

	DescribeTable("takes over from Helm without restarting an agent", func(file, version, namespace string) {
		env := sharedEnvironment()
		release := "antrea-v" + version + ".yml"
		if file == "helm-ipsec.yml" {
			release = "antrea-ipsec-v" + version + ".yml"
		}
		manifest := lab.TestData(GinkgoTB(), antreainstall.Name, release)
		env.installChart(namespace, antreatest.Sample(GinkgoTB(), file), antreatest.Sample(GinkgoTB(), release))
		pods, template := env.AgentUIDs(), Must(env.Agents()).Spec.Template

		imported, steps, err := env.inspect("import", "--manifest", manifest)
		Expect(err).NotTo(HaveOccurred(), steps)
		Expect(imported + steps).NotTo(Or(ContainSubstring(labKey), ContainSubstring("checksum/")))
		installFile := filepath.Join(GinkgoT().TempDir(), "install.yaml")
		Expect(os.WriteFile(installFile, []byte(imported), 0o600)).To(Succeed())

		By("following the steps that it prints")
		configMap := Must(lab.Output(exec.Command(binary,
			"render", "-f", installFile, "--manifest", manifest, "-o", "configmap")))
		Must(env.cluster.Kubectl(ctx, configMap, "apply", "-f", "-"))
		commands := regexp.MustCompile(`(?m)^ +kubectl (.*)$`).FindAllStringSubmatch(steps, -1)
		Expect(commands[0][1]).To(Equal("apply -f install.yaml"))
		Expect(env.WritesDuring(func() {
			Must(env.cluster.Kubectl(ctx, imported, "apply", "-f", "-"))
			env.Await(available(), degraded("HelmReleaseExists"))
		})).To(BeEmpty())
		// The last command is a wait, for which Await gives the better report.
		for _, command := range commands[1 : len(commands)-1] {
			env.kubectl(command[1])
		}
		// The operator would otherwise take up to five seconds to see that the record has gone.
		env.AwaitReconcile()
		env.Await(ready())

		_, err = lab.Run(Must(lab.Helm(ctx, theLab.Dir, "uninstall", "antrea", "-n", namespace,
			"--kubeconfig", env.cluster.Kubeconfig())))
		Expect(err).To(MatchError(ContainSubstring("not found")))
		agents := Must(env.Agents())
		Expect(agents.Spec.Template).To(Equal(template))
		Expect(env.AgentUIDs()).To(ConsistOf(pods))
		if file == "helm-ipsec.yml" {
			Expect(env.Read(&corev1.Secret{ObjectMeta: antreatest.InSystem("antrea-ipsec")})).
				To(HaveField("Data", HaveKeyWithValue("psk", BeEquivalentTo(labKey))))
			// The operator never takes over the hash of the key.
			Expect(helmsFields(agents)).To(ConsistOf(
				MatchJSON(`{"f:spec":{"f:template":{"f:metadata":{"f:annotations":{"f:checksum/ipsec-secret":{}}}}}}`)))
		} else {
			Expect(helmsFields(agents)).To(BeEmpty())
		}
		for _, args := range [][]string{{"plan"}, {"plan", "-f", installFile}} {
			stdout, stderr, err := env.inspect(args...)
			Expect(err).NotTo(HaveOccurred(), stdout+stderr)
		}
	},
		// The older release comes first, because its CRDs stay.
		Entry(nil, "helm-custom-pods.yml", "2.6.3", system),
		Entry(nil, "helm-ipsec.yml", "2.7.0", system),
		Entry(nil, "helm-no-kube-proxy.yml", "2.7.0", system),
		Entry(nil, "helm-talos.yml", "2.7.0", system),
		Entry(nil, "helm-other-namespace.yml", "2.7.0", "antrea-system"))
})
