package bundle_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/bundle"
	"github.com/microoperators/microoperators/tools/internal/catalog"
	"github.com/microoperators/microoperators/tools/internal/chart"
	"github.com/microoperators/microoperators/tools/internal/command"
)

func build(t *testing.T, name, digest string) (dir string, labels map[string]string) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "bundle")
	helm, err := command.Runner{Dir: "../.."}.Output(t.Context(), "go", "run", "./cmd/provide", "helm")
	g.Expect(err).NotTo(HaveOccurred())
	spec := artifact.Spec{
		Root:       "../../..",
		Helm:       helm,
		Name:       name,
		Version:    "1.2.3",
		Registry:   "example.com/team",
		Repository: "https://example.com/fork",
	}
	packaged, err := chart.Build(t.Context(), spec, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	built, err := bundle.Build(t.Context(), packaged, digest, dir)
	g.Expect(err).NotTo(HaveOccurred())
	config, err := built.ConfigFile()
	g.Expect(err).NotTo(HaveOccurred())
	return dir, config.Config.Labels
}

func TestEveryOperatorHasAValidBundleForItsFork(t *testing.T) {
	operators, err := os.ReadDir("../../../operators")
	NewWithT(t).Expect(operators, err).NotTo(BeEmpty())
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, operator := range operators {
		t.Run(operator.Name(), func(t *testing.T) {
			g, name := NewWithT(t), operator.Name()
			dir, labels := build(t, name, digest)
			loaded, err := bundle.Load(dir)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(labels).To(And(HaveKeyWithValue("operators.operatorframework.io.bundle.package.v1", name),
				HaveKey("com.redhat.openshift.versions")))
			g.Expect(loaded.CSV.Spec.InstallModes).
				To(ContainElement(olm.InstallMode{Type: olm.InstallModeTypeAllNamespaces, Supported: true}))
			g.Expect(loaded.CSV.Spec.RelatedImages).To(ConsistOf(HaveField("Image", "example.com/team/"+name+"@"+digest)))
			g.Expect(loaded.CSV.Spec.InstallStrategy.StrategySpec.ClusterPermissions[0].Rules).NotTo(
				ContainElement(And(HaveField("Resources", ContainElement("leases")), HaveField("Verbs", ContainElement("create")))))
			files, err := artifact.Read(dir)
			g.Expect(err).NotTo(HaveOccurred())
			for file, content := range files {
				for _, stale := range []string{
					artifact.DefaultRegistry, artifact.DefaultRepository, "helm.sh/", "managed-by: Helm", "0.1.0-dev",
				} {
					g.Expect(bytes.Contains(content, []byte(stale))).To(BeFalse(), "%s has %s", file, stale)
				}
			}
			g.Expect(catalog.Catalog{}.Add(loaded, "example.com/team/bundle:1")).To(Succeed())
		})
	}
}

func TestLoadReportsTheValidatorsErrors(t *testing.T) {
	g := NewWithT(t)
	dir, _ := build(t, "psc", "")
	g.Expect(bundle.Load(dir)).
		To(HaveField("CSV.Annotations", HaveKeyWithValue("features.operators.openshift.io/disconnected", "false")))
	g.Expect(os.Remove(filepath.Join(dir, "manifests",
		"privateendpoints.psc.microoperators.io.customresourcedefinition.yaml"))).To(Succeed())
	g.Expect(bundle.Load(dir)).Error().To(MatchError(ContainSubstring("PrivateEndpoint")))
}
