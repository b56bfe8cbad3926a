//go:build cluster

// Package cluster_test runs what is shipped on two clusters with real nodes, with the simulator in a pod of the first.
package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/shipping"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

const operatorNamespace = mcscloudmap.Name + "-system"

type clusterset struct {
	clusters  []shipping.Cluster
	simulator shipping.Simulator
}

func clusterID(cluster int) string { return fmt.Sprintf("cluster-%d", cluster+1) }

// setUp gives the simulator AWS's default quotas, and the documented IAM policies.
func setUp(t *testing.T) clusterset {
	clusters := shipping.Clusters(t, mcscloudmap.Name, "cloudsim")
	policy, err := mcscloudmap.Policy("iam-policy.json", "iam-policy-cleanup.json")
	c := clusters[0]
	c.Expect(err).NotTo(HaveOccurred())
	c.CreateNamespace("cloudsim")
	return clusterset{
		clusters,
		c.StartSimulator("--cloudmap-settings=" + c.JSON(
			map[string]map[string]cloudmap.Policy{"policies": {clusterID(0): policy, clusterID(1): policy}},
		)),
	}
}

func (s clusterset) both(t *testing.T) (first, second shipping.Cluster) {
	return s.clusters[0].For(t), s.clusters[1].For(t)
}

// install installs or upgrades the chart, with every period at its default.
func (s clusterset) install(t *testing.T, cluster int, replaced lab.Values) {
	c, values := s.clusters[cluster].For(t), mcscloudmap.Values(clusterID(cluster), s.simulator.URL(), replaced)
	values["cleanup"] = true
	chart, _ := c.Chart(mcscloudmap.Name)
	c.Helm(values, "upgrade", "--install", mcscloudmap.Name, chart, "-n", operatorNamespace)
}

func (s clusterset) awaitEmptyCloud(g Gomega) {
	g.Eventually(shipping.Inspect[[]cloudmap.Namespace]).WithArguments(s.simulator, "cloudmap/state").
		Should(ConsistOf(HaveField("Name", "mcs-cloudmap.index")))
}

func TestClusterPackages(t *testing.T) {
	s := setUp(t)
	values := mcscloudmap.Values(
		clusterID(0), s.simulator.URL(), lab.Values{"clusterID": "", "clusterSetID": "", "cleanup": true},
	)
	shipping.Subject{
		Name: mcscloudmap.Name, Target: "demo", Values: values, Kept: "serviceexports,serviceimports,services",
		Config: shipping.Config{Env: append(
			values["extraEnv"].([]corev1.EnvVar), corev1.EnvVar{Name: "AWS_REGION", Value: mcscloudmap.Region},
			corev1.EnvVar{Name: "MCS_CLEANUP", Value: "true"},
		)},
		Create: func(c shipping.Cluster) {
			c.KubectlWithInput(
				"apply", c.Read(mcscloudmap.Example("cluster-properties.yaml"))+"---\n"+c.Read(mcscloudmap.Example("web.yaml")),
			)
		},
		Works: func(c shipping.Cluster) {
			c.Kubectl("-n demo wait serviceexport/web --for=condition=Ready --timeout=5m")
			c.ExpectReply("demo", "web.demo.svc.clusterset.local", "^hello from web-")
		},
		Delete: func(c shipping.Cluster) {
			c.Kubectl("-n demo delete serviceexport/web --timeout=5m")
			c.Eventually(c.TryKubectl).WithArguments("-n demo get serviceimports,services -o name").Should(Equal("service/web"))
			s.awaitEmptyCloud(c)
		},
	}.Test(s.clusters[0])
}

func TestClusterset(t *testing.T) {
	s := setUp(t)
	for _, c := range s.clusters {
		c.CreateNamespace(operatorNamespace)
		c.LogOnFailure(operatorNamespace, mcscloudmap.Name)
		c.OnSuccess(func() {
			c.Helm(nil, "uninstall", mcscloudmap.Name, "-n", operatorNamespace)
			c.Kubectl("delete crds -l app.kubernetes.io/name=" + mcscloudmap.Name)
		})
	}
	t.Run("the AWS controller's samples apply unchanged", s.testSamples)
	s.install(t, 0, nil)
	s.install(t, 1, nil)
	t.Run("the example answers across clusters", s.testExample)
	t.Run("conformance", s.testConformance)
	t.Run("conformance again", s.testConformance)
}

func (s clusterset) testExample(t *testing.T) {
	from, to := s.both(t)
	from.CreateNamespace("demo")
	to.CreateNamespace("demo")
	from.KubectlWithInput("apply", from.Read(mcscloudmap.Example("web.yaml")))
	from.Kubectl("-n demo wait serviceexport/web --for=condition=Ready --timeout=2m")
	to.ExpectReply("demo", "web.demo.svc.clusterset.local", "^hello from web-")
	to.Eventually(to.TryKubectl).WithArguments(
		"-n " + operatorNamespace + " exec deployment/mcs-cloudmap -- mcs-cloudmap explain demo/web",
	).Should(ContainSubstring("web.demo.svc.clusterset.local should work"))

	from.Kubectl("-n demo delete serviceexport/web")
	to.Eventually(to.TryKubectl).WithArguments("-n demo get serviceimports,services,endpointslices -o name").
		Should(BeEmpty())
}

// testSamples has the first cluster take its ids from the sample ClusterProperty objects.
func (s clusterset) testSamples(t *testing.T) {
	samples := lab.TestData(t, "mcs-cloudmap")
	from, to := s.both(t)
	sample := func(verb, name string) {
		from.KubectlWithInput(verb, from.Read(filepath.Join(samples, "example-"+name+".yaml")))
	}
	s.install(t, 0, lab.Values{"clusterID": "", "clusterSetID": ""})
	s.install(t, 1, lab.Values{"clusterSetID": "sample-mcs-clustersetid"})
	sample("apply", "clusterproperty")
	from.OnSuccess(func() { sample("delete", "clusterproperty") })
	from.CreateNamespace("example")
	to.CreateNamespace("example")
	from.KubectlWithInput("apply", `
apiVersion: v1
kind: Pod
metadata: {namespace: example, name: nginx, labels: {app: nginx}}
spec:
  hostname: one
  subdomain: my-service
  terminationGracePeriodSeconds: 1
  containers:
    - name: web
      image: "alpine/socat:1.7.4.4"
      command: [socat, "TCP-LISTEN:80,fork,reuseaddr", "SYSTEM:echo sample"]`)

	sample("apply", "service")
	sample("apply", "serviceexport")
	to.ExpectReply("example", "my-service.example.svc.clusterset.local", "^sample$")
	to.Expect(to.Kubectl("-n example get services -o name")).To(Equal("service/imported-g1r97k02fh"))

	sample("delete", "service")
	sample("apply", "headless")
	to.ExpectReply("example", "one.sample-mcs-clusterid.my-service.example.svc.clusterset.local", "^sample$")
	sample("delete", "serviceexport")
}

// testConformance uses 28 namespaces a run, so a second run fits in the quota of 50 only if clean-up works.
func (s clusterset) testConformance(t *testing.T) {
	c, _ := s.both(t)
	c.Expect(mcscloudmap.RunConformance(
		t.Context(), lab.Path("dist", mcscloudmap.Name, "conformance"), t.Output(), "-contexts", os.Getenv("CONTEXTS"),
	)).
		To(Equal("28 Passed | 0 Failed | 0 Pending | 0 Skipped"))
	s.awaitEmptyCloud(c)
}
