//go:build cluster

// Package cluster_test runs what is shipped on the first cluster, which must have one real node.
package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/shipping"
)

var namespace = antreainstall.Key.Namespace

func createRelease(c shipping.Cluster, release string) {
	c.KubectlWithInput("create", c.JSON(corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: "antrea-v2.7.0",
		}, Data: map[string]string{"antrea.yml": release},
	}))
}

func deleteOperands(c shipping.Cluster) {
	c.Kubectl("delete daemonsets,deployments,configmaps,serviceaccounts,clusterroles,clusterrolebindings,crds " +
		"-n kube-system -l microoperators.io/operator=antrea-install,app.kubernetes.io/name!=antrea-install")
}

func TestClusterPackages(t *testing.T) {
	const install = " antreainstall/antrea-install -n antrea-operator"
	shipping.Subject{
		Name: antreainstall.Name, Namespace: namespace, Target: namespace, Privileged: true, Kept: "antreainstalls",
		// The stand-in's pods run the simulator, which is the one image at hand that stays up.
		Create: func(c shipping.Cluster) {
			createRelease(c,
				strings.ReplaceAll(c.Read(antreainstall.Example("stand-in-release.yaml")), ":latest}",
					`:latest, args: ["--listen=127.0.0.1:0"]}`))
			c.KubectlWithInput("create",
				c.Read(antreainstall.Example("install.yaml"))+fmt.Sprintf("  images: {agent: %[1]q, controller: %[1]q}\n",
					shipping.SimulatorImage))
		},
		Works: func(c shipping.Cluster) {
			c.Kubectl("wait" + install + " --for=condition=Ready --timeout=5m")
			c.Expect(c.Kubectl("-n kube-system get pods -l app=antrea --no-headers")).
				To(MatchRegexp(`^(antrea-\S+ +1/1 +Running +0 .*\s*){2}$`))
		},
		Delete: func(c shipping.Cluster) {
			c.Kubectl("delete" + install)
			c.Expect(c.Kubectl("-n kube-system get daemonset/antrea-agent -o name")).
				NotTo(BeEmpty(), "the network must outlive its AntreaInstall")
			c.OnSuccess(func() { deleteOperands(c) })
		},
	}.Test(shipping.Clusters(t, "cloudsim")[0])
}

func TestClusterWithNoNetwork(t *testing.T) {
	if os.Getenv("REMOVE_CNI") == "" || os.Getenv("RESTORE_CNI") == "" {
		t.Skip("set REMOVE_CNI and RESTORE_CNI to commands that remove the node's CNI config, and put it back")
	}
	c := shipping.Clusters(t, antreainstall.Name)[0]
	c.CreateNamespace(namespace)
	c.Shell("REMOVE_CNI")
	t.Cleanup(func() {
		c.Shell("RESTORE_CNI")
		c.Helm(nil, "uninstall", antreainstall.Name, "-n", namespace, "--ignore-not-found")
		deleteOperands(c)
		c.Kubectl("delete crds -l app.kubernetes.io/name=" + antreainstall.Name)
		c.Kubectl("wait nodes --all --for=condition=Ready --timeout=2m")
	})
	c.Eventually(c.TryKubectl).WithArguments("get nodes -o jsonpath={..taints}").
		Should(ContainSubstring("node.kubernetes.io/not-ready"))

	chart, _ := c.Chart(antreainstall.Name)
	c.Helm(nil, "install", antreainstall.Name, chart, "-n", namespace)
	c.Expect(c.Kubectl("get nodes")).To(ContainSubstring("NotReady"))
	c.Expect(c.Kubectl("get pods -n " + namespace)).To(MatchRegexp(`1/1 +Running +0`))

	// The stand-in's images do not exist, and a real kubelet says so.
	createRelease(c, c.Read(antreainstall.Example("stand-in-release.yaml")))
	c.KubectlWithInput("create", c.Read(antreainstall.Example("install.yaml")))
	c.Eventually(c.TryKubectl).WithArguments("get antreainstall -n " + namespace).
		Should(MatchRegexp(`2\.7\.0 +False +True +True +ImagePullBackOff`))
}
