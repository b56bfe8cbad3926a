package importer

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample returns one of Antrea's files, with its images tagged as on a release page.
func sample(t *testing.T, name, version string) string {
	t.Helper()
	if os.Getenv("TESTDATA") == "" {
		t.Skip("set TESTDATA to the folder that has antrea-install/" + name)
	}
	content := must(os.ReadFile(filepath.Join(os.Getenv("TESTDATA"), "antrea-install", name)))
	return strings.ReplaceAll(string(content), ":latest", ":v"+version)
}

// parse leaves out the CRDs, which are large and affect no spec.
func parse(manifest string) *release.Release {
	documents := slices.DeleteFunc(strings.Split(manifest, "\n---\n"), func(document string) bool {
		return strings.Contains(document, "\nkind: CustomResourceDefinition\n")
	})
	return must(release.Parse([]byte(strings.Join(documents, "\n---\n"))))
}

// installOf returns a cluster that runs the objects of installed.
func installOf(installed, own *release.Release, version string) *foundInstall {
	found := &foundInstall{
		running: render.Running{
			Agents:     must(release.Convert[*appsv1.DaemonSet](installed.Agent)),
			Controller: must(release.Convert[*appsv1.Deployment](installed.Controller)),
			Files:      must(release.Convert[corev1.ConfigMap](installed.Config)).Data,
			Others:     installed.Others,
		},
		base:     v1.AntreaInstallSpec{Release: &v1.Release{Version: version}},
		release:  own,
		platform: render.Kubernetes,
	}
	if installed.Namespace != release.DefaultNamespace {
		found.base.Namespace = installed.Namespace
	}
	return found
}

// describedYAML leaves out the release.
func describedYAML(found *foundInstall) (string, error) {
	spec, err := found.describe()
	if err != nil {
		return "", err
	}
	spec.Release = nil
	return string(must(yaml.Marshal(spec))), nil
}

func TestDescribeTheChart(t *testing.T) {
	for _, c := range []struct{ chart, manifest, version, want string }{
		{"helm-ipsec.yml", "antrea-ipsec-v2.7.0.yml", "2.7.0", "{}"},
		{"helm-other-namespace.yml", "antrea-v2.7.0.yml", "2.7.0", "namespace: antrea-system"},
		{"helm-no-kube-proxy.yml", "antrea-v2.7.0.yml", "2.7.0", `
antreaAgentConfig: |
  antreaProxy:
    proxyAll: true
  featureGates:
    BGPPolicy: true
  kubeAPIServerOverride: https://192.0.2.1:6443
  noSNAT: true
  trafficEncapMode: noEncap
  transportInterface: bond1
antreaControllerConfig: |
  kubeAPIServerOverride: https://192.0.2.1:6443
`},
		{"helm-talos.yml", "antrea-v2.7.0.yml", "2.7.0", `
agent:
  containers:
    install-cni: {capabilities: {}, env: [{name: SKIP_LOADING_KERNEL_MODULES, value: "1"}]}
  patch: |
    spec:
      template:
        spec:
          initContainers:
          - name: install-cni
            volumeMounts:
            - $patch: delete
              mountPath: /lib/modules
          volumes:
          - $patch: delete
            name: host-lib-modules
`},
		{"helm-custom-pods.yml", "antrea-v2.6.3.yml", "2.6.3", `
images: {mirror: registry.example.com}
kubeletRoot: /var/lib/k0s/kubelet
rollout: {strategy: OnDelete}
agent:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: example.com/edge, operator: DoesNotExist}]}]
  annotations: {example.com/scrape: "true"}
  containers:
    antrea-agent: {args: [--v=2], env: [{name: GOGC, value: "50"}]}
    antrea-ovs: {args: [--hw-offload]}
  nodeSelector: {example.com/cni: antrea}
  priorityClassName: site-network
controller:
  containers: {antrea-controller: {args: [--v=2]}}
  nodeSelector: {node-role.example/infra: "true"}
`},
	} {
		found := installOf(parse(sample(t, c.chart, c.version)), parse(sample(t, c.manifest, c.version)), c.version)
		NewWithT(t).Expect(describedYAML(found)).To(MatchYAML(c.want), c.chart)
	}
}

