package test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/importer"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// releasePage serves one manifest of one release, in memory.
func releasePage(version, asset, manifest string) http.RoundTripper {
	return inprocess.Transport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/v"+version+"/"+asset) {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, manifest)
	}))
}

// runImport runs the command, whose downloads are the operator's.
func runImport(env *environment, o importer.Options) (install v1.AntreaInstall, notes string, err error) {
	var stdout, stderr bytes.Buffer
	o.Namespace, o.Transport = antreainstall.Key.Namespace, env.downloads
	reader := must(operator.NewReadOnlyClient(env.cluster.Config("import"), env.Client.Scheme()))
	err = o.Run(env.Ctx, operator.Invocation{Client: reader, Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		env.Expect(stdout.String()).To(BeEmpty())
		return install, "", err
	}
	env.Expect(env.cluster.Requests("import")).NotTo(ContainElement(HaveField("Resource", "secrets")))
	env.Expect(yaml.UnmarshalStrict(stdout.Bytes(), &install)).To(Succeed())
	return install, stderr.String(), nil
}

// importAndApply imports the running install, and expects the takeover to leave the agents as they are.
func (env *environment) importAndApply(o importer.Options) (v1.AntreaInstallSpec, string) {
	env.Helper()
	pods, template := env.AgentUIDs(), must(env.Agents()).Spec.Template
	install, notes, err := runImport(env, o)
	env.Expect(err).NotTo(HaveOccurred())
	if existing := antreatest.Install(); env.Has(existing) {
		env.Patch(existing, "spec: null")
		env.Patch(existing, "spec: "+string(must(yaml.YAMLToJSON(must(yaml.Marshal(install.Spec))))))
	} else {
		env.Expect(env.Client.Create(env.Ctx, &install, client.FieldValidation("Strict"))).To(Succeed())
	}
	env.Await(ready())
	env.Expect(must(env.Agents()).Spec.Template).To(Equal(template))
	env.Expect(env.AgentUIDs()).To(ConsistOf(pods))
	return install.Spec, notes
}

func TestImportFindsTheOfficialManifest(t *testing.T) {
	for _, c := range []struct{ file, version, asset string }{
		{"antrea-v1.14.1.yml", "1.14.1", "antrea.yml"},
		{"antrea-ipsec-v2.7.0.yml", "2.7.0", "antrea-ipsec.yml"},
		{"antrea-eks-v2.7.0.yml", "2.7.0", "antrea-eks.yml"},
		{"antrea-aks-v2.7.0.yml", "2.7.0", "antrea-aks.yml"},
		{"antrea-gke-v2.7.0.yml", "2.7.0", "antrea-gke.yml"},
	} {
		t.Run(c.asset, func(t *testing.T) {
			manifest := withoutCRDs(replace(antreatest.Sample(t, c.file), ":latest", ":v"+c.version))
			run(t, func(t *testing.T, g *WithT) {
				env := newEnvironment(t, g, options{downloads: releasePage(c.version, c.asset, manifest)})
				env.kubectlApply(manifest)
				if key := (&corev1.Secret{ObjectMeta: antreatest.InSystem("antrea-ipsec")}); env.Has(key) {
					env.Patch(key, "{stringData: null, data: {psk: b3du}}")
				}
				spec, _ := env.importAndApply(importer.Options{})

				want := &v1.Release{Version: c.version, SHA256: antreatest.SHA256(manifest), URL: spec.Release.URL}
				g.Expect(spec).To(Equal(v1.AntreaInstallSpec{Release: want}))
				if c.asset != "antrea.yml" {
					g.Expect(path.Base(spec.Release.URL)).To(Equal(c.asset))
				}
			})
		})
	}
}

// withoutCRDs makes a real manifest much quicker to install. No CRD affects what import prints.
func withoutCRDs(manifest string) string {
	var kept []string
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		if !strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
			kept = append(kept, document)
		}
	}
	return strings.Join(kept, "\n---\n")
}

