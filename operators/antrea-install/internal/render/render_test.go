package render

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

type spec = v1.AntreaInstallSpec

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standIn renders the stand-in release, by default as 2.7.0, after replacing pairs of text in it.
func standIn(s spec, platform Platform, edits ...string) (*Install, error) {
	s.Release = cmp.Or(s.Release, &v1.Release{Version: "2.7.0"})
	text := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile("../../examples/stand-in-release.yaml"))))
	return Render(s, must(release.Parse([]byte(text))), platform, Options{})
}

func network(services []string, pods ...configv1.ClusterNetworkEntry) *configv1.Network {
	n := &configv1.Network{Spec: configv1.NetworkSpec{
		NetworkType: "antrea", ServiceNetwork: services, ClusterNetwork: pods,
	}}
	n.UID = "uid"
	return n
}

var (
	pods4, pods6 = configv1.ClusterNetworkEntry{
		CIDR: "10.128.0.0/14", HostPrefix: 23,
	}, configv1.ClusterNetworkEntry{CIDR: "fd01::/64", HostPrefix: 80}
	openShift = must(OpenShift(network([]string{"172.30.0.0/16"}, pods4), &operatorv1.Network{},
		"https://unused.invalid"))
)

func whole(in *Install) Objects { return must(in.FinalPhase(v1.Rollout{}).Compose()) }

func typed(o Objects) (*appsv1.DaemonSet, *appsv1.Deployment, map[string]string) {
	return must(release.Convert[*appsv1.DaemonSet](o.Agent)), must(release.Convert[*appsv1.Deployment](
		o.Controller,
	)), must(release.Convert[corev1.ConfigMap](o.Config)).Data
}

func TestImages(t *testing.T) {
	for _, c := range []struct {
		spec     spec
		platform Platform
		edits    []string
		want     string
	}{
		{spec{}, Kubernetes, nil, "stand-in.invalid/agent-ubuntu:v2.7.0 stand-in.invalid/controller-ubuntu:v2.7.0"},
		{
			spec{Images: v1.Images{Mirror: "m:5000/x/"}},
			openShift,
			nil,
			"m:5000/x/agent-ubi:v2.7.0 m:5000/x/controller-ubi:v2.7.0",
		},
		{
			spec{Images: v1.Images{Mirror: "m", Agent: "own@sha256:0"}},
			Kubernetes,
			[]string{"stand-in.invalid/", "antrea/"},
			"m/antrea/controller-ubuntu:v2.7.0 own@sha256:0",
		},
		{
			spec{AntreaImage: "antrea-ubi:v1.14.1", Release: &v1.Release{Version: "v1.14.1"}},
			Kubernetes,
			nil,
			"antrea-ubi:v1.14.1",
		},
	} {
		NewWithT(t).Expect(strings.Join(must(standIn(c.spec, c.platform, c.edits...)).Images(), " ")).To(Equal(c.want))
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		spec   spec
		edits  []string
		reason string
	}{
		"a version such as 2.7.0": {spec{Release: &v1.Release{Version: "latest"}}, nil, ReasonInvalidSpec},
		"remove antreaImage":      {spec{AntreaImage: "any"}, nil, ReasonInvalidSpec},
		"agent:v2.6.3 is not of":  {spec{Images: v1.Images{Agent: "agent:v2.6.3"}}, nil, ReasonInvalidSpec},
		"antrea-ubuntu is not of": {
			spec{Images: v1.Images{Controller: "antrea/antrea-ubuntu"}}, nil, ReasonInvalidSpec,
		},
		"no container nope": {
			spec{Agent: v1.Component{Resources: map[string]corev1.ResourceRequirements{"nope": {}}}}, nil, ReasonInvalidSpec,
		},
		"in the manifest, the image": {spec{}, []string{":latest", ":v2.6.3"}, release.ReasonInvalid},
		"has no containers":          {spec{}, []string{"containers:", "initContainers:"}, release.ReasonInvalid},
		"has no image":               {spec{}, []string{"image:", "workingDir:"}, release.ReasonInvalid},
		"a newer antrea-install":     {spec{}, []string{"hostNetwork", "newField"}, release.ReasonInvalid},
		"the manifest's own config":  {spec{}, []string{"tunnelPort", "tunnelType"}, release.ReasonInvalid},
		"antreaControllerConfig: it": {spec{AntreaControllerConfig: "words"}, nil, ReasonInvalidConfig},
		"antreaAgentConfig: noSNAT":  {spec{AntreaAgentConfig: "noSNAT: true"}, nil, ReasonInvalidConfig},
		"antreaCNIConfig: it":        {spec{AntreaCNIConfig: "{"}, nil, ReasonInvalidConfig},
		"antrea-ipsec.yml":           {spec{AntreaAgentConfig: "trafficEncryptionMode: ipsec"}, nil, ReasonInvalidConfig},
		"a in antreaAgentConfig, nor b": {
			spec{AntreaAgentConfig: "a: 1", AntreaControllerConfig: "b: 1"}, nil, string(v1.UnknownKeys),
		},
	} {
		g := NewWithT(t)
		in, err := standIn(c.spec, Kubernetes, c.edits...)
		if err == nil {
			err = in.Validate(nil)
			g.Expect(in.Validate([]v1.Override{v1.UnknownKeys}) == nil).To(Equal(c.reason == string(v1.UnknownKeys)), want)
		}
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(reconcile.Classify(err).Reason).To(Equal(c.reason), want)
	}
}

