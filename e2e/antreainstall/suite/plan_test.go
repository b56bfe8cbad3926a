package suite_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

const planReviewer = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: reviewer, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: antrea-install-plan}
subjects: [{kind: ServiceAccount, name: reviewer, namespace: default}]
`

// planResult is one run of the command plan.
type planResult struct {
	Code   int
	Output string
}

// planAsReviewer returns a function that runs plan on a manifest, as a user who has only the example's role.
func (env *environment) planAsReviewer() func(manifest string) planResult {
	GinkgoHelper()
	Expect(lab.ApplyFile(ctx, env.cluster, antreainstall.Example("plan-reader.yaml"))).To(Succeed())
	Expect(lab.Apply(ctx, env.cluster, planReviewer)).To(Succeed())
	config := Must(clientcmd.LoadFromFile(env.cluster.Kubeconfig()))
	token := Must(env.cluster.Token(ctx, "default", "reviewer", time.Hour))
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

	return func(manifest string) planResult {
		cmd := exec.Command(binary, "plan", "--kubeconfig", kubeconfig, "-f", "-")
		cmd.Stdin, cmd.Env = strings.NewReader(manifest), []string{"GORACE=atexit_sleep_ms=0"}
		// The exit code is part of the result.
		output, _ := cmd.CombinedOutput()
		return planResult{Code: cmd.ProcessState.ExitCode(), Output: string(output)}
	}
}

var _ = Describe("plan", func() {
	It("tells a user who can only read what kubectl apply would lead to", func() {
		env := sharedEnvironment()
		plan, release := env.planAsReviewer(), env.Release("2.7.0", standIn)
		install := func(fields ...string) string {
			return "---\n{apiVersion: operator.antrea.vmware.com/v1, kind: AntreaInstall, " +
				"metadata: {namespace: antrea-operator, name: antrea-install}, " +
				"spec: {" + strings.Join(append(fields, release), ", ") + "}}"
		}
		apply := func(manifest string) {
			Must(env.cluster.Kubectl(ctx, manifest, "apply", "-f", "-"))
			env.Await(ready())
		}
		says := func(code int, parts ...string) OmegaMatcher {
			matchers := []OmegaMatcher{HaveField("Code", code)}
			for _, part := range parts {
				matchers = append(matchers, HaveField("Output", ContainSubstring(part)))
			}
			return And(matchers...)
		}

		first := install(agentConfig("packetInRate: 100"))
		// The API server takes a moment to see the binding.
		Eventually(plan).WithArguments(first).Should(says(1, "create DaemonSet kube-system/antrea-agent", "none of them"))
		apply(first)
		// The operator still prunes what an earlier spec has left.
		Eventually(plan).WithArguments(first).Should(says(0, "is unchanged", "No changes."))

		By("changing a limit, which the API server's defaults must not turn into a restart")
		pods := env.AgentUIDs()
		faster := install(agentConfig("packetInRate: 100"), "rollout: {maxUnavailable: 50%}")
		Expect(plan(faster)).To(says(1, "update DaemonSet kube-system/antrea-agent", "none of them disruptive"))
		apply(faster)
		Expect(env.AgentUIDs()).To(ConsistOf(pods))

		By("leaving a field out, which kubectl then removes")
		reverted := install("rollout: {maxUnavailable: 50%}")
		Expect(plan(reverted)).To(says(1, "antrea-agent.conf:packetInRate: 100 -> 5000", "! restart the agents on"))
		apply(reverted)
		Expect(env.AgentUIDs()).NotTo(ContainElement(BeElementOf(pods)))

		By("breaking one of the CRD's rules, for which the API server has the same words")
		invalid, message := install("rollout: {maxUnavailable: 0}"), "must be a number above 0"
		Expect(plan(invalid)).To(says(2, message))
		output, err := env.cluster.Kubectl(ctx, invalid, "apply", "-f", "-")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring(message))
		Expect(plan(install(agentConfig("tunnelType: vxlan")))).To(says(2, "DisruptiveChange"))
	})
})
