package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func TestDropped(t *testing.T) {
	pod := func(r *Running) *corev1.PodSpec { return &r.Agents.Spec.Template.Spec }
	setImage := func(image string) func(*Running) {
		return func(r *Running) { pod(r).Containers[0].Image = image }
	}
	proxyAll := func(r *Running) { r.Files[release.AgentFile] = "antreaProxy: {proxyAll: true}" }
	pullSecret := func(r *Running) {
		r.Others = append(r.Others, must(release.Convert[*unstructured.Unstructured](corev1.ServiceAccount{
			TypeMeta:         metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta:       metav1.ObjectMeta{Namespace: release.DefaultNamespace, Name: "antrea-agent"},
			ImagePullSecrets: []corev1.LocalObjectReference{{Name: "s"}},
		})))
	}
	for name, c := range map[string]struct {
		spec spec
		edit func(*Running)
		want string
	}{
		"nothing":              {edit: func(*Running) {}},
		"an empty file":        {edit: func(r *Running) { r.Files[release.AgentFile] = "" }},
		"a key":                {edit: proxyAll, want: "antreaAgentConfig: antreaProxy.proxyAll from true to unset"},
		"a key that is kept":   {edit: proxyAll, spec: spec{AntreaAgentConfig: "antreaProxy: {proxyAll: true}"}},
		"a key changed by ask": {edit: proxyAll, spec: spec{AntreaAgentConfig: "antreaProxy: {proxyAll: false}"}},
		"the CNI file": {
			edit: func(r *Running) { r.Files[release.CNIFile] = `{"plugins": [{"type": "antrea"}, {"type": "tuning"}]}` },
			want: "antreaCNIConfig: the running antrea-cni.conflist replaced by the release's",
		},
		"the official tag": {edit: setImage("stand-in.invalid/agent-ubuntu:v2.6.0")},
		"a mirror that is kept": {
			edit: setImage("m.invalid/agent-ubuntu:v2.7.0"), spec: spec{Images: v1.Images{Mirror: "m.invalid"}},
		},
		"a patched image": {
			edit: setImage("stand-in.invalid/agent-ubuntu:v2.7.0-fix"),
			want: "DaemonSet antrea-agent: containers[antrea-agent].image " +
				"from stand-in.invalid/agent-ubuntu:v2.7.0-fix to stand-in.invalid/agent-ubuntu:v2.7.0",
		},
		"a patched image and a mirror": {
			edit: setImage("m.invalid/agent-ubuntu:fix"), spec: spec{Images: v1.Images{Mirror: "m.invalid"}},
			want: "DaemonSet antrea-agent: containers[antrea-agent].image " +
				"from m.invalid/agent-ubuntu:fix to m.invalid/agent-ubuntu:v2.7.0",
		},
		"an image that the spec names": {
			edit: setImage("m.invalid/a:fix"), spec: spec{Images: v1.Images{Agent: "m.invalid/b"}},
		},
		"the pull policy of latest": {edit: func(r *Running) { pod(r).Containers[0].ImagePullPolicy = corev1.PullAlways }},
		"a gate that is null": {
			edit: func(r *Running) { r.Files[release.AgentFile] = "featureGates: {Egress: null}" },
			want: "antreaAgentConfig: featureGates.Egress from false to unset",
		},
		"a variable, without its value": {
			edit: func(r *Running) { pod(r).Containers[0].Env = []corev1.EnvVar{{Name: "HTTPS_PROXY", Value: "password"}} },
			want: "DaemonSet antrea-agent: containers[antrea-agent].env[HTTPS_PROXY] removed",
		},
		"something that was removed": {
			edit: func(r *Running) { pod(r).Tolerations = nil },
			want: `DaemonSet antrea-agent: tolerations[{"operator":"Exists"}] added`,
		},
		"the strategy": {
			edit: func(r *Running) { r.Agents.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType },
			want: "DaemonSet antrea-agent: updateStrategy from OnDelete to RollingUpdate",
		},
		"a strategy that is kept": {
			edit: func(r *Running) { r.Agents.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType },
			spec: spec{Rollout: v1.Rollout{Strategy: v1.StrategyOnDelete}},
		},
		"a limit": {
			edit: func(r *Running) { r.Agents.Spec.MinReadySeconds = 30 },
			want: "DaemonSet antrea-agent: minReadySeconds from 30 to 0",
		},
		"a removal that the spec asks for": {
			edit: func(*Running) {}, spec: spec{Agent: v1.Component{Patch: "spec: {template: {spec: {tolerations: null}}}"}},
		},
		"a permission": {
			edit: func(r *Running) {
				pod(r).Containers[0].Image = "stand-in.invalid/agent-ubuntu:v2.7.0"
				r.Others = append(r.Others, must(release.Convert[*unstructured.Unstructured](rbacv1.ClusterRole{
					TypeMeta:   metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole"},
					ObjectMeta: metav1.ObjectMeta{Name: "stand-in"},
					Rules: []rbacv1.PolicyRule{{
						APIGroups: []string{""}, Resources: []string{"nodes", "pods"}, Verbs: []string{"get"},
						ResourceNames: []string{"a"},
					}},
				})))
			},
			want: "ClusterRole stand-in: rules[get pods named a] removed",
		},
		"the controller's nodes": {
			edit: func(r *Running) { r.Controller.Spec.Template.Spec.NodeSelector = map[string]string{"infra": "a"} },
			want: "Deployment antrea-controller: nodeSelector.infra from a to unset",
		},
		"an account's secret": {edit: pullSecret, want: "ServiceAccount antrea-agent: imagePullSecrets[s] removed"},
		"a secret that is kept": {
			edit: pullSecret, spec: spec{Images: v1.Images{PullSecrets: []corev1.LocalObjectReference{{Name: "s"}}}},
		},
	} {
		in := must(standIn(c.spec, Kubernetes))
		var running Running
		running.Agents, running.Controller, running.Files = typed(Objects{
			Agent: in.release.Agent, Controller: in.release.Controller, Config: in.release.Config,
		})
		c.edit(&running)
		NewWithT(t).Expect(strings.Join(must(in.Dropped(running, c.spec.Rollout)), "; ")).To(Equal(c.want), name)
	}
}

