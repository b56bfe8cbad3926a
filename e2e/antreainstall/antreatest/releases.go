package antreatest

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

const replacedFieldManager = "cluster-network-operator"

// ObjectCounts holds the number of objects in each release that the tests have a manifest of.
var ObjectCounts = map[string]int{"1.14.1": 42, "2.2.2": 45, "2.3.2": 45, "2.6.3": 46, "2.7.0": 47}

// RealRelease stores the manifest of one of Antrea's releases, and returns the spec's field for it.
func (e *Env) RealRelease(tb testing.TB, version string) string {
	e.Helper()
	return e.Release(version, Sample(tb, "antrea-v"+version+".yml"))
}

// InstallRealRelease installs one of Antrea's releases on a cluster that has none. Each object must take one write.
func (e *Env) InstallRealRelease(tb testing.TB, platform, version string) {
	e.Helper()
	writes := e.WritesDuring(func() {
		e.Create(e.RealRelease(tb, version), "antreaPlatform: "+platform)
		e.Expect(e.Await(Ready()).Version).To(Equal(version))
	})
	applies := slices.DeleteFunc(writes, func(r Request) bool { return r.Verb != "patch" || r.Resource == "networks" })
	e.Expect(applies).To(HaveLen(ObjectCounts[version]+1), "one write for each object, and the agents' config copy")

	flavour := map[string]string{v1.Kubernetes: "ubuntu", v1.OpenShift: "ubi"}[platform]
	hasImage := HaveField("Spec.Containers", HaveEach(HaveField("Image", HaveSuffix(flavour+":v"+version))))
	e.Expect(e.Pods(antreainstall.Agent)).To(And(HaveLen(e.Nodes), HaveEach(hasImage)))
}

// InstallAsReplacedOperator applies 1.14.1 as the replaced operator would have for its sample on a platform:
// with its field manager, its image, and the config that it derives.
func (e *Env) InstallAsReplacedOperator(tb testing.TB, platform string) {
	e.Helper()
	var sample v1.AntreaInstall
	e.Expect(yaml.Unmarshal([]byte(Sample(tb, "antreainstall-"+platform+".yaml")), &sample)).To(Succeed())
	spec := sample.Spec
	const cniVolumes = "        - name: host-cni-conf\n          hostPath:\n            path: /etc/cni/net.d\n" +
		"        - name: host-cni-bin\n          hostPath:\n            path: /opt/cni/bin\n"
	const configVolume = "        - name: antrea-config\n          configMap:\n            name: antrea-config\n"
	// That operator's copy of the manifest lists the agents' volumes in another order.
	manifest := Replace(Sample(tb, "antrea-v1.14.1.yml"),
		"antrea/antrea-ubuntu:latest", spec.AntreaImage, configVolume+cniVolumes, cniVolumes+configVolume)
	if platform == v1.OpenShift {
		manifest = Replace(manifest,
			"path: /etc/cni/net.d", "path: /var/run/multus/cni/net.d",
			"path: /opt/cni/bin", "path: /var/lib/cni/bin")
		spec.AntreaAgentConfig = Replace(spec.AntreaAgentConfig, `serviceCIDR: ""`, "serviceCIDR: 172.30.0.0/16")
		spec.AntreaControllerConfig = "{featureGates: {NodeIPAM: true}, nodeIPAM: {enableNodeIPAM: true, " +
			"clusterCIDRs: [10.128.0.0/14], nodeCIDRMaskSizeIPv4: 23, serviceCIDR: 172.30.0.0/16}}"
	}
	objects, err := lab.Decode(manifest)
	e.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if object.GetKind() == "ConfigMap" {
			object.Object["data"] = map[string]any{
				"antrea-agent.conf":      spec.AntreaAgentConfig,
				"antrea-controller.conf": spec.AntreaControllerConfig,
				"antrea-cni.conflist":    spec.AntreaCNIConfig,
				"theirs":                 "a",
			}
		}
		configuration := client.ApplyConfigurationFromUnstructured(object)
		err := e.Client.Apply(e.Ctx, configuration, client.FieldOwner(replacedFieldManager), client.ForceOwnership)
		e.Expect(err).NotTo(HaveOccurred())
	}
	e.AwaitAgents()
}

// TakeOverFromReplacedOperator applies that operator's sample, which must ask for a release, and then gives it 1.14.1.
// The takeover must restart no agent.
func (e *Env) TakeOverFromReplacedOperator(tb testing.TB, platform string) Trace {
	e.Helper()
	agents, err := e.Agents()
	e.Expect(err).NotTo(HaveOccurred())
	writes := e.WritesDuring(func() {
		e.Expect(lab.Apply(e.Ctx, e.Client, Sample(tb, "antreainstall-"+platform+".yaml"))).To(Succeed())
		e.Await(Available(), Degraded("ReleaseNeeded", "spec.release"))
	})
	e.Expect(writes).NotTo(ContainElement(HaveField("Resource", Not(Equal("clusteroperators")))))

	trace := e.Change(e.RealRelease(tb, "1.14.1"), "rollout: {maxUnavailable: 20%}")
	e.Expect(trace.MaxUnavailable).To(BeZero())
	e.Expect(e.Agents()).To(And(
		HaveField("UID", agents.UID),
		HaveField("ManagedFields", Not(ContainElement(HaveField("Manager", replacedFieldManager))))))
	e.Expect(antreainstall.Files(e.Ctx, e.Client)).NotTo(HaveKey("theirs"))
	return trace
}

// UpgradeThroughRealReleases goes on from TakeOverFromReplacedOperator to 2.7.0, in the steps that Antrea supports.
func (e *Env) UpgradeThroughRealReleases(tb testing.TB) {
	e.Helper()
	e.Edit(e.RealRelease(tb, "2.3.2"), "antreaImage: null")
	e.Await(Available(), Degraded("VersionJump"))
	for _, version := range []string{"2.2.2", "2.6.3", "2.7.0"} {
		want := []string{"controller v" + version, "agent v" + version}
		if version == "2.7.0" {
			want = slices.Insert(want, 1, "agent v2.7.0 plain", "agent v2.7.0 sending")
		}
		trace := e.Change(e.RealRelease(tb, version))
		e.Expect(trace.Phases()).To(Equal(want))
		e.Expect(trace.MaxUnavailable).To(Equal(e.oneFifth()))
		e.Expect(trace.FewestReady).To(Equal(e.Nodes - e.oneFifth()))
	}
	e.Expect(e.Await(Ready())).To(And(HaveField("Version", "2.7.0"), HaveField("PodMTU", BeEquivalentTo(1450))))
	e.Await(Have("APIServicesDown", "True", "Unavailable",
		"v1alpha1.stats.antrea.io, v1beta1.system.antrea.io, v1beta2.controlplane.antrea.io"))
}

// oneFifth is what a limit of 20% comes to.
func (e *Env) oneFifth() int { return (e.Nodes + 4) / 5 }