func TestDescribeWithAnotherManifest(t *testing.T) {
	g := NewWithT(t)
	describe := func(installed, manifest string) (string, error) {
		return describedYAML(installOf(parse(sample(t, installed, "2.7.0")), parse(sample(t, manifest, "2.7.0")), "2.7.0"))
	}
	g.Expect(describe("helm-ipsec.yml", "antrea-v2.7.0.yml")).To(ContainSubstring("start_ovs_ipsec"))
	g.Expect(describe("antrea-eks-v2.7.0.yml", "antrea-v2.7.0.yml")).Error().To(MatchError(And(
		ContainSubstring("lacks [get configmaps named kube-proxy"), ContainSubstring("give antrea-eks.yml of Antrea 2.7.0"))))
	g.Expect(describe("antrea-v2.6.3.yml", "antrea-v2.7.0.yml")).Error().
		To(MatchError(ContainSubstring("the manifest is not that of the running install")))
}

func TestDescribeTheStandIn(t *testing.T) {
	standIn := strings.ReplaceAll(string(must(os.ReadFile("../../examples/stand-in-release.yaml"))), ":latest", ":v2.7.0")
	const service = "---\n{apiVersion: v1, kind: Service, metadata: {name: antrea, namespace: kube-system}, " +
		"spec: {ports: [{port: 443}]}}\n"
	const agentSelector = "matchLabels: {app: antrea, component: antrea-agent"
	for name, c := range map[string]struct {
		// own edits the release, and running then edits what runs.
		own, running  []string
		want, wantErr string
	}{
		"comments and defaults": {running: []string{"packetInRate: 5000", "# None."}, want: "{}"},
		"a key that is left out": {
			own:     []string{"tunnelType: geneve", "tunnelType: gre", "tunnelPort: 0", "tunnelPort: 7"},
			running: []string{"tunnelType: gre", "", "tunnelPort: 7", ""},
			want:    `antreaAgentConfig: "tunnelPort: 0\ntunnelType: geneve\n"`,
		},
		"a list": {
			running: []string{"transportInterfaceCIDRs:", "transportInterfaceCIDRs: [10.0.0.0/8]"},
			want:    `antreaAgentConfig: "transportInterfaceCIDRs:\n- 10.0.0.0/8\n"`,
		},
		"an unknown key": {
			running: []string{"noSNAT: false", "later: '1'"},
			want:    `{antreaAgentConfig: "later: \"1\"\n", overrides: [UnknownKeys]}`,
		},
		"the CNI file": {
			running: []string{`"name": "stand-in"`, `"name": "own"`},
			want:    `antreaCNIConfig: "{\"name\": \"own\", \"plugins\": [{\"type\": \"antrea\"}]}\n"`,
		},
		"a mirror for the agents alone": {
			running: []string{"stand-in.invalid/agent", "m.invalid:5000/a/agent"},
			want:    `images: {mirror: "m.invalid:5000/a", controller: "stand-in.invalid/controller-ubuntu:v2.7.0"}`,
		},
		"a digest": {
			running: []string{"agent-ubuntu:v2.7.0", "agent-ubuntu@sha256:00"},
			want:    `images: {agent: "stand-in.invalid/agent-ubuntu@sha256:00"}`,
		},
		"pull secrets": {
			running: []string{"      hostNetwork: true\n", "      hostNetwork: true\n      imagePullSecrets: [{name: s}]\n"},
			want:    "images: {pullSecrets: [{name: s}]}",
		},
		"an account's pull secrets": {
			running: []string{"kind: ServiceAccount\n", "kind: ServiceAccount\nimagePullSecrets: [{name: s}]\n"},
			want:    `patches: [{kind: ServiceAccount, name: antrea-agent, patch: "imagePullSecrets:\n- name: s\n"}]`,
		},
		"a node port": {
			running: []string{"ports: [{port: 443}]", "type: NodePort, ports: [{port: 443, nodePort: 32767}]"},
			want: `patches: [{kind: Service, name: antrea,
				patch: "spec:\n  ports:\n  - nodePort: 32767\n    port: 443\n  type: NodePort\n"}]`,
		},
		"limits": {
			running: []string{
				"  selector:\n    " + agentSelector,
				"  minReadySeconds: 5\n  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}\n  selector:\n    " + agentSelector,
			},
			want: "rollout: {maxUnavailable: 10%, minReadySeconds: 5}",
		},
		"two controllers": {
			running: []string{"  strategy: {type: Recreate}\n", "  strategy: {type: Recreate}\n  replicas: 2\n"},
			wantErr: "[Deployment antrea-controller: replicas from 2 to unset]",
		},
		"another selector": {
			running: []string{agentSelector, agentSelector + ", team: a"},
			wantErr: "selector.matchLabels.team from a to unset",
		},
		"half an upgrade": {
			running: []string{"controller-ubuntu:v2.7.0", "controller-ubuntu:v2.8.0"},
			wantErr: "controller-ubuntu:v2.8.0 is not of Antrea 2.7.0",
		},
		"a config that cannot start": {
			running: []string{"noSNAT: false", "noSNAT: true"},
			wantErr: "the operator would refuse the running config",
		},
		"a config that the agents have not read": {
			running: []string{"      labels: {app", "      annotations: {microoperators.io/config: other}\n      labels: {app"},
			wantErr: "would restart the agents, because their ConfigMap has changed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			own := strings.NewReplacer(c.own...).Replace(standIn + service)
			running := strings.NewReplacer(c.running...).Replace(own)
			g := NewWithT(t)
			g.Expect(running).NotTo(Equal(own))
			got, err := describedYAML(installOf(parse(running), parse(own), "2.7.0"))
			if c.wantErr != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.wantErr)))
			} else {
				g.Expect(got, err).To(MatchYAML(c.want))
			}
		})
	}
}

