package release_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/release"
)

func TestEveryModuleStandsAlone(t *testing.T) {
	g := NewWithT(t)
	operators, err := filepath.Glob("../../../operators/*")
	g.Expect(operators, err).NotTo(BeEmpty())
	for _, dir := range operators {
		g.Expect(release.CheckGoMod(dir)).NotTo(BeEmpty())
	}
	g.Expect(release.CheckGoMod("../../../common")).To(BeEmpty())
}

func TestAModuleThatNeedsAnotherOperatorIsRejected(t *testing.T) {
	for line, want := range map[string]string{
		"replace example.com/a => ../a":                                   "go install refuses",
		"require github.com/aws/smithy-go v1.0.0 // indirect":             "for mcs-cloudmap alone",
		"require " + artifact.Module + "/operators/antrea-install v0.1.0": "for antrea-install alone",
	} {
		g, dir := NewWithT(t), filepath.Join(t.TempDir(), "psc")
		g.Expect(artifact.Files{
			"go.mod": []byte("module psc\nrequire google.golang.org/api v0.1.0\n" + line),
		}.Write(dir)).To(Succeed())
		g.Expect(release.CheckGoMod(dir)).Error().To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("google")))))
	}
}
