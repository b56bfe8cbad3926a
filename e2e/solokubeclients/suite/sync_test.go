package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("sync", func() {
	It("applies Antrea, then writes nothing, then prunes only what was removed", func() {
		content := Must(os.ReadFile(lab.TestData(GinkgoTB(), "antrea-install", "antrea-v2.7.0.yml")))
		// Its APIServices and webhooks lead to a Service with no pods of Antrea's, so they get a cluster of their own.
		own := Must(theLab.StartClusters(ctx, cluster.Scheme(), lab.ClusterSpec{Name: "antrea"}))[0]
		DeferCleanup(own.Stop)
		account := Must(own.Install(ctx, env.Binary, allPermissions))
		antrea := func(text, command string) Result {
			return solokubeclients.Capture(
				account.Command(command, "-f", "-", "-n", "kube-system", "--applyset", "antrea", "--prune"), text)
		}
		Expect(antrea(string(content), "diff")).To(Differs("+++ DaemonSet kube-system/antrea-agent"))
		Expect(antrea(string(content), "sync")).To(Prints("\n47 created\n"))
		Expect(writesOf(account, func() {
			Expect(antrea(string(content), "sync")).To(Equal(Result{Stdout: "47 unchanged\n"}))
			Expect(antrea(string(content), "diff")).To(Equal(Result{}))
		})).To(BeEmpty())

		Eventually(own.Kubectl).WithArguments(ctx, "", "get", "apiservice", "v1beta1.system.antrea.io", "-o", "yaml").
			Should(MatchRegexp(`dial\s+unix`), "the lab must keep the API server from dialling a Service's address")

		var fewer []string
		for document := range strings.SplitSeq(string(content), "\n---\n") {
			if !strings.Contains(document, "\nkind: ClusterRole\n") ||
				!strings.Contains(document, "\n  name: antrea-cluster-identity-reader\n") {
				fewer = append(fewer, document)
			}
		}
		Expect(
			writesOf(account, func() { Expect(antrea(Documents(fewer...), "sync")).To(Prints("1 pruned, 46 unchanged")) })).
			To(ConsistOf("delete clusterroles /antrea-cluster-identity-reader: 200"))
	})

	It("orders kinds, takes a CRD with its objects and the set's own namespace, and then sends not even a lease", func() {
		here = unique("new")
		crd, widget := Widgets(unique("g"))
		role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, " +
			"metadata: {name: " + here + ", namespace: ignored}, rules: [], aggregationRule: {clusterRoleSelectors: " +
			"[{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}]}}"
		input := Documents(widget("w", "size: 1"), Deployment("web", ""), ConfigMap("c"), role, crd, Namespace(here))
		expectNoWrite(func() {
			Expect(diff(input)).To(Differs("+++ Widget", "+++ Deployment"))
			Expect(sync(input, "--dry-run")).To(Prints("6 created (server dry run)"))
		})
		Expect(sync(input, "--wait").Stdout).
			To(MatchRegexp(`^Custom.*\nNamespace.*\nClusterRole %s created\n`+
				`ConfigMap.*\nDeployment.*\nWidget.*\n.*\nall ready\n$`, here))
		version := Must(live(Lease)).GetResourceVersion()
		expectNoWrite(func() { Expect(sync(input)).To(Equal(Result{Stdout: "6 unchanged\n"})) })
		Expect(live(Lease)).To(HaveField("GetResourceVersion()", version))
	})

	It("makes a set that kubectl recognises, and can take over", func() {
		other := newNamespace()
		kept, dropped := ConfigMap("kept"), WithMetadata(Deployment("dropped", ""), "namespace: "+other)
		Expect(sync(Documents(kept, dropped))).To(Prints("2 created"))
		kubectl := func() Result {
			cmd := Must(
				cluster.KubectlCommand(ctx, "apply", "--server-side", "--force-conflicts", "--prune", "--applyset", "app", "-n",
					here, "-f", "-"),
			)
			cmd.Env = append(cmd.Env, "KUBECTL_APPLYSET=true")
			return solokubeclients.Capture(cmd, "---\n"+kept)
		}
		Expect(kubectl()).To(Fails(`is managed by tooling "solo-kube-clients" instead of "kubectl"`))
		Expect(
			cluster.Kubectl(ctx, "", "annotate", "secret/app", "-n", here, "--overwrite",
				"applyset.kubernetes.io/tooling=kubectl/v1"),
		).To(ContainSubstring("annotated"))
		Expect(sync(kept)).To(Fails("a set that kubectl manages"))
		Expect(kubectl()).To(Prints("deployment.apps/dropped pruned"))
	})

	DescribeTable("names a bad document, and writes nothing", func(bad, message string) {
		dir := WriteFiles(GinkgoTB(),
			map[string]string{"a.yaml": ConfigMap("good"), "b.yaml": Documents(ConfigMap("other"), bad)})
		expectNoWrite(func() {
			Expect(run("", setArgs("sync", "-f", dir)...)).To(Fails(filepath.Join(dir, "b.yaml")+":3: ", message))
			Expect(run("", setArgs("diff", "-f", dir)...)).To(Warns(2, message))
		})
	},
		Entry("with an unknown field", strings.Replace(Deployment("a", ""), "replicas", "replicaz", 1),
			".spec.replicaz: field not declared"),
		Entry("with a number for a string", ConfigMap("a", "port: 80"), ".data.port: expected string"),
	)

	It("names a context that the kubeconfig lacks", func() {
		expectNoWrite(func() {
			Expect(run(ConfigMap("a"), "diff", "-f", "-", "--context", "no-such-context")).To(Warns(2, "no-such-context"))
		})
	})

	It("carries on after a refused write, and then prunes nothing", Label("kgw#2527"), func() {
		Expect(sync(ConfigMap("old"))).To(Prints("1 created"))
		bad := "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 99999}]}}"
		Expect(sync(Documents(fmt.Sprintf(bad, "a"), fmt.Sprintf(bad, "b"), Deployment("later", "")))).
			To(Fails("stdin:1: Service "+here+"/a", "stdin:3: Service "+here+"/b"))
		Expect(exists(Deployment("later", ""))).To(BeTrue())
		Expect(exists(ConfigMap("old"))).To(BeTrue())
	})

	It("replaces an object only when asked, for an immutable field, with a valid one", Label("flux2#3627"), func() {
		const asked = "annotations: {microoperators.io/replace: 'true'}"
		Expect(sync(Job("j", "one", ""))).To(Prints("1 created"))
		uid := Must(live(Job("j", "", ""))).GetUID()
		Expect(sync(Job("j", "two", ""))).To(Fails("field is immutable", "microoperators.io/replace=true"))
		Expect(sync(WithMetadata(Job("j", "", ""), asked))).To(Fails("it is not replaced", "image: Required value"))
		Expect(sync(WithMetadata(Job("j", "one", "parallelism: -1"), asked))).To(Fails("parallelism"))
		Expect(diff(WithMetadata(Job("j", "two", ""), asked))).To(And(Differs("image: two"), Warns(1, "would be replaced")))
		Expect(live(Job("j", "", ""))).To(HaveField("GetUID()", uid))
		Expect(sync(WithMetadata(Job("j", "two", ""), asked))).To(Prints("1 replaced"))
		Expect(live(Job("j", "", ""))).NotTo(HaveField("GetUID()", uid))
	})
})
