//go:build cluster

// Package cluster_test runs the image and the chart on two clusters with real nodes, with the simulator in a pod of the first.
// CONTEXTS names the clusters, and LOAD_IMAGE is a command that loads an image archive into both. They should be disposable.
package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

const (
	operatorNamespace = "mcs-cloudmap-system"
	patience          = 2 * time.Minute
)

// clusterset acts as a person would, with kubectl and Helm.
type clusterset struct {
	contexts      []string
	kubectl, helm string
	endpoint      string
}

func (c *clusterset) run(program, input string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// in runs kubectl in one of the clusters.
func (c *clusterset) in(cluster int, args ...string) (string, error) {
	return c.run(c.kubectl, "", append([]string{"--context", c.contexts[cluster]}, args...)...)
}

func (c *clusterset) apply(cluster int, manifests string) error {
	_, err := c.run(c.kubectl, manifests, "--context", c.contexts[cluster], "apply", "--filename", "-")
	return err
}

// createNamespace has the namespace deleted when the test ends.
func (c *clusterset) createNamespace(t *testing.T, name string, clusters ...int) {
	t.Helper()
	for _, cluster := range clusters {
		NewWithT(t).Expect(c.in(cluster, "create", "namespace", name)).Error().NotTo(HaveOccurred())
		t.Cleanup(func() {
			NewWithT(t).Expect(c.in(cluster, "delete", "namespace", name, "--timeout=3m")).Error().NotTo(HaveOccurred())
		})
		NewWithT(t).Eventually(c.in, patience).WithArguments(cluster, "-n", name, "get", "serviceaccount", "default").ShouldNot(BeEmpty())
	}
}

func setUp(t *testing.T) *clusterset {
	g := NewWithT(t)
	c := &clusterset{contexts: strings.Split(os.Getenv("CONTEXTS"), ",")}
	g.Expect(c.contexts).To(HaveLen(2), "set CONTEXTS to two contexts, such as a,b")
	g.Expect(os.Getenv("LOAD_IMAGE")).NotTo(BeEmpty(), "set LOAD_IMAGE to a command that loads an image archive into both clusters")
	paths, err := lab.Programs(context.Background(), "kubectl", "helm")
	g.Expect(err).NotTo(HaveOccurred())
	c.kubectl, c.helm = paths[0], paths[1]
	for _, image := range []string{mcscloudmap.Name, "cloudsim"} {
		g.Expect(c.run("/bin/sh", "", "-c", os.Getenv("LOAD_IMAGE")+` "$1"`, "sh", lab.Path("dist", image, "image.tar"))).Error().NotTo(HaveOccurred())
	}
	c.startSimulator(t)
	c.createNamespace(t, operatorNamespace, 0, 1)
	for i := range c.contexts {
		g.Expect(c.in(i, "label", "namespace", operatorNamespace, "pod-security.kubernetes.io/enforce=restricted")).Error().NotTo(HaveOccurred())
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(c.in(i, "-n", operatorNamespace, "logs", "deployment/"+mcscloudmap.Name, "--tail=100"))
			}
			g.Expect(c.run(c.helm, "", "uninstall", mcscloudmap.Name, "--kube-context", c.contexts[i], "-n", operatorNamespace, "--ignore-not-found")).Error().NotTo(HaveOccurred())
			g.Expect(c.in(i, "get", "crd", "serviceexports.multicluster.x-k8s.io")).NotTo(BeEmpty(), "uninstalling must keep the CRDs")
		})
	}
	return c
}

// startSimulator gives it AWS's default quotas, and the documented IAM policies.
func (c *clusterset) startSimulator(t *testing.T) {
	g := NewWithT(t)
	policy, err := mcscloudmap.Policy("iam-policy.json", "iam-policy-cleanup.json")
	g.Expect(err).NotTo(HaveOccurred())
	settings, err := json.Marshal(map[string]map[string]cloudmap.Policy{"policies": {clusterID(0): policy, clusterID(1): policy}})
	g.Expect(err).NotTo(HaveOccurred())
	c.createNamespace(t, "cloudsim", 0)
	g.Expect(c.apply(0, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {namespace: cloudsim, name: cloudsim}
spec:
  containers:
    - name: cloudsim
      image: localhost/microoperators/cloudsim:0.0.0
      imagePullPolicy: Never
      args: ["--listen=:4566", %q]
      readinessProbe: {httpGet: {path: /healthz, port: 4566}, periodSeconds: 1}`, "--cloudmap-settings="+string(settings)))).To(Succeed())
	g.Expect(c.in(0, "-n", "cloudsim", "wait", "pod/cloudsim", "--for=condition=Ready", "--timeout=2m")).Error().NotTo(HaveOccurred())
	address, err := c.in(0, "-n", "cloudsim", "get", "pod/cloudsim", "-o", "jsonpath={.status.podIP}")
	g.Expect(err).NotTo(HaveOccurred())
	c.endpoint = "http://" + net.JoinHostPort(address, "4566")
}

func clusterID(cluster int) string { return fmt.Sprintf("cluster-%d", cluster+1) }

// install installs or upgrades the chart, with every period at its default.
func (c *clusterset) install(t *testing.T, cluster int, replaced lab.Values) {
	t.Helper()
	values := mcscloudmap.Values(clusterID(cluster), c.endpoint, replaced)
	values["cleanup"] = true
	encoded, err := json.Marshal(values)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(c.run(c.helm, string(encoded), "upgrade", "--install", mcscloudmap.Name, lab.Path("charts", mcscloudmap.Name),
		"--kube-context", c.contexts[cluster], "-n", operatorNamespace, "--values", "-", "--wait", "--timeout=3m")).Error().NotTo(HaveOccurred())
}

// ask dials a name from a pod of the second cluster, until the answer matches.
func (c *clusterset) ask(t *testing.T, namespace, name, answer string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(c.apply(1, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {namespace: %s, name: client}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: client, image: "nicolaka/netshoot:v0.15", command: [sleep, "3600"]}]`, namespace))).To(Succeed())
	g.Eventually(func() (string, error) {
		got, err := c.in(1, "-n", namespace, "exec", "client", "--", "nc", "-w", "2", name, "80")
		if err == nil {
			t.Logf("a pod in %s dialled %s: %q", c.contexts[1], name, got)
		}
		return got, err
	}, patience, time.Second).Should(MatchRegexp(answer))
}

func (c *clusterset) simulatorState() ([]cloudmap.Namespace, error) {
	var state []cloudmap.Namespace
	body, err := c.in(0, "get", "--raw", "/api/v1/namespaces/cloudsim/pods/cloudsim:4566/proxy/_sim/cloudmap/state")
	if err == nil {
		err = json.Unmarshal([]byte(body), &state)
	}
	return state, err
}
