//go:build cluster

package cluster_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
)

func TestCluster(t *testing.T) {
	c := setUp(t)
	t.Run("the AWS controller's samples apply unchanged", c.testSamples)
	c.install(t, 0, nil)
	c.install(t, 1, nil)
	t.Run("the example answers across clusters", c.testExample)
	t.Run("conformance", c.testConformance)
	t.Run("conformance again", c.testConformance)
}

func (c *clusterset) testExample(t *testing.T) {
	g := NewWithT(t)
	c.createNamespace(t, "demo", 0, 1)
	g.Expect(c.in(0, "apply", "-f", mcscloudmap.Example("web.yaml"))).Error().NotTo(HaveOccurred())
	g.Expect(c.in(0, "-n", "demo", "wait", "serviceexport/web", "--for=condition=Ready", "--timeout=2m")).Error().NotTo(HaveOccurred())
	c.ask(t, "demo", "web.demo.svc.clusterset.local", "^hello from web-")
	g.Eventually(c.in, patience, time.Second).WithArguments(1, "-n", operatorNamespace, "exec", "deployment/mcs-cloudmap", "--", "mcs-cloudmap", "explain", "demo/web").
		Should(ContainSubstring("web.demo.svc.clusterset.local should work"))

	g.Expect(c.in(0, "-n", "demo", "delete", "serviceexport/web")).Error().NotTo(HaveOccurred())
	g.Eventually(c.in, patience, time.Second).WithArguments(1, "-n", "demo", "get", "serviceimports,services,endpointslices", "-o", "name").Should(BeEmpty())
}

// testSamples has the first cluster take its ids from the sample ClusterProperty objects.
func (c *clusterset) testSamples(t *testing.T) {
	g, samples := NewWithT(t), lab.Path("..", "shared", "data", "mcs-cloudmap")
	if _, err := os.Stat(samples); err != nil {
		t.Skip("the AWS controller's samples are not beside this checkout")
	}
	sample := func(verb, name string) {
		t.Helper()
		g.Expect(c.in(0, verb, "-f", filepath.Join(samples, "example-"+name+".yaml"))).Error().NotTo(HaveOccurred())
	}
	c.install(t, 0, lab.Values{"clusterID": "", "clusterSetID": ""})
	c.install(t, 1, lab.Values{"clusterSetID": "sample-mcs-clustersetid"})
	sample("apply", "clusterproperty")
	t.Cleanup(func() { sample("delete", "clusterproperty") })
	c.createNamespace(t, "example", 0, 1)
	g.Expect(c.apply(0, `
apiVersion: v1
kind: Pod
metadata: {namespace: example, name: nginx, labels: {app: nginx}}
spec:
  hostname: one
  subdomain: my-service
  terminationGracePeriodSeconds: 1
  containers: [{name: web, image: "alpine/socat:1.7.4.4", command: [socat, "TCP-LISTEN:80,fork,reuseaddr", "SYSTEM:echo sample"]}]`)).To(Succeed())

	sample("apply", "service")
	sample("apply", "serviceexport")
	c.ask(t, "example", "my-service.example.svc.clusterset.local", "^sample$")
	g.Expect(c.in(1, "-n", "example", "get", "services", "-o", "name")).To(Equal("service/imported-g1r97k02fh"))

	sample("delete", "service")
	sample("apply", "headless")
	c.ask(t, "example", "one.sample-mcs-clusterid.my-service.example.svc.clusterset.local", "^sample$")
	sample("delete", "serviceexport")
}

// testConformance uses 28 namespaces a run, so a second run fits in the quota of 50 only if clean-up works.
func (c *clusterset) testConformance(t *testing.T) {
	g := NewWithT(t)
	tally, err := mcscloudmap.RunConformance(t.Context(), lab.Path("dist", mcscloudmap.Name, "conformance"), t.Output(), "-contexts", c.contexts[0]+","+c.contexts[1])
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(tally).To(Equal("28 Passed | 0 Failed | 0 Pending | 0 Skipped"))
	g.Eventually(c.simulatorState, patience, time.Second).Should(ConsistOf(HaveField("Name", "mcs-cloudmap.index")))
}
