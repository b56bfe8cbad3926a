//go:build release

package release_test

import (
	"cmp"
	"crypto/sha256"
	"io"
	stdlog "log"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/command"
	"github.com/microoperators/microoperators/tools/internal/image"
)

// clone is a scratch clone of the last commit, in which make pushes to a registry on loopback.
type clone struct {
	*WithT
	command.Runner
	t *testing.T
}

func newClone(t *testing.T, registryPath string) clone {
	c := clone{NewWithT(t), command.Runner{Dir: t.TempDir()}, t}
	c.Env = []string{
		"GOWORK=", "MAKEFLAGS=", "REGISTRY=" + registryPath, "REPOSITORY_URL=https://example.com/fork",
		"DOCKER_CONFIG=" + t.TempDir(), "HELM_CONFIG_HOME=" + t.TempDir(),
		// Each further platform is minutes of compiling.
		"PLATFORMS=" + cmp.Or(os.Getenv("PLATFORMS"), "linux/"+runtime.GOARCH+" "+runtime.GOOS+"/"+runtime.GOARCH),
	}
	root, err := filepath.Abs("../../..")
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(c.Run(t.Context(), "git", "clone", "--no-tags", root, ".")).To(Succeed())
	// The operators may pin one of these.
	c.do("git fetch --no-tags origin refs/tags/common/*:refs/tags/common/*")
	return c
}

func (c clone) try(line string) (string, error) {
	words := strings.Fields(line)
	return c.Output(c.t.Context(), words[0], words[1:]...)
}

func (c clone) do(line string) string {
	c.t.Helper()
	out, err := c.try(line)
	c.Expect(err).NotTo(HaveOccurred())
	return out
}

// hashes returns the hashes of the files of an operator's releases.
func (c clone) hashes(name string) map[string][32]byte {
	files, err := artifact.Read(filepath.Join(c.Dir, "dist", name))
	c.Expect(len(files), err).To(BeNumerically(">", 5))
	hashes := map[string][32]byte{}
	for file, content := range files {
		hashes[file] = sha256.Sum256(content)
	}
	return hashes
}

func TestTrialRelease(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(stdlog.New(io.Discard, "", 0))))
	defer server.Close()
	team := server.Listener.Addr().String() + "/team"
	c := newClone(t, team)
	head := c.do("git rev-parse HEAD")
	c.do("make release publish OPERATOR=antrea-install VERSION=v0.3.0 PLATFORMS=linux/" + runtime.GOARCH)
	other := c.hashes("antrea-install")

	c.do("make release OPERATOR=psc VERSION=v0.1.0")
	c.Expect(c.do("git tag --list operators/* --points-at " + head)).
		To(Equal("operators/antrea-install/v0.3.0\noperators/psc/v0.1.0"))
	c.Expect(c.do("git status --porcelain") + c.do("git rev-parse HEAD")).To(Equal(head))
	c.Expect(c.do("ls dist")).To(Equal("antrea-install\npsc"))
	c.Expect(c.hashes("antrea-install")).To(Equal(other))
	c.Expect(c.do("dist/psc/v0.1.0/psc-" + runtime.GOOS + "-" + runtime.GOARCH + " --version")).To(Equal("psc v0.1.0"))
	t.Log(c.do("cat dist/psc/v0.1.0/SHA256SUMS"))

	again := newClone(t, team)
	again.do("make release OPERATOR=psc VERSION=v0.1.0")
	c.Expect(again.hashes("psc")).To(Equal(c.hashes("psc")), "the same commit must give the same bytes")

	c.do("make publish OPERATOR=psc VERSION=v0.1.0")
	again.do("make publish OPERATOR=psc VERSION=v0.1.0")
	c.checkRegistry(team)
	c.checkRefusals()
}

// checkRegistry follows the names that the chart and the catalog give.
func (c clone) checkRegistry(team string) {
	pull := func(reference string) *remote.Descriptor {
		parsed, err := name.ParseReference(reference)
		c.Expect(err).NotTo(HaveOccurred())
		found, err := remote.Get(parsed)
		c.Expect(err).NotTo(HaveOccurred())
		return found
	}
	files := func(reference string) artifact.Files {
		pulled, err := pull(reference).Image()
		c.Expect(err).NotTo(HaveOccurred())
		all, err := image.Files(pulled)
		c.Expect(err).NotTo(HaveOccurred())
		return all
	}
	helm := c.do("env GOWORK=off go -C tools run ./cmd/provide helm")
	c.Expect(c.do(helm + " template psc oci://" + team + "/charts/psc --version 0.1.0 --plain-http")).
		To(ContainSubstring(team + "/psc:0.1.0"))
	operator := pull(team + "/psc:0.1.0")
	c.Expect(operator.MediaType.IsIndex()).To(BeTrue())
	c.t.Log(string(operator.Manifest))

	packages := files(team + "/catalog:latest")
	c.Expect(slices.Collect(maps.Keys(packages))).
		To(ConsistOf("configs/antrea-install/catalog.json", "configs/psc/catalog.json"))
	bundleImage := regexp.MustCompile(`[^"]+/psc-bundle@[^"]+`).FindString(string(packages["configs/psc/catalog.json"]))
	c.Expect(string(files(bundleImage)["manifests/psc.clusterserviceversion.yaml"])).
		To(ContainSubstring("image: " + team + "/psc@" + operator.Digest.String()))
}

func (c clone) checkRefusals() {
	refuses := func(line, why string) {
		c.t.Helper()
		c.Expect(c.try("make " + line)).Error().To(MatchError(ContainSubstring(why)))
	}
	commit := func(file, from, to string) {
		path := filepath.Join(c.Dir, file)
		content, err := os.ReadFile(path)
		c.Expect(string(content), err).To(ContainSubstring(from))
		c.Expect(os.WriteFile(path, []byte(strings.ReplaceAll(string(content), from, to)), 0o600)).To(Succeed())
		refuses("release OPERATOR=psc VERSION=v0.2.0", "the checkout has changes")
		c.do("git -c user.name=test -c user.email=test@example.com commit --no-gpg-sign --all --message change")
	}
	refuses("release VERSION=v0.2.0", "set OPERATOR=NAME")
	refuses("release OPERATOR=psc VERSION=v2.0.0", "go install would refuse")
	refuses("release OPERATOR=capz-machinepool VERSION=v0.99.0", "no release series")
	refuses("publish OPERATOR=psc VERSION=v0.2.0", "run make release")
	commit("operators/psc/cmd/psc/settings.go", `"subnetwork"`, `"subnet"`)
	refuses("release OPERATOR=psc VERSION=v0.1.0", "a tag never moves")
	refuses("release OPERATOR=psc VERSION=v0.0.9", "choose a newer version")
	refuses("release OPERATOR=psc VERSION=v0.2.0", "psc --subnetwork is gone")
	// As when a tag is pushed to the workflow.
	c.do("git tag --no-sign operators/psc/v0.2.0")
	refuses("release OPERATOR=psc VERSION=v0.2.0", "psc --subnetwork is gone")
	c.do("git tag --delete operators/psc/v0.2.0")
	commit("common/status/conditions.go", "Package status", "Package  status")
	refuses("release OPERATOR=psc VERSION=v0.2.0", "run make tidy")
	c.do("make release OPERATOR=common VERSION=v1.999.0")
	c.Expect(c.do("git tag --list operators/* common/v1.999.0")).
		To(Equal("common/v1.999.0\noperators/antrea-install/v0.3.0\noperators/psc/v0.1.0"))
}