func TestOpenShiftFillsBothFamilies(t *testing.T) {
	g := NewWithT(t)
	operator := &operatorv1.Network{Spec: operatorv1.NetworkSpec{
		DisableMultiNetwork: new(true), DeployKubeProxy: new(false),
	}}
	platform := must(OpenShift(
		network([]string{"fd02::/112", "172.30.0.0/16"}, pods6, pods4, configv1.ClusterNetworkEntry{CIDR: "10.0.0.0/14"}),
		operator,
		"https://api.invalid"))
	in := must(standIn(
		spec{
			AntreaAgentConfig:      "serviceCIDR: 10.96.0.0/12",
			AntreaControllerConfig: "nodeIPAM: {clusterCIDRs: [10.128.0.0/14]}\nenablePrometheusMetrics: false",
		},
		platform))
	g.Expect(in.Validate(nil)).To(Succeed())
	o := whole(in)
	_, _, files := typed(o)
	g.Expect(files[release.AgentFile]).To(MatchYAML(strings.NewReplacer(
		`serviceCIDR: ""`, "serviceCIDR: 172.30.0.0/16", `serviceCIDRv6: ""`, `serviceCIDRv6: "fd02::/112"`,
		"{enable: true}", "{enable: true, proxyAll: true}",
		`kubeAPIServerOverride: ""`, "kubeAPIServerOverride: https://api.invalid").Replace(in.release.File(
		release.AgentFile))))
	g.Expect(files[release.ControllerFile]).To(MatchYAML(`{featureGates: {NodeIPAM: true}, enablePrometheusMetrics: false,
		kubeAPIServerOverride: "https://api.invalid", nodeIPAM: {
		enableNodeIPAM: true, clusterCIDRs: [10.128.0.0/14, "fd01::/64"], nodeCIDRMaskSizeIPv4: 23,
		nodeCIDRMaskSizeIPv6: 80, serviceCIDR: 172.30.0.0/16, serviceCIDRv6: "fd02::/112"}}`))
	g.Expect(in.Profile().CNIDirs).To(Equal([2]string{"/etc/kubernetes/cni/net.d", "/var/lib/cni/bin"}))
	for _, object := range o.InOrder() {
		g.Expect(object.GetLabels()).To(HaveKeyWithValue(OwnerLabel, OwnerValue))
		ownerless := len(object.GetOwnerReferences()) == 0
		g.Expect(ownerless).To(Equal(object.GetKind() == "CustomResourceDefinition"), object.GetKind())
	}
	plain := must(standIn(spec{}, openShift))
	g.Expect(plain.Profile().CNIDirs[0]).To(Equal("/var/run/multus/cni/net.d"))
	g.Expect(plain.Network.Agent).NotTo(HaveKey(config.KeyAPIServer))
}