func TestImportFromTheReplacedOperator(t *testing.T) {
	for _, platform := range []string{v1.Kubernetes, v1.OpenShift} {
		t.Run(platform, func(t *testing.T) {
			page := releasePage("1.14.1", "antrea.yml", withoutCRDs(antreatest.Sample(t, "antrea-v1.14.1.yml")))
			run(t, func(t *testing.T, g *WithT) {
				env := newEnvironment(t, g, options{downloads: page, openShift: platform == v1.OpenShift})
				env.InstallAsReplacedOperator(t, platform)
				g.Expect(lab.Apply(env.Ctx, env.Client, antreatest.Sample(t, "antreainstall-"+platform+".yaml"))).To(Succeed())
				env.Await(degraded("ReleaseNeeded"))

				spec, notes := env.importAndApply(importer.Options{})
				g.Expect(spec).To(Equal(v1.AntreaInstallSpec{Release: spec.Release, AntreaPlatform: platform}))
				g.Expect(notes).To(And(ContainSubstring("Delete the Deployment"), ContainSubstring("kubectl replace")))
			})
		})
	}
}

func standInEnvironment(t *testing.T, g *WithT) *environment {
	t.Helper()
	return newEnvironment(t, g, options{downloads: releasePage("2.7.0", "antrea.yml", tagged)})
}

// installAs creates the objects as Helm 3 does, or applies them as the other installers do.
func (env *environment) installAs(installer, manifest string) {
	env.Helper()
	if installer == "helm" {
		env.createAs(installer, manifest, nil)
		return
	}
	for _, object := range must(lab.Decode(manifest)) {
		configuration := client.ApplyConfigurationFromUnstructured(object)
		env.Expect(env.Client.Apply(env.Ctx, configuration, client.FieldOwner(installer))).To(Succeed())
	}
}

func TestTakeoverNeverCopiesTheChartsHashOfTheKey(t *testing.T) {
	t.Parallel()
	const labels = "      labels: {app: antrea, component: antrea-agent}\n"
	withHash := func(hash string) string {
		return replace(withIPsec, ":latest", ":v2.7.0", labels,
			labels+"      annotations: {checksum/ipsec-secret: "+hash+"}\n")
	}
	for _, installer := range []string{"helm", "helm-controller"} {
		t.Run(installer, func(t *testing.T) {
			var written []any
			for _, hash := range []string{"of-one-key", "of-another-key"} {
				inprocess.Test(t, func(t *testing.T, g *WithT) {
					env := newEnvironment(t, g, options{})
					env.createFirstKey()
					salt := saltSecret()
					salt.Data = map[string][]byte{"salt": []byte("the same for both")}
					g.Expect(env.Client.Create(env.Ctx, salt)).To(Succeed())
					env.installAs(installer, withHash(hash))
					env.AwaitAgents()
					pods, template := env.AgentUIDs(), must(env.Agents()).Spec.Template

					env.Create(env.Release("2.7.0", withHash("of-the-stock-key")))
					env.Await(ready())
					env.expectIdle()
					g.Expect(must(env.Agents()).Spec.Template).To(Equal(template))
					g.Expect(env.AgentUIDs()).To(ConsistOf(pods))
					state := antreatest.State()
					g.Expect(env.Has(state)).To(BeTrue())
					stored := string(must(release.Unpack(state.BinaryData["state.json.gz"])))
					var decoded rollout.State
					g.Expect(json.Unmarshal([]byte(stored), &decoded)).To(Succeed())
					// The pass depends on the DaemonSet's UID.
					decoded.Pass = fleet.Pass{}
					revision := must(env.AgentOn("node-1")).Labels[appsv1.ControllerRevisionHashLabelKey]
					g.Expect(stored).NotTo(ContainSubstring(`"` + revision + `"`))
					written = append(written, decoded, must(env.Agents()).Annotations)

					// A revert needs the hash to be where it was.
					env.Change("agent: {labels: {team: a}}")
					g.Expect(must(env.Agents()).Spec.Template.Annotations).To(HaveKeyWithValue("checksum/ipsec-secret", hash))
				})
			}
			// Not even a digest depends on the hash.
			NewWithT(t).Expect(written[:2]).To(Equal(written[2:]))
		})
	}
}

