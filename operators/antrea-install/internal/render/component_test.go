package render

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func specFromYAML(text string) (s spec) {
	if err := yaml.UnmarshalStrict([]byte(text), &s); err != nil {
		panic(err)
	}
	return s
}

// richAgent gives the stand-in's agent some of the settings that Antrea's has.
var richAgent = []string{
	"{name: antrea-agent, image: stand-in.invalid/agent-ubuntu:latest}",
	`{name: antrea-agent, image: stand-in.invalid/agent-ubuntu:latest, args: [--config=/a],
          securityContext: {privileged: true},
          env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: B, value: b}],
          volumeMounts: [{name: host-cni-bin, mountPath: /bin}, {name: antrea-config, mountPath: /a, subPath: a}]}`,
}

func TestTypedPodSettings(t *testing.T) {
	g := NewWithT(t)
	in := must(standIn(specFromYAML(`
agent:
  labels: {team: network}
  containers:
    antrea-agent:
      args: [--v=2]
      env: [{name: C, value: c}, {name: A, value: a}]
      privileged: false
      capabilities: {add: [NET_ADMIN], drop: [ALL]}
controller:
  priorityClassName: high
  containers: {antrea-controller: {privileged: true}}`), Kubernetes, richAgent...))
	agents, controller, _ := typed(whole(in))
	g.Expect(agents.Spec.Template.Labels).To(And(HaveLen(3), HaveKeyWithValue("team", "network")))
	g.Expect(agents.Spec.Selector.MatchLabels).To(HaveLen(2))
	g.Expect(agents.Spec.Template.Spec.Containers[0]).To(And(
		HaveField("Args", []string{"--config=/a", "--v=2"}),
		HaveField("Env", []corev1.EnvVar{{Name: "A", Value: "a"}, {Name: "B", Value: "b"}, {Name: "C", Value: "c"}}),
		HaveField("SecurityContext", &corev1.SecurityContext{
			Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN"}, Drop: []corev1.Capability{"ALL"}},
		})))
	g.Expect(controller.Spec.Template.Spec.PriorityClassName).To(Equal("high"))
	g.Expect(controller.Spec.Template.Spec.Containers[0].SecurityContext.Privileged).To(HaveValue(BeTrue()))
}

func TestPatchesFollowTheTypedFields(t *testing.T) {
	g := NewWithT(t)
	in := must(standIn(specFromYAML(`
agent:
  nodeSelector: {a: "1", b: "2"}
  patch: |
    metadata: {annotations: {owner: network}}
    spec:
      template:
        spec:
          nodeSelector: {a: null}
          tolerations: [{key: only}]
          containers: [{name: logs, image: tools.invalid/logs:v3.1.0}]
controller:
  patch: '{"spec": {"template": {"spec": {"dnsPolicy": "Default"}}}}'
patches:
  - {kind: ServiceAccount, name: antrea-agent, patch: "imagePullSecrets: [{name: mine}]"}
  - {kind: ServiceAccount, name: antrea-agent, patch: "metadata: {labels: {second: patch}}"}`), Kubernetes))
	objects := whole(in)
	agents, controller, _ := typed(objects)
	g.Expect(agents.Annotations).To(HaveKeyWithValue("owner", "network"))
	g.Expect(agents.Spec.Template.Spec).To(And(
		HaveField("NodeSelector", map[string]string{"b": "2"}),
		HaveField("Tolerations", []corev1.Toleration{{Key: "only"}})))
	g.Expect(in.Images()).To(ContainElement("tools.invalid/logs:v3.1.0"))
	g.Expect(controller.Spec.Template.Spec.DNSPolicy).To(Equal(corev1.DNSDefault))

	accountOf := func(objects []*unstructured.Unstructured) corev1.ServiceAccount {
		var found []*unstructured.Unstructured
		g.Expect(objects).To(ContainElement(HaveField("GetKind()", "ServiceAccount"), &found))
		return must(release.Convert[corev1.ServiceAccount](found[0]))
	}
	account := accountOf(objects.Others)
	g.Expect(account.ImagePullSecrets).To(ConsistOf(HaveField("Name", "mine")))
	g.Expect(account.Labels).To(Equal(map[string]string{"second": "patch", OwnerLabel: OwnerValue}))
	g.Expect(accountOf(in.release.Others).ImagePullSecrets).To(BeEmpty(), "the patch changed the release")
}