func TestOpenShiftRefusesABadNetwork(t *testing.T) {
	for want, n := range map[string]*configv1.Network{
		"not antrea": {}, "needs a clusterNetwork": network(nil, pods4), "is not a range": network([]string{"172.30.0.0"},
			pods4), "overlap": network([]string{"10.129.0.0/16"}, pods4),
	} {
		NewWithT(t).Expect(OpenShift(n, &operatorv1.Network{}, "")).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestOnlyWhatChangedIsRestarted(t *testing.T) {
	before := whole(must(standIn(spec{}, Kubernetes)))
	for name, c := range map[string]struct {
		spec              spec
		agent, controller bool
	}{
		"defaults and comments": {
			spec{AntreaAgentConfig: "# why\ndefaultMTU: 0\ntunnelType: geneve", AntreaControllerConfig: "nodeIPAM:"},
			false,
			false,
		},
		"the CNI file's order":  {spec{AntreaCNIConfig: `{"plugins":[{"type":"antrea"}],"name":"stand-in"}`}, false, false},
		"the CNI file":          {spec{AntreaCNIConfig: `{"plugins":[{"type":"antrea"}]}`}, true, false},
		"the agent's file":      {spec{AntreaAgentConfig: "defaultMTU: 0\npacketInRate: 1"}, true, false},
		"the controller's file": {spec{AntreaControllerConfig: "enablePrometheusMetrics: false"}, false, true},
		"resources": {
			spec{Agent: v1.Component{Resources: map[string]corev1.ResourceRequirements{"antrea-agent": {}}}}, true, false,
		},
		"tolerations": {spec{Controller: v1.Component{Tolerations: []corev1.Toleration{{Key: "k"}}}}, false, true},
		"pull secrets": {
			spec{Images: v1.Images{PullSecrets: []corev1.LocalObjectReference{{Name: "s"}}}}, true, true,
		},
	} {
		after := whole(must(standIn(c.spec, Kubernetes)))
		NewWithT(t).Expect([]bool{
			after.Agent.GetAnnotations()[TemplateAnnotation] != before.Agent.GetAnnotations()[TemplateAnnotation],
			after.Controller.GetAnnotations()[TemplateAnnotation] != before.Controller.GetAnnotations()[TemplateAnnotation],
		}).To(Equal([]bool{c.agent, c.controller}), name)
	}
}

func TestComposeHalfway(t *testing.T) {
	g := NewWithT(t)
	in := must(standIn(spec{}, Kubernetes))
	atRest, _, _ := typed(whole(in))
	g.Expect(must(Phase{}.Compose()).InOrder()).To(BeEmpty())

	o := must(
		Phase{
			Controller: in, Adopted: Adopted{Agent: "found: agent", CNI: "found", Controller: "found: controller"},
		}.Compose())
	agents, _, files := typed(o)
	g.Expect(agents).To(BeNil())
	g.Expect(files).To(Equal(map[string]string{
		release.AgentFile:      "found: agent",
		release.CNIFile:        "found",
		release.ControllerFile: in.release.File(release.ControllerFile),
	}))

	agents, _, files = typed(must(Phase{Controller: in, Agents: in, Gossip: config.GossipSends}.Compose()))
	g.Expect(must(config.Parse(files[release.AgentFile])).Values().Gossip()).To(Equal(config.GossipSends))
	g.Expect(agents.Spec.Template).NotTo(Equal(atRest.Spec.Template))

	o = must(
		Phase{
			Controller: in, Agents: in, Gossip: config.GossipRequires, Limits: v1.Rollout{MinReadySeconds: 5},
		}.Compose())
	agents, _, _ = typed(o)
	g.Expect(agents.Spec.Template).To(Equal(atRest.Spec.Template))
	g.Expect([]any{agents.Spec.UpdateStrategy.Type, agents.Spec.MinReadySeconds}).
		To(Equal([]any{appsv1.OnDeleteDaemonSetStrategyType, int32(5)}))
	order := o.InOrder()
	g.Expect(slices.Index(order, o.Controller)).To(BeNumerically("<", slices.Index(order, o.Agent)))
	g.Expect(slices.Index(order, o.Config)).To(BeNumerically("<", len(order)-2))
	again, _, _ := typed(whole(in))
	g.Expect(again).To(Equal(atRest), "composing changed the install")
}

func TestAdopt(t *testing.T) {
	g := NewWithT(t)
	in := must(standIn(spec{}, Kubernetes))
	agents, controller, files := typed(Objects{
		Agent: in.release.Agent, Controller: in.release.Controller, Config: in.release.Config,
	})
	g.Expect(in.VersionOf(nil, agents.Spec.Template).Known()).To(BeFalse())
	g.Expect(in.VersionOf(map[string]string{VersionAnnotation: "2.6.3"}, agents.Spec.Template).String()).To(Equal("2.6.3"))

	agents.Spec.Template.Spec.Containers[0].Image = "stand-in.invalid/agent-ubuntu:v2.7.0"
	agents.Annotations = whole(in).Agent.GetAnnotations()
	found, profile, err := in.Adopt(agents, controller, files)
	g.Expect(profile, err).To(Equal(in.Profile()))
	phase := in.FinalPhase(v1.Rollout{})
	phase.Adopted = found
	phase.Mounts.Kept = map[string]string{must(phase.Mount()).Template: release.ConfigName}
	adopted, _, _ := typed(must(phase.Compose()))
	g.Expect(adopted.Spec.Template).To(Equal(agents.Spec.Template), "adoption restarts the agents")

	agents.Spec.Template.Spec.Containers[0].Image = "agent:v2.6.3"
	_, profile, err = in.Adopt(agents, controller, map[string]string{release.AgentFile: "tunnelType: gre"})
	g.Expect(profile.Network.Agent.Gossip(), err).To(Equal(config.GossipUnaware))

	agents.Spec.Template.Spec.Volumes[0].ConfigMap.Name = "antrea-config-hash"
	g.Expect(in.Adopt(agents, controller, map[string]string{release.AgentFile: "words"})).Error().
		To(MatchError(ContainSubstring("antrea-config-hash cannot be read")))
}

func TestRealReleasesTakeTheirOwnFilesAndTheSamples(t *testing.T) {
	if os.Getenv("TESTDATA") == "" {
		t.Skip("set TESTDATA to a folder that holds Antrea's releases in antrea-install/")
	}
	data := filepath.Join(os.Getenv("TESTDATA"), "antrea-install")
	if _, err := os.Stat(data); err != nil {
		t.Skipf("TESTDATA does not hold Antrea's releases: %v", err)
	}
	for _, version := range []string{"1.14.1", "2.2.2", "2.3.2", "2.6.3", "2.7.0"} {
		r := must(release.Parse(must(os.ReadFile(filepath.Join(data, "antrea-v"+version+".yml")))))
		for _, platform := range []Platform{Kubernetes, openShift} {
			t.Run(version+"/"+platform.Name, func(t *testing.T) {
				g := NewWithT(t)
				var sample v1.AntreaInstall
				g.Expect(yaml.UnmarshalStrict(must(os.ReadFile(filepath.Join(data, "antreainstall-"+platform.Name+".yaml"))),
					&sample)).To(Succeed())
				if version != "1.14.1" {
					sample.Spec.AntreaImage = ""
				}
				for _, s := range []spec{{}, sample.Spec} {
					s.Release = &v1.Release{Version: version}
					in := must(Render(s, r, platform, Options{}))
					g.Expect(in.Validate(nil)).To(Succeed())
					g.Expect(in.Images()).To(HaveEach(HaveSuffix(":v" + version)))
					g.Expect(in.Network.Agent.PodMTU(config.Link{})).To(Equal(1450))
					encrypts := in.Network.Agent.Gossip() == config.GossipRequires
					g.Expect(encrypts).To(Equal(version == "2.7.0"))
					g.Expect(whole(in).InOrder()).To(HaveLen(len(r.Others) + 4))
				}
			})
		}
	}
}