func TestImportFromOtherInstallers(t *testing.T) {
	custom := replace(tagged,
		"      labels: {app: antrea, component: antrea-agent}\n",
		"      labels: {app: antrea, component: antrea-agent, team: a}\n      annotations: {checksum/config: abc}\n",
		"        - {name: antrea-config, configMap: {name: antrea-config}}\n        - {name: host-cni-conf,",
		"        - {name: host-cni-conf,",
		"/opt/cni/bin}}", "/opt/cni/bin}}\n        - {name: antrea-config, configMap: {name: antrea-config}}")
	for _, installer := range []string{"helm", "helm-controller", "argocd-controller"} {
		t.Run(installer, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := standInEnvironment(t, g)
				env.installAs(installer, custom)
				annotate := func(annotation, manager string) {
					env.Patch(must(env.Agents()), "spec: {template: {metadata: {annotations: {"+annotation+"}}}}",
						client.FieldOwner(manager))
				}
				annotate("kubectl.kubernetes.io/restartedAt: then", "kubectl-patch")
				annotate("injected: a", "a-controller")
				env.AwaitAgents()

				spec, _ := env.importAndApply(importer.Options{})
				g.Expect(yaml.Marshal(spec.Agent)).To(MatchYAML("labels: {team: a}"))
				pods := env.AgentUIDs()
				env.Change(antreatest.QuietController)
				env.expectIdle()
				g.Expect(env.AgentUIDs()).To(ConsistOf(pods))

				// The installer keeps no field, and its template does not come back with its spec.
				env.Change("agent: null")
				g.Expect(must(env.Agents()).Spec.Template.Labels).NotTo(HaveKey("team"))
				env.Change("agent: {labels: {team: a}}")
				g.Expect(must(env.Agents()).Spec.Template.Annotations).
					To(And(HaveKey("injected"), Not(HaveKey("checksum/config"))))
			})
		})
	}
}

func TestImportOfTheOperatorsOwnInstall(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := standInEnvironment(t, g)
		env.Create(env.Release("2.7.0", standIn), agentConfig("# A comment.", "packetInRate: 7", "noSNAT: false"),
			"agent: {nodeSelector: {kubernetes.io/os: linux}}", "rollout: {maxUnavailable: 2}", "linkMTU: 9000")
		env.Await(ready())

		// While it manages the install, the result is the last spec that it accepted.
		env.Edit(agentConfig("tunnelType: vxlan"))
		env.Await(degraded("DisruptiveChange"))
		spec, notes := env.importAndApply(importer.Options{})
		g.Expect(spec).To(And(
			HaveField("AntreaAgentConfig", HavePrefix("# A comment.")), HaveField("LinkMTU", BeEquivalentTo(9000))))
		g.Expect(notes).To(ContainSubstring("last accepted spec"))
		_, _, err := runImport(env, importer.Options{Manifest: "antrea.yml"})
		g.Expect(err).To(MatchError(ContainSubstring("leave out --manifest")))

		env.Delete(antreatest.Install())
		spec, _ = env.importAndApply(importer.Options{})
		g.Expect(string(must(yaml.Marshal(spec)))).To(MatchYAML(`{
			release: {version: 2.7.0, sha256: ` + antreatest.SHA256(tagged) + `}, rollout: {maxUnavailable: 2},
			antreaAgentConfig: "packetInRate: 7\n", agent: {nodeSelector: {kubernetes.io/os: linux}}}`))
		env.expectIdle()
	})
}

func TestImportOfImagesThatTellNoVersion(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := standInEnvironment(t, g)
		env.kubectlApply(standIn)
		_, _, err := runImport(env, importer.Options{})
		g.Expect(err).To(MatchError(ContainSubstring("give the version with --version")))

		g.Expect(lab.Apply(env.Ctx, env.Client, antreatest.AgentInfoCRD)).To(Succeed())
		g.Expect(lab.Apply(env.Ctx, env.Client,
			"{apiVersion: crd.antrea.io/v1beta1, kind: AntreaAgentInfo, metadata: {name: vm}, version: v2.7.0}")).To(Succeed())
		spec, _ := env.importAndApply(importer.Options{})
		g.Expect(spec).To(And(
			HaveField("Release.Version", "2.7.0"),
			HaveField("Images.Agent", "stand-in.invalid/agent-ubuntu:latest"),
			HaveField("Overrides", BeEmpty())))
	})
}

