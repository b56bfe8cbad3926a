package test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/offline"
)

// render runs the command render on the stand-in release.
func render(stdin string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	args = append([]string{"--manifest", antreainstall.Example("stand-in-release.yaml")}, args...)
	if code := offline.Run(context.Background(), args, strings.NewReader(stdin), &stdout, &stderr); code != 0 {
		return "", fmt.Errorf("exit code %d: %s", code, stderr.String())
	}
	return stdout.String(), nil
}

func TestRenderPrintsImagesAndRefusesWhatTheOperatorWould(t *testing.T) {
	g := NewWithT(t)
	mirrored := antreainstall.Example("mirrored.yaml")
	g.Expect(render("", "--version", "v2.7.0", "-o", "images")).
		To(Equal("stand-in.invalid/agent-ubuntu:v2.7.0\nstand-in.invalid/controller-ubuntu:v2.7.0\n"))
	g.Expect(render(antreainstall.Networks, "-f", "-", "-f", mirrored, "-o", "images")).
		To(HavePrefix("registry.example.com/mirror/agent-ubi:v2.7.0\n"))
	text := string(must(os.ReadFile(mirrored)))
	for message, edit := range map[string][]string{
		"does not list trafficEncryption in": {"trafficEncryptionMode", "trafficEncryption"},
		`unknown field "spec.rollouts"`:      {"rollout:", "rollouts:"},
		"not spec.release.sha256": {
			"    configMap:", "    sha256: " + antreatest.SHA256("") + "\n    configMap:",
		},
		"give that with -f too": {"  images:", "  antreaPlatform: openshift\n  images:"},
	} {
		_, err := render(replace(text, edit...), "-f", "-")
		g.Expect(err).To(MatchError(ContainSubstring(message)))
	}
}

func TestDayZeroCreatesAntreasNamespace(t *testing.T) {
	g := NewWithT(t)
	const operator = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator, namespace: antrea-operator}}"
	install := replace(string(must(os.ReadFile(antreainstall.Example("mirrored.yaml")))),
		"  images:", "  namespace: antrea-system\n  images:")
	paths, err := render(install+"\n---\n"+operator, "-f", "-", "-o", "day0", "--dir", t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	var files []string
	for path := range strings.Lines(paths) {
		files = append(files, string(must(os.ReadFile(strings.TrimSpace(path)))))
	}
	g.Expect(files).To(ContainElement(MatchYAML(`{apiVersion: v1, kind: Namespace, metadata: {name: antrea-system,
		labels: {openshift.io/run-level: "0", pod-security.kubernetes.io/enforce: privileged}}}`)))
}