func TestPodSettingsThatAreRefused(t *testing.T) {
	agent := func(patch string) string { return "agent: {patch: '" + patch + "'}" }
	pod := func(patch string) string { return agent("spec: {template: {spec: {" + patch + "}}}") }
	main := func(patch string) string { return pod("containers: [{name: antrea-agent, " + patch + "}]") }
	other := func(kind, name, patch string) string {
		return "patches: [{kind: " + kind + ", name: " + name + ", patch: '" + patch + "'}]"
	}
	for _, c := range []struct{ spec, want string }{
		{"agent: {containers: {ovs: {}}}", "spec.agent.containers: its pod has no container ovs, only [antrea-agent]"},
		{"agent: {labels: {component: x}}", "spec.agent.labels: the pods are selected by component"},
		{"agent: {labels: {controller-revision-hash: x}}", "spec.agent.labels: controller-revision-hash belongs"},
		{"agent: {labels: {a: b c}}", `spec.agent.labels: Invalid value: "b c"`},
		{"controller: {annotations: {microoperators.io/config: x}}", "spec.controller.annotations: microoperators.io/"},
		{"controller: {nodeSelector: {a b: c}}", `spec.controller.nodeSelector: Invalid value: "a b"`},
		{
			"agent: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"{nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Is}]}]}}}}",
			"spec.agent.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0]",
		},
		{"agent: {containers: {antrea-agent: {capabilities: {}}}}", "antrea-agent.capabilities: the container is privil"},
		{"agent: {containers: {antrea-agent: {env: [{name: A, value: a, valueFrom: {}}]}}}", "antrea-agent.env: give"},
		{"agent: {containers: {antrea-agent: {args: [--config, /b]}}}", "antrea-agent.args: --config would replace"},
		{"agent: {annotations: {" + KeyAnnotation + ": x}}", KeyAnnotation + " belongs"},
		{"kubeletRoot: /k", "spec.kubeletRoot: this manifest's agent mounts nothing"},
		{"kubeletRoot: k", `spec.kubeletRoot: "k" is not an absolute path`},

		{agent("{"), "spec.agent.patch: yaml: line 1"},
		{agent("{spec: {}, spec: {}}"), "already set"},
		{`agent: {patch: "spec: {}\n---\nspec: {}"}`, "one YAML document"},
		{agent("[{op: remove, path: /spec}]"), "must be a strategic merge patch"},
		{agent("spec: {volumes: []}"), `spec.agent.patch: unknown field "spec.volumes"`},
		{pod("nodeSelecter: null"), `unknown field "spec.template.spec.nodeSelecter"`},
		{pod("nodeSelector: {a: true}"), "spec.template.spec.nodeSelector"},
		{pod("volumes: [{name: typo, $patch: delete}]"), "spec.template.spec.volumes has no item with the name typo"},
		{main("env: [{name: Z, $patch: delete}]"), "containers[antrea-agent].env has no item with the name Z"},
		{main("volumeMounts: [{name: host-cni-bin, $patch: delete}]"), "volumeMounts needs its mountPath"},
		{pod("tolerations: [{operator: Exists, $patch: delete}]"), "tolerations is replaced as a whole"},
		{pod("$patch: merged"), "it does not apply"},
		{pod("$setElementOrder/containers: [1]"), "it does not apply"},
		{pod("containers: [{name: agent, args: [--v=2]}]"), "no container agent, only [antrea-agent]"},
		{pod("volumes: [{name: host-cni-bin, $patch: delete}]"), `mounts the volume "host-cni-bin"`},
		{pod("volumes: [{name: antrea-config, configMap: {name: mine}}]"), "may not change the volume antrea-config"},
		{pod("containers: [{name: antrea-agent, $patch: delete}, {name: a, image: a}]"), "may not remove the container"},
		{main("args: [--v=2]"), "keep the argument --config=/a"},
		{main("args: [--config=/a, --config, /b]"), "may not change which file antrea-agent reads"},
		{main("volumeMounts: [{mountPath: /a, $patch: delete}]"), "may not change the mount of /a in antrea-agent"},
		{main("volumeMounts: [{mountPath: /a, name: host-cni-bin}]"), "may not change the mount of /a"},
		{main("image: mine"), "use spec.images.agent"},
		{pod(`initContainers: [{name: a, image: "stand-in.invalid/agent-ubuntu:v2.6.0"}]`), "is not of Antrea 2.7.0"},
		{pod("hostNetwork: null"), "may not set spec.template.spec.hostNetwork"},
		{agent("spec: {template: null}"), "may not set spec.template.spec.hostNetwork"},
		{agent("spec: {template: {metadata: {labels: {app: null}}}}"), "metadata.labels: the pods are selected by app"},
		{agent("spec: {template: {metadata: null}}"), "the pods are selected by app"},
		{agent("spec: {selector: {matchLabels: {a: b}}}"), "may not set spec.selector"},
		{agent("spec: {updateStrategy: {type: OnDelete}}"), "may not set spec.updateStrategy"},
		{agent("spec: {minReadySeconds: null}"), "may not set spec.minReadySeconds"},
		{agent("metadata: {annotations: {microoperators.io/template: x}}"), "microoperators.io/template belongs"},
		{agent("metadata: {namespace: other}"), "any metadata but labels and annotations"},
		{agent("$patch: delete"), "may not change apiVersion"},
		{"controller: {patch: 'spec: {replicas: 2}'}", "spec.controller.patch: it may not set spec.replicas"},

		{other("Service", "antrea", "spec: {}"), "spec.patches[0]: the manifest has no Service antrea"},
		{other("DaemonSet", "antrea-agent", "spec: {}"), "spec.patches[0].kind must be one of"},
		{other("ClusterRole", "stand-in", "rule: []"), `spec.patches[0].patch: unknown field "rule"`},
		{other("ClusterRole", "stand-in", "metadata: {name: a}"), "any metadata but labels and annotations"},
		{other("ClusterRole", "stand-in", "metadata: {labels: {"+OwnerLabel+": a}}"), OwnerLabel + " belongs"},
	} {
		t.Run(c.want, func(t *testing.T) {
			g := NewWithT(t)
			_, err := standIn(specFromYAML(c.spec), Kubernetes, richAgent...)
			g.Expect(err).To(MatchError(And(HavePrefix("spec."), ContainSubstring(c.want))))
			g.Expect(reconcile.Classify(err).Reason).To(Equal(ReasonInvalidSpec))
		})
	}
}

