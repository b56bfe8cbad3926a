package suite_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
)

// explain is given no ids, as in kubectl exec.
func explain(in *clusterMember, s mcstest.Service, args ...string) (string, error) {
	out, err := lab.Run(
		in.Command(append(append([]string{"explain", s.Key().String(), expiryFlag}, quick...), args...)...),
	)
	if err != nil {
		return "", err
	}
	return out, nil
}

func installCoreDNS(in *clusterMember, version, serviceAccount, corefile string) {
	GinkgoHelper()
	Expect(lab.Apply(ctx, in.Cluster, fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: kube-system, name: %[2]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: coredns}, data: {Corefile: %[3]q}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: coredns}
spec:
  selector: {matchLabels: {app: coredns}}
  template:
    metadata: {labels: {app: coredns}}
    spec: {serviceAccountName: %[2]s, containers: [{name: coredns, image: "eks/coredns:%[1]s"}]}`, version,
		serviceAccount, corefile))).To(Succeed())
}

var _ = Describe("explain", func() {
	It("names the first broken link, as each is fixed in turn", func() {
		s := serviceIn(f.CreateNamespace(f.UniqueName("explained"), east))
		expectBroken := func(in *clusterMember, link, remedy string, args ...string) {
			GinkgoHelper()
			Eventually(func() error { _, err := explain(in, s, args...); return err }).Should(MatchError(And(
				MatchRegexp(`BROKEN +%s +.*%s`, link, remedy), HaveSuffix("the first broken link is: "+link+"\n"),
				ContainSubstring("exit status 1"))))
		}
		expectBroken(west, "Cloud Map", "create a ServiceExport")

		s.Export(east, mcs.ServiceExportSpec{})
		expectBroken(east, "export", "there is no Service")
		s.Create(east, plain, "10.1.0.1 unready")
		expectBroken(west, "Cloud Map", "its pods' readiness")
		s.SetEndpoints(east, "10.1.0.1")
		expectBroken(west, "local namespace", "kubectl create namespace")
		expectBroken(west, "Cloud Map", "give both the same clusterSetID", "--clusterset-id=other")

		// With a long expiry, explain does not yet take the operator for stopped.
		kill(west)
		f.CreateNamespace(s.Namespace, west)
		expectBroken(west, "import", "there is no ServiceImport", "--cluster-expiry=1h")
		restart(only(west))
		s.AwaitImport(west, "10.1.0.1")
		kill(west)
		s.SetEndpoints(east, "10.1.0.2")
		expectBroken(west, "slices", "10.1.0.2 of east", "--cluster-expiry=1h")
		expectBroken(west, "heartbeat", "check that the operator is running")
		restart(only(west))

		const corefile = ".:53 {\n  kubernetes cluster.local clusterset.local {\n    multicluster clusterset.local\n  }\n}"
		installCoreDNS(west, "v1.12.4-eksbuild.1", "coredns", strings.Replace(corefile, "multicluster", "# multicluster", 1))
		expectBroken(west, "CoreDNS", `add "multicluster clusterset.local"`)
		installCoreDNS(west, "v1.11.4-eksbuild.2", "coredns", corefile)
		expectBroken(west, "CoreDNS", "upgrade to 1.12.2")
		installCoreDNS(west, "v1.12.4-eksbuild.1", "dns", corefile)
		asAdmin := "--kubeconfig=" + west.Cluster.Kubeconfig()
		expectBroken(west, "CoreDNS", "may not watch ServiceImports", asAdmin)

		By("finding that the chart's RBAC is enough for CoreDNS")
		installCoreDNS(west, "v1.12.4-eksbuild.1", "coredns", corefile)
		Eventually(explain).WithArguments(west, s, asAdmin).Should(MatchRegexp(
			`^(ok .*\n){6}ok +CoreDNS +serves clusterset.local\n%s.%s.svc.clusterset.local should work`, s.Name, s.Namespace,
		))
		Expect(explain(west, s)).To(ContainSubstring("should work"))
	})
})
