package shipping

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Subject is an operator, and its example.
type Subject struct {
	Name string
	// Target is the namespace of the example. Namespace is the operator's, and is NAME-system if empty.
	Target, Namespace string
	// Privileged exempts the operator from the restricted Pod Security level, and runs it with one replica, because two
	// cannot share a node.
	Privileged bool
	// Values configure the chart, and Config configures the bundle as an OLM Subscription would.
	Values lab.Values
	Config Config
	// Prepare, if set, runs once the namespaces exist.
	Prepare func(Cluster)
	// Create applies the example, Works waits until the example works, and Delete removes it and checks that nothing is
	// left.
	Create, Works, Delete func(Cluster)
	// Kept lists the kinds in Target that an upgrade and an uninstall must leave alone.
	Kept string
}

// Test runs the example under the operator's packaged chart, and under its bundle.
func (s Subject) Test(c Cluster) {
	s.Namespace = cmp.Or(s.Namespace, s.Name+"-system")
	for _, image := range []string{s.Name, "next/" + s.Name} {
		c.Shell("LOAD_IMAGE", lab.Path("dist", image, "image.tar"))
	}
	run := func(name string, test func(Cluster)) bool {
		return c.T.Run(name, func(t *testing.T) {
			s.setUp(c.For(t))
			test(c.For(t))
		})
	}
	// A failed subtest leaves its objects in the cluster, so the next could not run.
	if !run("the chart", s.testChart) {
		return
	}
	if !run("the bundle, for all namespaces", func(c Cluster) { s.testBundle(c, "") }) {
		return
	}
	run("the bundle, for one namespace", func(c Cluster) { s.testBundle(c, s.Target) })
}

func (s Subject) setUp(c Cluster) {
	for _, namespace := range slices.Compact([]string{s.Namespace, s.Target}) {
		c.CreateNamespace(namespace)
	}
	if !s.Privileged {
		c.Kubectl("label namespace " + s.Namespace + " pod-security.kubernetes.io/enforce=restricted")
	}
	c.OnSuccess(func() {
		c.Kubectl("delete crds,clusterroles,clusterrolebindings -l app.kubernetes.io/name=" + s.Name)
	})
	c.LogOnFailure(s.Namespace, s.Name)
	if s.Prepare != nil {
		s.Prepare(c)
	}
}

// randomUID is in the range that OpenShift assigns from.
func randomUID() int64 { return 1_000_000_000 + rand.Int64N(1_000_000_000) }

// Chart returns the path of the chart that make packaged in a folder of dist, and its version.
func (c Cluster) Chart(folder string) (file, version string) {
	c.T.Helper()
	files, err := filepath.Glob(lab.Path("dist", folder, "*.tgz"))
	c.Expect(files, err).To(HaveLen(1), "dist/%s must hold one chart: remove it, and run make test-cluster", folder)
	return files[0], strings.TrimSuffix(strings.TrimPrefix(filepath.Base(files[0]), path.Base(folder)+"-"), ".tgz")
}

func (s Subject) testChart(c Cluster) {
	uid := randomUID()
	values := lab.Values{"replicas": 2, "podDisruptionBudget": lab.Values{"enabled": true}}
	if s.Privileged {
		values["replicas"] = 1
	}
	values["podSecurityContext"] = lab.Values{"runAsUser": uid, "runAsGroup": 0}
	values["metrics"] = lab.Values{"scrapers": []lab.Values{{"name": "default", "namespace": s.Namespace}}}
	maps.Copy(values, s.Values)
	install := func(folder string) {
		file, version := c.Chart(folder)
		c.Helm(values, "upgrade", "--install", s.Name, file, "-n", s.Namespace)
		s.awaitPods(c, uid)
		reported := c.Kubectl(s.inNamespace("exec deployment/" + s.Name + " -- " + s.Name + " --version"))
		c.Expect(reported).To(Equal(s.Name + " v" + version))
		oldCRDs := c.Kubectl("get crds -o name -l app.kubernetes.io/name=" + s.Name +
			",app.kubernetes.io/version!=" + version)
		c.Expect(oldCRDs).To(BeEmpty(), "the CRDs must be upgraded")
	}
	uninstall := func() {
		s.checkLog(c)
		c.Helm(nil, "uninstall", s.Name, "-n", s.Namespace)
		const kinds = "pods,deployments,services,roles,clusterroles,clusterrolebindings"
		list := "get " + kinds + " -A -o name -l app.kubernetes.io/name=" + s.Name
		c.Eventually(c.TryKubectl).WithArguments(list).Should(BeEmpty())
	}
	kept := func() string {
		return c.Kubectl("-n " + s.Target + " get " + s.Kept +
			" -o custom-columns=KIND:.kind,NAME:.metadata.name,UID:.metadata.uid,DELETED:.metadata.deletionTimestamp")
	}

	install(s.Name)
	s.Create(c)
	s.Works(c)
	s.checkMetrics(c)
	before := kept()
	c.Expect(before).To(ContainSubstring("<none>"))
	install("next/" + s.Name)
	s.Works(c)
	uninstall()
	c.Expect(kept()).To(Equal(before))
	c.T.Logf("kept through an upgrade and an uninstall:\n%s", before)

	install("next/" + s.Name)
	s.Delete(c)
	uninstall()
}

func (s Subject) testBundle(c Cluster, target string) {
	uid := randomUID()
	objects, err := renderBundle(lab.Path("dist", s.Name, "bundle"), installation{
		namespace: s.Namespace,
		target:    target,
		uid:       uid,
		config:    s.Config,
	})
	c.Expect(err).NotTo(HaveOccurred())
	manifests := c.JSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	c.KubectlWithInput("create", manifests)
	s.awaitPods(c, uid)
	s.Create(c)
	s.Works(c)
	s.Delete(c)
	s.checkLog(c)
	c.KubectlWithInput("delete", manifests)
}

func (s Subject) inNamespace(line string) string { return "-n " + s.Namespace + " " + line }

func (s Subject) awaitPods(c Cluster, uid int64) {
	c.Kubectl(s.inNamespace("rollout status deployment/" + s.Name + " --timeout=5m"))
	pods := s.inNamespace("get pods --no-headers -l app.kubernetes.io/name=" + s.Name +
		" -o custom-columns=UID:.spec.securityContext.runAsUser,READY:..ready,DELETED:.metadata.deletionTimestamp")
	c.Eventually(c.TryKubectl).WithArguments(pods).Should(MatchRegexp(`^(%d +true +<none>\s*)+$`, uid))
}

// checkLog finds a missing permission, even if the example works without it.
func (s Subject) checkLog(c Cluster) {
	log := c.Kubectl(s.inNamespace("logs --tail=-1 -l app.kubernetes.io/name=" + s.Name))
	c.Expect(log).To(And(ContainSubstring("Starting"), Not(MatchRegexp(`is forbidden: User|panic`))))
}
