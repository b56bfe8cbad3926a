package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/offline"
)

const nodeInit = `
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: antrea-node-init, namespace: kube-system}
spec:
  selector: {matchLabels: {app: antrea, component: antrea-node-init}}
  template:
    metadata: {labels: {app: antrea, component: antrea-node-init}}
    spec: {containers: [{name: node-init, image: stand-in.invalid/node-init:v2}]}
`

func TestMissingNodeInitIsReported(t *testing.T) {
	const container, chained = "{name: antrea-agent, image", "{name: antrea-agent, command: [install_cni_chaining], "
	for service, edit := range map[string][]string{
		"gke": {"/opt/cni/bin", "/home/kubernetes/bin"},
		"eks": {container, chained + `env: [{name: ANTREA_CLOUD_EKS, value: "true"}], image`},
		"aks": {container, chained + "image"},
	} {
		t.Run(service, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				manifest := replace(standIn, edit...)
				env := newEnvironment(t, g, options{})
				env.LabelNode("node-1", "kubernetes.azure.com/cluster", "group")
				env.Create(env.Release("2.7.0", manifest))
				env.Await(ready(), have("NodeInitMissing", "True", "NoDaemonSet", "antrea-"+service+"-node-init.yml"))

				// The operator installs the DaemonSet if it is added to the manifest.
				agents := env.AgentUIDs()
				env.Edit(env.Release("2.7.0", manifest+nodeInit))
				env.Await(ready(), Not(ContainElement(HaveField("Type", "NodeInitMissing"))))
				g.Expect(env.AgentUIDs()).To(ConsistOf(agents))
			})
		})
	}
}

var guideSpec = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^```yaml\n(spec:\n.*?)```")

// guideSpecs returns the specs in the platform guide, by the heading above each.
func guideSpecs() map[string]string {
	specs, heading := map[string]string{}, ""
	page := must(os.ReadFile(lab.Path("docs", "antrea-install-platforms.md")))
	for _, match := range guideSpec.FindAllStringSubmatch(string(page), -1) {
		if match[1] != "" {
			heading = match[1]
		} else {
			specs[heading] = match[2]
		}
	}
	return specs
}

func TestTheGuidesSpecsSuitTheRealManifests(t *testing.T) {
	data := filepath.Join(os.Getenv("TESTDATA"), "antrea-install")
	if _, err := os.Stat(filepath.Join(data, "antrea-eks-v2.7.0.yml")); err != nil {
		t.Skip("set TESTDATA to a folder that holds Antrea's releases in antrea-install/")
	}
	expectations := map[string]struct {
		cluster    string
		has, lacks []string
	}{
		"On OpenShift": {
			cluster: antreainstall.Networks,
			has:     []string{"antrea-agent-ubi:v2.7.0", `"cniVersion": "0.4.0"`, "enableNodeIPAM: true"},
		},
		"On EKS":          {has: []string{"ANTREA_CLOUD_EKS", "networkPolicyOnly", "podCIDRs: 192.168.0.0/16"}},
		"On GKE":          {has: []string{"path: /home/kubernetes/bin"}},
		"On AKS":          {has: []string{"install_cni_chaining", "podCIDRs: 10.224.0.0/12"}},
		"As the only CNI": {has: []string{"enableNodeIPAM: true"}},
		"On Talos": {
			has:   []string{"SKIP_LOADING_KERNEL_MODULES"},
			lacks: []string{"SYS_MODULE", "host-lib-modules"},
		},
		"Without kube-proxy":    {has: []string{"proxyAll: true"}, lacks: []string{`kubeAPIServerOverride: ""`}},
		"Ports that nodes need": {has: []string{"containerPort: 9350", "containerPort: 9349"}},
	}
	specs := guideSpecs()
	NewWithT(t).Expect(specs).To(HaveLen(len(expectations)))
	for heading, want := range expectations {
		t.Run(heading, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(specs).To(HaveKey(heading))
			// The guide names the release's download, and the test has the same file from Antrea's tree.
			name := "antrea"
			if match := regexp.MustCompile(`/(antrea-\w+)\.yml`).FindStringSubmatch(specs[heading]); match != nil {
				name = match[1]
			}
			input := fmt.Sprintf("%s\n---\napiVersion: operator.antrea.vmware.com/v1\nkind: AntreaInstall\n"+
				"metadata: {name: antrea-install}\n%s", want.cluster, replace(specs[heading], "SHA256", `""`))
			args := []string{"-f", "-", "--manifest", filepath.Join(data, name+"-v2.7.0.yml")}
			var stdout, stderr strings.Builder
			g.Expect(offline.Run(t.Context(), args, strings.NewReader(input), &stdout, &stderr)).To(BeZero(), stderr.String)

			var printed strings.Builder
			for _, object := range must(lab.Decode(stdout.String())) {
				files, _ := object.Object["data"].(map[string]any)
				for _, file := range files {
					fmt.Fprintln(&printed, file)
				}
			}
			printed.WriteString(stdout.String())
			for _, text := range want.has {
				g.Expect(strings.Contains(printed.String(), text)).To(BeTrue(), "the objects lack %s", text)
			}
			for _, text := range want.lacks {
				g.Expect(strings.Contains(printed.String(), text)).To(BeFalse(), "the objects have %s", text)
			}
		})
	}
}