func TestDescribeRefusesToChangeTheControllersConfig(t *testing.T) {
	own := parse(sample(t, "antrea-v2.7.0.yml", "2.7.0"))
	found := installOf(own, own, "2.7.0")
	// Under node IPAM, the operator gives the agents' API server to the controller.
	for name, overlay := range map[string]map[string]any{
		release.AgentFile:      {config.KeyAPIServer: "https://192.0.2.1:6443"},
		release.ControllerFile: {config.KeyNodeIPAM: true, config.KeyPodCIDRs: []any{"10.0.0.0/16"}},
	} {
		for key, value := range overlay {
			found.running.Files[name] = must(config.Parse(found.running.Files[name])).With(key, value).Text()
		}
	}
	NewWithT(t).Expect(found.describe()).Error().
		To(MatchError(ContainSubstring("would change the controller's config: [kubeAPIServerOverride from unset to")))
}

func TestCheckNoKey(t *testing.T) {
	const agents = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: antrea-agent}, " +
		"spec: {template: {metadata: {annotations: {checksum/ipsec-secret: abc}}}}}\n"
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: antrea-ipsec}, stringData: {psk: changeme}}\n"
	g := NewWithT(t)
	g.Expect(checkNoKey([]byte(agents + secret))).To(Succeed())
	g.Expect(checkNoKey([]byte(agents))).To(MatchError(ContainSubstring("the annotation checksum/ipsec-secret")))
}

