//go:build cluster

// Package cluster_test runs the image and the chart on a real node that has no network plugin. The first of CONTEXTS must be a disposable cluster of one node.
// LOAD_IMAGE is a command that loads an image archive into it, REMOVE_CNI one that removes the node's CNI config, and RESTORE_CNI one that puts that back.
package cluster_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
)

func TestClusterWithNoNetwork(t *testing.T) {
	if os.Getenv("REMOVE_CNI") == "" || os.Getenv("RESTORE_CNI") == "" {
		t.Skip("set REMOVE_CNI and RESTORE_CNI to commands that remove the node's CNI config, and put it back")
	}
	g, namespace := NewWithT(t), antreainstall.Key.Namespace
	context, _, _ := strings.Cut(os.Getenv("CONTEXTS"), ",")
	g.Expect(context).NotTo(BeEmpty(), "set CONTEXTS")
	paths, err := lab.Programs(t.Context(), "kubectl", "helm")
	g.Expect(err).NotTo(HaveOccurred())
	run := func(stdin, program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := lab.Run(cmd)
		g.Expect(err).NotTo(HaveOccurred())
		return out
	}
	kubectl := func(line string) string {
		t.Helper()
		return run("", paths[0], append([]string{"--context", context, "-n", namespace}, strings.Fields(line)...)...)
	}
	shell := func(variable string, args ...string) {
		run("", "/bin/sh", append([]string{"-c", os.Getenv(variable) + ` "$@"`, "sh"}, args...)...)
	}

	shell("LOAD_IMAGE", lab.Path("dist", antreainstall.Name, "image.tar"))
	shell("REMOVE_CNI")
	t.Cleanup(func() {
		shell("RESTORE_CNI")
		kubectl("delete namespace " + namespace + " --ignore-not-found --timeout=3m")
		kubectl("delete daemonsets,deployments,configmaps,serviceaccounts,clusterroles,clusterrolebindings,crds -n kube-system -l microoperators.io/operator=antrea-install")
		kubectl("delete clusterroles,clusterrolebindings -l app.kubernetes.io/name=antrea-install")
		kubectl("wait nodes --all --for=condition=Ready --timeout=2m")
	})
	g.Eventually(kubectl, 2*time.Minute, time.Second).WithArguments("get nodes -o jsonpath={..taints}").Should(ContainSubstring("node.kubernetes.io/not-ready"))

	run("", paths[1], "install", antreainstall.Name, lab.Path("charts", antreainstall.Name), "--kube-context", context, "-n", namespace, "--create-namespace",
		"--set", "podSecurityContext.runAsUser=1000654321", "--wait", "--timeout=2m")
	t.Log(kubectl("get nodes,pods"))
	g.Expect(kubectl("get nodes")).To(ContainSubstring("NotReady"))
	g.Expect(kubectl("get pods")).To(MatchRegexp(`1/1 +Running +0`))

	// The stand-in's images do not exist, and a real kubelet says so.
	manifest, err := os.ReadFile(antreainstall.Example("stand-in-release.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	run(string(manifest), paths[0], "--context", context, "-n", namespace, "create", "configmap", "antrea-v2.7.0", "--from-file=antrea.yml=/dev/stdin")
	run("", paths[0], "--context", context, "apply", "-f", antreainstall.Example("install.yaml"))
	g.Eventually(kubectl, 3*time.Minute, time.Second).WithArguments("get antreainstall").Should(MatchRegexp(`2\.7\.0 +False +True +True +ImagePullBackOff`))
	t.Log(kubectl("get antreainstall -o jsonpath={..conditions[2].message}"))
}
