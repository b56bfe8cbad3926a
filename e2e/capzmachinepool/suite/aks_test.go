package suite_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("An AKS cluster", func() {
	It("comes from CAPZ's template, upgrades in order, and leaves nothing", func() {
		k := h.NewAKS().Reachable()
		k.Apply(
			"%s",
			strings.ReplaceAll(capzTemplate("cluster-template-aks.yaml", k.Name), capztest.CAPZVersion, capztest.OurVersion),
		)
		Eventually(h.Condition(k.Cluster(), "Available")).Should(HavePrefix("True "))
		pools := [2]string{k.Name + "-pool0", k.Name + "-pool1"}
		for _, name := range pools {
			h.AwaitReady(k.Pool(name))
			Eventually(func() []corev1.ObjectReference { return capztest.Fresh(h, k.MachinePool(name)).Status.NodeRefs }).
				Should(HaveLen(2))
		}
		Expect(capztest.Fresh(h, k.Plane()).Status).
			To(And(HaveField("Version", capz.Version), HaveField("ExternalManagedControlPlane", true),
				HaveField("OIDCIssuerProfile.IssuerURL", HavePrefix("https://"))))
		Expect(capztest.Fresh(h, k.Cluster()).Spec.ControlPlaneEndpoint).
			To(Equal(clusterv1.APIEndpoint{Host: *k.InAzure().Properties.Fqdn, Port: 443}))
		Expect(k.InAzure().Properties.NetworkProfile.DNSServiceIP).To(HaveValue(Equal("192.168.0.10")))
		Expect(k.Kubeconfig("-kubeconfig")).To(ContainSubstring("clusterAdmin"))
		k.ExpectAccess()
		k.ExpectIdle()

		capztest.AKSUpgradesInOrder(h, k, pools, func() {
			Expect(h.TryEdit(k.Plane(), `spec: {version: %s}`, capz.Version)).
				To(MatchError(ContainSubstring("cannot go below")))
		})
	})

})

var _ = It("The AKS example lets a bootstrap token read kubeadm's configuration, and no Secret", func() {
	Expect(lab.Apply(ctx, env.Workload, string(Must(os.ReadFile(capz.Example("workload/kubeadm-join.yaml")))))).
		To(Succeed())
	get := func(what ...string) error {
		args := []string{
			"--as=system:bootstrap:abcdef",
			"--as-group=system:bootstrappers:kubeadm:default-node-token",
			"-n",
			"kube-system",
			"get",
		}
		_, err := env.Workload.Kubectl(ctx, "", append(args, what...)...)
		return err
	}
	Eventually(get).WithArguments("configmaps", "kubeadm-config", "kubelet-config").Should(Succeed())
	Expect(get("secrets")).To(MatchError(ContainSubstring("forbidden")))
})