// podEdits are changes that users make to the agents of Antrea's real manifest.
var podEdits = map[string]func(*corev1.PodSpec){
	"a sidecar": func(p *corev1.PodSpec) {
		p.Containers = append(p.Containers, corev1.Container{Name: "logs", Image: "logs", ImagePullPolicy: corev1.PullNever})
	},
	"a last init container": func(p *corev1.PodSpec) {
		p.InitContainers = append(p.InitContainers, corev1.Container{Name: "a", Image: "sh:1"})
	},
	"a first init container": func(p *corev1.PodSpec) {
		p.InitContainers = slices.Insert(p.InitContainers, 0, corev1.Container{Name: "z", Image: "sh:1"})
	},
	"a changed argument": func(p *corev1.PodSpec) { p.Containers[0].Args[1] = "--logtostderr=true" },
	"a split argument":   func(p *corev1.PodSpec) { p.Containers[0].Args = append(p.Containers[0].Args, "--v", "2") },
	"a dependent variable": func(p *corev1.PodSpec) {
		env := []corev1.EnvVar{{Name: "Z", Value: "1"}, {Name: "A", Value: "$(Z)"}}
		p.Containers[0].Env = append(env, p.Containers[0].Env...)
	},
	"a variable's source": func(p *corev1.PodSpec) {
		p.Containers[0].Env[len(p.Containers[0].Env)-1] = corev1.EnvVar{Name: "NODE_NAME", Value: "a"}
	},
	"no variables":      func(p *corev1.PodSpec) { p.Containers[1].Env = nil; p.InitContainers[0].Env = nil },
	"fewer tolerations": func(p *corev1.PodSpec) { p.Tolerations = p.Tolerations[1:] },
	"more tolerations":  func(p *corev1.PodSpec) { p.Tolerations = append(p.Tolerations, corev1.Toleration{Key: "a"}) },
	"no selector":       func(p *corev1.PodSpec) { p.NodeSelector = nil },
	"no priority":       func(p *corev1.PodSpec) { p.PriorityClassName = "" },
	"no resources":      func(p *corev1.PodSpec) { p.Containers[0].Resources = corev1.ResourceRequirements{} },
	"a default timeout": func(p *corev1.PodSpec) { p.Containers[0].LivenessProbe.TimeoutSeconds = 1 },
	"no probe":          func(p *corev1.PodSpec) { p.Containers[1].LivenessProbe = nil },
	"a pull policy":     func(p *corev1.PodSpec) { p.Containers[0].ImagePullPolicy = corev1.PullAlways },
	"volumes reversed":  func(p *corev1.PodSpec) { slices.Reverse(p.Volumes) },
	"a volume's kind": func(p *corev1.PodSpec) {
		i := slices.IndexFunc(p.Volumes, func(v corev1.Volume) bool { return v.Name == "host-var-log-antrea" })
		p.Volumes[i].VolumeSource = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	},
	"privileged OVS": func(p *corev1.PodSpec) {
		p.Containers[1].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	},
	"an unprivileged agent": func(p *corev1.PodSpec) {
		capabilities := &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN"}}
		p.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(false), Capabilities: capabilities}
	},
}

// A takeover keeps the running template, so only this shows that the agents keep their settings at a later restart.
func TestTheSpecRendersTheRunningPods(t *testing.T) {
	own := parse(sample(t, "helm-talos.yml", "2.7.0"))
	// Only the pods matter here, and the rest makes rendering slow.
	own.Others, own.Config.Object["data"] = nil, map[string]any{}
	names := slices.Sorted(maps.Keys(podEdits))
	rapid.Check(t, func(t *rapid.T) {
		found := installOf(own, own, "2.7.0")
		running := &found.running.Agents.Spec.Template.Spec
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 8, rapid.ID).Draw(t, "edits") {
			podEdits[name](running)
		}
		g := NewWithT(t)
		spec, err := found.extend(found.base, found.addPodFields, found.addPodPatches)
		g.Expect(err).NotTo(HaveOccurred())
		agents := must(must(found.render(spec)).CompareAgents(found.running))
		g.Expect(workload.OfDaemonSet(agents.Rendered)).To(Equal(must(workload.OfDaemonSet(agents.Running))))

		// Settings has no order.
		rendered := agents.Rendered.Template.Spec
		for i, container := range workload.Containers(running) {
			g.Expect(workload.Containers(&rendered)[i]).
				To(And(HaveField("Name", container.Name), HaveField("Args", Equal(container.Args))))
		}
		if running.Containers[0].Env[0].Name == "Z" {
			g.Expect(rendered.Containers[0].Env[:2]).To(Equal(running.Containers[0].Env[:2]))
		}
	})
}

func TestFlags(t *testing.T) {
	for want, options := range map[string]Options{
		"not both":           {Namespace: "a", Manifest: "a.yml", URL: "https://a.invalid"},
		"--url":              {Namespace: "a", URL: "a.yml"},
		"--version":          {Namespace: "a", Version: "latest"},
		"--namespace":        {Namespace: "a b"},
		"--antrea-namespace": {Namespace: "a", AntreaNamespace: "A"},
	} {
		NewWithT(t).Expect(options.Validate()).To(MatchError(ContainSubstring(want)))
	}
}