func TestImportWithNoInternet(t *testing.T) {
	file := filepath.Join(t.TempDir(), "my antrea.yml")
	run(t, func(t *testing.T, g *WithT) {
		g.Expect(os.WriteFile(file, []byte(standIn), 0o600)).To(Succeed())
		env := newEnvironment(t, g, options{})
		_, _, err := runImport(env, importer.Options{})
		g.Expect(err).To(MatchError(ContainSubstring("nothing to import")))

		env.kubectlApply(tagged)
		_, _, err = runImport(env, importer.Options{})
		g.Expect(err).To(MatchError(ContainSubstring("404 Not Found; check HTTPS_PROXY, or give antrea.yml of Antrea 2.7.0")))
		_, _, err = runImport(env, importer.Options{Manifest: file, Version: "2.6.0"})
		g.Expect(err).To(MatchError(ContainSubstring("the agents run 2.7.0, not 2.6.0")))

		stored := &corev1.ConfigMap{Data: map[string]string{"antrea.yml": standIn}}
		stored.Namespace, stored.Name = antreainstall.Key.Namespace, "antrea-v2.7.0"
		g.Expect(env.Client.Create(env.Ctx, stored)).To(Succeed())
		_, notes := env.importAndApply(importer.Options{Manifest: file})
		g.Expect(notes).To(ContainSubstring("--manifest '" + file + "' -o configmap"))
	})
}

func TestImportBeforeTheOperatorIsInstalled(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		cluster := inprocess.NewCluster(t, inprocess.Options{Schemes: runtime.SchemeBuilder{v1.AddToScheme}})
		env := &environment{
			Env:       &antreatest.Env{Gomega: g, Helper: t.Helper, Ctx: t.Context(), Client: cluster.Client},
			cluster:   cluster,
			downloads: releasePage("2.7.0", "own.yml", tagged),
		}
		env.createNamespace("old")
		g.Expect(lab.Apply(env.Ctx, env.Client, replace(tagged, system, "old"))).To(Succeed())
		g.Expect(lab.Apply(env.Ctx, env.Client, tagged)).To(Succeed())
		o := importer.Options{URL: "https://releases.invalid/v2.7.0/own.yml"}
		_, _, err := runImport(env, o)
		g.Expect(err).To(MatchError(ContainSubstring("kube-system and old; choose one with --antrea-namespace")))

		o.AntreaNamespace = "old"
		install, _, err := runImport(env, o)
		g.Expect(install.Spec, err).To(And(HaveField("Namespace", "old"), HaveField("Release.URL", o.URL)))

		env.downloads = releasePage("2.7.0", "own.yml", tagged+"---\n"+
			"{apiVersion: v1, kind: Secret, metadata: {name: antrea-ipsec, namespace: kube-system}, stringData: {psk: s3cr3t}}")
		_, _, err = runImport(env, o)
		g.Expect(err).To(MatchError(And(ContainSubstring("has your IPsec key"), Not(ContainSubstring("s3cr3t")))))
	})
}

func TestTakeoverLeavesWindowsAgentsAndTheFlowAggregatorAlone(t *testing.T) {
	neighbours := antreatest.Sample(t, "antrea-windows-v2.7.0.yml") + "\n---\n" +
		antreatest.Sample(t, "flow-aggregator-v2.7.0.yml")
	run(t, func(t *testing.T, g *WithT) {
		env := standInEnvironment(t, g)
		env.Namespace = "antrea-system"
		env.createNamespace(env.Namespace)
		env.createAs("kubectl-client-side-apply", neighbours, nil)
		env.kubectlApply(replace(tagged, system, env.Namespace))

		var spec v1.AntreaInstallSpec
		writes := env.WritesDuring(func() { spec, _ = env.importAndApply(importer.Options{}) })
		g.Expect(spec.Namespace).To(Equal(env.Namespace))
		g.Expect(writes).NotTo(ContainElement(HaveField("Name", MatchRegexp("windows|flow-"))))
		g.Expect(env.Has(&appsv1.DaemonSet{ObjectMeta: antreatest.InSystem("antrea-agent-windows")})).To(BeTrue())
	})
}