func TestPatchesWhoseAliasesExpandAreRefused(t *testing.T) {
	text := "a: &a " + strings.Repeat("x", 30_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]"
	for field, s := range map[string]spec{
		"spec.agent.patch":      {Agent: v1.Component{Patch: text}},
		"spec.controller.patch": {Controller: v1.Component{Patch: text}},
		"spec.patches[0].patch": {Patches: []v1.Patch{{Patch: text}}},
	} {
		NewWithT(t).Expect(CheckText(s)).To(MatchError(And(HavePrefix(field), ContainSubstring("aliases expand"))))
	}
}

func readTestData(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(os.Getenv("TESTDATA"), "antrea-install", name))
	if err != nil {
		t.Skipf("set TESTDATA to a folder that holds Antrea's releases in antrea-install/: %v", err)
	}
	return string(content)
}

// chartSpecs describe the outputs of Antrea's chart, apart from their checksums. asset is the official manifest.
var chartSpecs = map[string]struct{ asset, spec string }{
	"helm-custom-pods.yml": {"antrea-v2.6.3.yml", `
release: {version: 2.6.3}
images: {mirror: registry.example.com}
kubeletRoot: /var/lib/k0s/kubelet
agent:
  nodeSelector: {example.com/cni: antrea}
  priorityClassName: site-network
  annotations: {example.com/scrape: "true"}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: example.com/edge, operator: DoesNotExist}]}]
  containers:
    antrea-agent: {args: [--v=2], env: [{name: GOGC, value: "50"}]}
    antrea-ovs: {args: [--hw-offload]}
controller:
  nodeSelector: {node-role.example/infra: "true"}
  containers: {antrea-controller: {args: [--v=2]}}`},
	"helm-ipsec.yml": {"antrea-ipsec-v2.7.0.yml", "release: {version: 2.7.0}"},
	"helm-no-kube-proxy.yml": {"antrea-v2.7.0.yml", `
release: {version: 2.7.0}
antreaAgentConfig: |
  featureGates: {BGPPolicy: true}
  trafficEncapMode: noEncap
  noSNAT: true
  kubeAPIServerOverride: https://192.0.2.1:6443
  transportInterface: bond1
  antreaProxy: {proxyAll: true}
antreaControllerConfig: "kubeAPIServerOverride: https://192.0.2.1:6443"`},
	"helm-other-namespace.yml": {"antrea-v2.7.0.yml", "{release: {version: 2.7.0}, namespace: antrea-system}"},
	"helm-talos.yml": {"antrea-v2.7.0.yml", `
release: {version: 2.7.0}
agent:
  containers:
    install-cni: {env: [{name: SKIP_LOADING_KERNEL_MODULES, value: "1"}], capabilities: {}}
  patch: |
    spec:
      template:
        spec:
          initContainers:
            - name: install-cni
              $setElementOrder/env:
                - name: SKIP_CNI_BINARIES
                - name: SKIP_LOADING_KERNEL_MODULES
                - name: CONFIG_FILE_MODE
              volumeMounts: [{mountPath: /lib/modules, $patch: delete}]
          volumes: [{name: host-lib-modules, $patch: delete}]`},
}

