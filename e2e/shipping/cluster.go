// Package shipping installs the built images, charts and bundles on clusters with real nodes, as a person would.
//
// CONTEXTS names the clusters, which should be disposable, and LOAD_IMAGE is a command that loads an image archive into
// all of them.
package shipping

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Timeout limits each wait and each Helm command.
const Timeout = 5 * time.Minute

// Cluster is one of CONTEXTS. A command that fails ends the test, except in TryKubectl.
type Cluster struct {
	*WithT
	T       *testing.T
	Context string

	kubectl, helm string
}

// Clusters returns the two clusters, with the images in these folders of dist loaded.
func Clusters(t *testing.T, images ...string) (clusters []Cluster) {
	g := NewWithT(t)
	contexts := strings.Split(os.Getenv("CONTEXTS"), ",")
	g.Expect(contexts).To(HaveLen(2), "set CONTEXTS to two contexts, such as a,b")
	g.Expect(os.Getenv("LOAD_IMAGE")).
		NotTo(BeEmpty(), "set LOAD_IMAGE to a command that loads an image archive into both clusters")
	paths, err := lab.Programs(t.Context(), "kubectl", "helm")
	g.Expect(err).NotTo(HaveOccurred())
	for _, context := range contexts {
		clusters = append(clusters, Cluster{Context: context, kubectl: paths[0], helm: paths[1]}.For(t))
	}
	for _, image := range images {
		clusters[0].Shell("LOAD_IMAGE", lab.Path("dist", image, "image.tar"))
	}
	return clusters
}

// For returns the cluster for a subtest.
func (c Cluster) For(t *testing.T) Cluster {
	c.WithT = NewWithT(t)
	c.T = t
	c.SetDefaultEventuallyTimeout(Timeout)
	c.SetDefaultEventuallyPollingInterval(time.Second)
	return c
}

// Must returns a command's output, or ends the test if the command failed.
func (c Cluster) Must(out string, err error) string {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
	return strings.TrimSpace(out)
}

// Shell runs the command that an environment variable holds.
func (c Cluster) Shell(variable string, args ...string) {
	c.T.Helper()
	c.Must(lab.Run(exec.Command("/bin/sh", append([]string{"-c", os.Getenv(variable) + ` "$@"`, "sh"}, args...)...)))
}

// Command returns a kubectl command for the cluster.
func (c Cluster) Command(args ...string) *exec.Cmd {
	// The discovery cache is off, because the tests create and delete CRDs faster than it expires.
	return exec.Command(c.kubectl, append([]string{"--context", c.Context, "--cache-dir="}, args...)...)
}

// TryKubectl is Kubectl, but returns an error instead of ending the test.
func (c Cluster) TryKubectl(line string) (string, error) {
	out, err := lab.Output(c.Command(strings.Fields(line)...))
	return strings.TrimSpace(out), err
}

// Kubectl runs kubectl with the words of a line.
func (c Cluster) Kubectl(line string) string {
	c.T.Helper()
	return c.Must(c.TryKubectl(line))
}

// KubectlWithInput is Kubectl with an input, which is given as --filename.
func (c Cluster) KubectlWithInput(line, input string) string {
	c.T.Helper()
	cmd := c.Command(append(strings.Fields(line), "--filename", "-")...)
	cmd.Stdin = strings.NewReader(input)
	return c.Must(lab.Output(cmd))
}

// Helm runs Helm, and passes the values unless they are nil.
func (c Cluster) Helm(values lab.Values, args ...string) {
	c.T.Helper()
	cmd := exec.Command(c.helm, append(args, "--kube-context", c.Context, "--wait", "--timeout", Timeout.String())...)
	if values != nil {
		cmd.Args = append(cmd.Args, "--values", "-")
		cmd.Stdin = strings.NewReader(c.JSON(values))
	}
	c.Must(lab.Run(cmd))
}

// JSON encodes a value.
func (c Cluster) JSON(value any) string {
	c.T.Helper()
	encoded, err := json.Marshal(value)
	return c.Must(string(encoded), err)
}

// Read returns a file's text.
func (c Cluster) Read(path string) string {
	c.T.Helper()
	content, err := os.ReadFile(path)
	return c.Must(string(content), err) + "\n"
}

// OnSuccess adds a clean-up that runs only if the test passes. After a failure the cluster is left for inspection,
// and finalizers could block the clean-up anyway.
func (c Cluster) OnSuccess(cleanUp func()) {
	c.T.Cleanup(func() {
		if !c.T.Failed() {
			cleanUp()
		}
	})
}

// CreateNamespace creates a namespace, which is deleted once the test has passed.
func (c Cluster) CreateNamespace(name string) {
	c.T.Helper()
	c.Kubectl("create namespace " + name)
	c.OnSuccess(func() { c.Kubectl("delete namespace " + name + " --timeout=5m") })
	c.Kubectl("-n " + name + " wait serviceaccount/default --for=create")
}

// LogOnFailure makes a failed test show the end of an operator's log.
func (c Cluster) LogOnFailure(namespace, name string) {
	c.T.Cleanup(func() {
		if c.T.Failed() {
			c.T.Log(c.TryKubectl("-n " + namespace + " get pods,events"))
			c.T.Log(c.TryKubectl("-n " + namespace + " logs --tail=30 -l app.kubernetes.io/name=" + name))
		}
	})
}

// ExpectReply dials a name from a pod, until the answer matches.
func (c Cluster) ExpectReply(namespace, name, answer string) {
	c.T.Helper()
	c.KubectlWithInput("apply -n "+namespace, `
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: client, image: "nicolaka/netshoot:v0.15", command: [sleep, "3600"]}]`)
	c.Eventually(c.TryKubectl).WithArguments("-n " + namespace + " exec client -- nc -w 2 " + name + " 80").
		Should(MatchRegexp(answer))
	c.T.Logf("a pod in %s dialled %s", c.Context, name)
}
