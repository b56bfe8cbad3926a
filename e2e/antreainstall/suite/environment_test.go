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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// environment is one lab cluster and its operator.
type environment struct {
	*antreatest.Env
	cluster  *lab.Cluster
	operator *lab.Operator
}

func startCluster(name string) *lab.Cluster {
	GinkgoHelper()
	return Must(antreainstall.StartCluster(ctx, theLab, name, nodes))
}

// startOperator starts an operator whose chart is installed.
// It keeps its long period, so that a resync cannot cover for a missed event.
func startOperator(operator *lab.Operator) *environment {
	GinkgoHelper()
	cluster := operator.Cluster
	env := &environment{cluster: cluster, operator: operator}
	env.Env = &antreatest.Env{
		Gomega:     Default,
		Helper:     GinkgoHelper,
		Ctx:        ctx,
		Client:     Must(client.NewWithWatch(cluster.Config, client.Options{Scheme: antreainstall.Scheme()})),
		Nodes:      nodes,
		OnPodStart: cluster.OnPodStart,
		Requests:   env.requests,
	}
	env.restart()
	return env
}

// sharedEnvironment returns the Kubernetes cluster, with Antrea not installed. It starts the cluster on first use.
func sharedEnvironment() *environment {
	GinkgoHelper()
	if shared == nil {
		cluster := startCluster("shared")
		shared = startOperator(Must(antreainstall.Install(ctx, cluster, binary)))
	}
	env := shared
	env.OnPodStart(nil)
	DeferCleanup(ShowLogsOnFailure, env.operator)
	env.reset()
	return env
}

// installed returns the Kubernetes cluster, with only this release installed.
func installed(manifest string) *environment {
	GinkgoHelper()
	env := sharedEnvironment()
	env.Create(env.Release("2.7.0", manifest))
	env.Await(ready())
	return env
}

func (env *environment) requests() (requests []antreatest.Request) {
	for _, r := range Must(env.operator.Requests(func(lab.Request) bool { return true })) {
		requests = append(requests, antreatest.Request{Verb: r.Verb, Resource: r.ObjectRef.Resource, Name: r.ObjectRef.Name})
	}
	return requests
}

func (env *environment) restart(args ...string) {
	GinkgoHelper()
	Expect(env.operator.Start(ctx, args...)).To(Succeed())
	Eventually(env.operator.Log).Should(ContainSubstring("Starting workers"))
}

func (env *environment) kubectl(command string) {
	GinkgoHelper()
	Must(env.cluster.Kubectl(ctx, "", strings.Fields(command)...))
}

// reset is a quick uninstall, which leaves the CRDs.
func (env *environment) reset() {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(env.cluster.Delete(ctx, antreatest.Install()))).To(Succeed())
	apiService := &unstructured.Unstructured{}
	apiService.SetGroupVersionKind(schema.FromAPIVersionAndKind("apiregistration.k8s.io/v1", "APIService"))
	kinds := []client.Object{
		apiService, &appsv1.DaemonSet{}, &appsv1.Deployment{}, &rbacv1.ClusterRole{}, &corev1.ConfigMap{},
		&corev1.ServiceAccount{},
	}
	Eventually(func(g Gomega) {
		for _, kind := range kinds {
			err := env.cluster.DeleteAllOf(ctx, kind, client.InNamespace(system), client.HasLabels{"microoperators.io/operator"})
			g.Expect(err).NotTo(HaveOccurred())
		}
		g.Expect(env.Pods(agent)).To(BeEmpty())
		g.Expect(env.Pods(controller)).To(BeEmpty())
	}).Should(Succeed())
}

// uninstall runs the commands that the manual gives.
func (env *environment) uninstall() {
	GinkgoHelper()
	manual := string(Must(os.ReadFile(lab.Path("docs", "antrea-install.md"))))
	_, section, _ := strings.Cut(manual, "\n## Uninstall\n")
	commands := regexp.MustCompile(`(?m)^kubectl ([^#\n]*)`).FindAllStringSubmatch(section, -1)
	Expect(commands).NotTo(BeEmpty())
	for _, command := range commands {
		env.kubectl(command[1])
	}
	Eventually(env.Pods).WithArguments(agent).Should(BeEmpty())
	Eventually(env.Pods).WithArguments(controller).Should(BeEmpty())
}

// expectIdle fails if anything at all is written across a restart and three resyncs.
func (env *environment) expectIdle() {
	GinkgoHelper()
	env.AwaitReconcile()
	before := Must(env.operator.Writes())
	env.restart("--sync-period=100ms")
	Eventually(env.Reconciles).Should(BeNumerically(">", env.Reconciles()+4))
	env.restart()
	Expect(Must(env.operator.Writes())[len(before):]).To(BeEmpty())
}
