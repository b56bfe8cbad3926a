package render

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func TestUnknownKeysCannotBeOverriddenWhereAntreaExitsOnThem(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		version, config, image string
		exits                  bool
	}{
		{"2.7.0", "future: 1", "", false},
		{"1.15.0", "future: 1", "", true},
		{"2.7.0", "featureGates: {Future: true}", "", true},
		{"2.7.0", "featureGates: {Future: true}", "our/build", false},
		{"2.8.0", "featureGates: {Future: true}", "", false},
	} {
		s := spec{Release: &v1.Release{Version: c.version}, AntreaAgentConfig: c.config, Images: v1.Images{Agent: c.image}}
		in := must(standIn(s, Kubernetes))
		g.Expect(in.Validate(nil)).To(MatchError(ContainSubstring("does not list")))
		g.Expect(in.Validate([]v1.Override{v1.UnknownKeys}) != nil).To(Equal(c.exits), "%+v", c)
	}
}

func TestValidateListsEveryProblem(t *testing.T) {
	in := must(standIn(spec{AntreaAgentConfig: "{noSNAT: true, tunnelPort: 70000, typo: 1}"}, Kubernetes))
	NewWithT(t).Expect(in.Validate(nil)).To(MatchError(And(
		ContainSubstring("noSNAT"), ContainSubstring("tunnelPort"), ContainSubstring("does not list typo"))))
}

func TestValidateSeesTheClusterAndThePod(t *testing.T) {
	g := NewWithT(t)
	const ipv6 = `nodeIPAM: {enableNodeIPAM: true, clusterCIDRs: ["fd00::/48"]}`
	gre := spec{AntreaAgentConfig: "tunnelType: gre"}
	g.Expect(must(standIn(gre, openShift)).Validate(nil)).To(Succeed())
	dualStack := must(OpenShift(network([]string{"172.30.0.0/16", "fd02::/112"}, pods4), &operatorv1.Network{}, ""))
	g.Expect(must(standIn(gre, dualStack)).Validate(nil)).To(MatchError(ContainSubstring("IPv6")))
	gre.AntreaControllerConfig = ipv6
	g.Expect(must(standIn(gre, Kubernetes)).Validate(nil)).To(MatchError(ContainSubstring("IPv6")))

	noProxy := spec{AntreaAgentConfig: "{trafficEncapMode: noEncap, antreaProxy: {enable: false}}"}
	for value, matcher := range map[string]OmegaMatcher{"1": Succeed(), "no": HaveOccurred()} {
		variable := "env: [{name: " + config.NoEncapWithoutProxyVariable + `, value: "` + value + `"}], `
		in := must(standIn(noProxy, Kubernetes, "{name: antrea-agent, image", "{name: antrea-agent, "+variable+"image"))
		g.Expect(in.Validate(nil)).To(matcher)
	}
}

func TestProbesFollowAPIPort(t *testing.T) {
	g := NewWithT(t)
	moved := spec{AntreaAgentConfig: "apiPort: 9350", AntreaControllerConfig: "apiPort: 9349"}
	const probe = "readinessProbe: {httpGet: {port: api}}, "
	in := must(standIn(moved, Kubernetes,
		"antrea-agent, image", "antrea-agent, "+probe+"ports: [{name: api, containerPort: 10350, hostPort: 10350}], image",
		"antrea-controller, image", "antrea-controller, "+probe+"ports: [{name: api, containerPort: 10349}], image"))
	g.Expect(in.Validate(nil)).To(Succeed())
	agents, controller, _ := typed(whole(in))
	g.Expect(agents.Spec.Template.Spec.Containers[0].Ports).
		To(ConsistOf(corev1.ContainerPort{Name: "api", ContainerPort: 9350, HostPort: 9350}))
	g.Expect(controller.Spec.Template.Spec.Containers[0].Ports).
		To(ConsistOf(corev1.ContainerPort{Name: "api", ContainerPort: 9349}))

	probedPort(in.agent.Spec.Template, release.AgentName).WithContainerPort(1)
	g.Expect(in.Validate(nil)).
		To(MatchError(ContainSubstring("apiPort is 9350, but the probes of antrea-agent would use 1")))
	g.Expect(must(standIn(spec{AntreaAgentConfig: "apiPort: 10349"}, Kubernetes)).Validate(nil)).
		To(MatchError(ContainSubstring("apiPort 10349 is the controller's too")))
}

func TestOpenShiftsNeeds(t *testing.T) {
	g := NewWithT(t)
	settings := &operatorv1.Network{Spec: operatorv1.NetworkSpec{DeployKubeProxy: new(false)}}
	platform := must(OpenShift(network([]string{"172.30.0.0/16"}, pods4), settings, "https://api.invalid"))
	in := must(standIn(spec{}, platform))
	g.Expect(in.Network.Agent.Bool(config.KeyProxyAll)).To(BeTrue())
	g.Expect(in.cni).To(MatchJSON(`{"cniVersion": "0.4.0", "name": "stand-in", "plugins": [{"type": "antrea"}]}`))
	newer := must(standIn(spec{}, platform, `{"name"`, `{"cniVersion": "1.0.0", "name"`))
	g.Expect(newer.cni).To(ContainSubstring("1.0.0"))

	const ownCNI = `{"cniVersion": "0.3.0", "plugins": [{"type": "antrea"}]}`
	own := spec{AntreaAgentConfig: "antreaProxy: {proxyAll: false}", AntreaCNIConfig: ownCNI}
	in = must(standIn(own, platform))
	g.Expect(in.Network.Agent.Bool(config.KeyProxyAll)).To(BeFalse())
	g.Expect(in.cni).To(Equal(ownCNI))
	g.Expect(in.Validate(nil)).To(Succeed())
	platform.Needs.RefusesOlderCNI = true
	g.Expect(must(standIn(own, platform)).Validate(nil)).To(MatchError(ContainSubstring("cniVersion of 0.4.0")))

	// A revision that was stored before these needs existed renders as it did.
	platform.Needs = Needs{}
	in = must(standIn(spec{}, platform))
	g.Expect(in.Network.Agent).NotTo(HaveKey(config.KeyProxyAll))
	g.Expect(in.cni).To(Equal(in.release.File(release.CNIFile)))
}

func TestEveryRealManifestIsAccepted(t *testing.T) {
	data := filepath.Join(os.Getenv("TESTDATA"), "antrea-install")
	official, _ := filepath.Glob(filepath.Join(data, "antrea-*.yml"))
	fromHelm, _ := filepath.Glob(filepath.Join(data, "helm-*.yml"))
	if len(official) == 0 || len(fromHelm) == 0 {
		t.Skip("set TESTDATA to a folder that holds Antrea's releases in antrea-install/")
	}
	// An official manifest has its version in its name, and Helm's output in its images.
	version := regexp.MustCompile(`(?:-|-ubuntu:)v(\d+\.\d+\.\d+)(?:\.yml|")`)
	for _, path := range append(official, fromHelm...) {
		if strings.Contains(path, "windows") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			content := must(os.ReadFile(path))
			r := must(release.Parse(content))
			s := spec{Namespace: r.Namespace}
			s.Release = &v1.Release{Version: version.FindStringSubmatch(filepath.Base(path) + string(content))[1]}
			NewWithT(t).Expect(must(Render(s, r, Kubernetes, Options{})).Validate(nil)).To(Succeed())
		})
	}
}