func TestMTU(t *testing.T) {
	g := NewWithT(t)
	plain := must(standIn(spec{}, Kubernetes))
	render := func(text string, kept int) *Install {
		s := spec{Release: plain.spec.Release, AntreaAgentConfig: text}
		return must(Render(s, plain.release, Kubernetes, Options{KeptMTU: kept}))
	}
	g.Expect(render("tunnelType: gre", 0).Network.Agent.Int(config.KeyMTU)).To(BeZero())
	g.Expect(render("tunnelType: gre", 1400).Network.Agent.Int(config.KeyMTU)).To(Equal(1400))
	g.Expect(render("defaultMTU: 0", 1400).Network.Agent.Int(config.KeyMTU)).To(BeZero())

	g.Expect(render("defaultMTU: 1410", 0).CheckMTU(1460)).To(Succeed())
	g.Expect(render("defaultMTU: 8950", 0).CheckMTU(0)).To(Succeed())
	g.Expect(render("defaultMTU: 1411", 0).CheckMTU(1460)).To(MatchError(ContainSubstring("at most 1410")))
	g.Expect(render("trafficEncryptionMode: wireGuard", 1450).CheckMTU(1500)).
		To(MatchError(ContainSubstring("at most 1440")))
}

func TestAddedContainersKeepTheirImages(t *testing.T) {
	g := NewWithT(t)
	const main = "        - {name: antrea-agent,"
	added := "        - {name: logs, image: logs:v3.1.0}\n" +
		"        - {name: ovs, image: stand-in.invalid/agent-ubuntu}\n"
	in := must(standIn(spec{Images: v1.Images{Agent: "own:v2.7.0"}}, Kubernetes, main, added+main))
	agents, _, _ := typed(whole(in))
	g.Expect(agents.Spec.Template.Spec.Containers).To(HaveExactElements(
		HaveField("Image", "logs:v3.1.0"), HaveField("Image", "own:v2.7.0"), HaveField("Image", "own:v2.7.0")))
	g.Expect(in.VersionOf(nil, agents.Spec.Template).String()).To(Equal("2.7.0"))
}

func TestFingerprint(t *testing.T) {
	of := func(edits ...string) release.Fingerprint {
		return must(standIn(spec{}, Kubernetes, edits...)).Profile().Manifest
	}
	for name, c := range map[string]struct {
		edits                    []string
		sameOutline, sameContent bool
	}{
		"CRLF":            {[]string{"\n", "\r\n"}, true, true},
		"comments":        {[]string{"data:\n", "data: # a\n", "noSNAT: false", "noSNAT: false # b"}, true, true},
		"mirrored images": {[]string{"image: stand-in.invalid/", "image: m.invalid/x/"}, true, true},
		"tagged images":   {[]string{":latest", ":v2.7.0"}, true, false},
		"a pod setting":   {[]string{"hostNetwork: true", "hostNetwork: false"}, true, false},
		"a config value":  {[]string{"packetInRate: 5000", "packetInRate: 1"}, true, false},
		"a config key":    {[]string{"packetInRate", "packetRate"}, false, false},
		"a rule":          {[]string{"[get]", "[get, list]"}, false, false},
		"a CRD":           {[]string{"samples", "others"}, false, false},
	} {
		original, edited := of(), of(c.edits...)
		same := []bool{edited.Outline == original.Outline, edited.Content == original.Content}
		NewWithT(t).Expect(same).To(Equal([]bool{c.sameOutline, c.sameContent}), name)
	}
}