func TestSpecExpressesTheOutputsOfAntreasChart(t *testing.T) {
	for name, c := range chartSpecs {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s, text := specFromYAML(c.spec), readTestData(t, name)
			// The chart leaves one webhook at a Service in kube-system, which does not exist.
			text = strings.ReplaceAll(text, `namespace: "kube-system"`, "namespace: "+s.AntreaNamespace())
			chart := must(release.Parse([]byte(text)))
			agents, controller, files := typed(Objects{Agent: chart.Agent, Controller: chart.Controller, Config: chart.Config})
			s.Agent.Annotations = withChecksums(s.Agent.Annotations, agents.Spec.Template.Annotations)
			s.Controller.Annotations = withChecksums(s.Controller.Annotations, controller.Spec.Template.Annotations)

			in := must(Render(s, must(release.Parse([]byte(readTestData(t, c.asset)))), Kubernetes, Options{}))
			g.Expect(in.Validate(nil)).To(Succeed())

			// These are the operator's own: how agents are replaced, and two tolerations of the controller.
			got, gotController := must(release.Convert[*unstructured.Unstructured](in.agent)), in.controller
			unstructured.RemoveNestedField(got.Object, "spec", "updateStrategy")
			unstructured.RemoveNestedField(chart.Agent.Object, "spec", "updateStrategy")
			pod := gotController.Spec.Template.Spec
			pod.Tolerations = pod.Tolerations[:len(pod.Tolerations)-2]
			gotAgents, _, _ := typed(Objects{Agent: got})
			wantAgents, _, _ := typed(Objects{Agent: chart.Agent})
			g.Expect(gotAgents).To(BeComparableTo(wantAgents))
			g.Expect(yaml.Marshal(gotController)).To(MatchYAML(must(yaml.Marshal(chart.Controller))))

			g.Expect(in.agentConfig.final.Values()).To(Equal(must(config.Parse(files[release.AgentFile])).Values()))
			g.Expect(in.controllerConfig.final.Values()).
				To(Equal(must(config.Parse(files[release.ControllerFile])).Values()))
			g.Expect(in.cni).To(MatchJSON(files[release.CNIFile]))

			others := map[apply.Key]*unstructured.Unstructured{}
			for _, object := range in.others {
				others[apply.KeyOf(object)] = object
			}
			g.Expect(others).To(HaveLen(len(chart.Others) + len(in.CRDs())))
			for _, want := range chart.Others {
				g.Expect(others[apply.KeyOf(want)]).To(BeComparableTo(must(in.markOwned(want))))
			}
		})
	}
}

func withChecksums(annotations, chart map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, annotations)
	for key, value := range chart {
		if strings.HasPrefix(key, "checksum/") {
			all[key] = value
		}
	}
	return all
}

func TestNothingIsLeftInKubeSystem(t *testing.T) {
	for name, version := range map[string]string{
		"antrea-v1.14.1.yml": "1.14.1", "antrea-v2.7.0.yml": "2.7.0", "antrea-eks-v2.7.0.yml": "2.7.0",
		"helm-other-namespace.yml": "2.7.0",
	} {
		g := NewWithT(t)
		r := must(release.Parse([]byte(readTestData(t, name))))
		s := specFromYAML("{namespace: antrea-system, release: {version: " + version + "}}")
		for _, object := range whole(must(Render(s, r, Kubernetes, Options{}))).InOrder() {
			text := string(must(yaml.Marshal(object)))
			g.Expect(strings.Contains(text, "namespace: kube-system")).To(BeFalse(), "%s of %s", apply.KeyOf(object), name)
		}
	}
}

func TestManifestsThatCannotGoInANamespace(t *testing.T) {
	const account = "kind: ServiceAccount\nmetadata:"
	for _, c := range []struct {
		namespace string
		edits     []string
		want      string
	}{
		{"", []string{"kube-system", "mine"}, "set spec.namespace to mine"},
		{"other", []string{"kube-system", "mine"}, "set spec.namespace to mine"},
		{"other", []string{account, "kind: Secret\nmetadata:"}, "may not write the manifest's Secret antrea-agent"},
		{"other", []string{account, "kind: Service\nmetadata:"}, "may not write the manifest's Service antrea-agent"},
		{"other", []string{account + " {name: antrea-agent", account + " {name: a"}, "the manifest's ServiceAccount a;"},
	} {
		_, err := standIn(spec{Namespace: c.namespace}, Kubernetes, c.edits...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func TestOnlyTheReleasesOwnAccountsMove(t *testing.T) {
	const subject = "  - {kind: ServiceAccount, name: antrea-agent, namespace: kube-system}\n"
	edits := []string{subject, subject + strings.Replace(subject, "antrea-agent", "monitor", 1)}
	var bindings []*unstructured.Unstructured
	g := NewWithT(t)
	g.Expect(whole(must(standIn(spec{Namespace: "mine"}, Kubernetes, edits...))).Others).
		To(ContainElement(HaveField("GetKind()", "ClusterRoleBinding"), &bindings))
	g.Expect(yaml.Marshal(bindings[0].Object["subjects"])).To(MatchYAML(`[
		{kind: ServiceAccount, name: antrea-agent, namespace: mine},
		{kind: ServiceAccount, name: monitor, namespace: kube-system}]`))
}
