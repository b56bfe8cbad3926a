package image_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/tools/internal/image"
)

func TestOfProgram(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	binary := filepath.Join(dir, "hello-linux-arm64")
	g.Expect(os.WriteFile(binary, []byte("program"), 0o600)).To(Succeed())
	save := func(file string) []byte {
		built, err := image.OfProgram(binary, "hello", "arm64", map[string]string{"a": "1", "b": "2"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(image.Save(built, "localhost/microoperators/hello:1", filepath.Join(dir, file))).To(Succeed())
		content, err := os.ReadFile(filepath.Join(dir, file))
		g.Expect(err).NotTo(HaveOccurred())
		return content
	}
	first := save("1.tar")
	g.Expect(bytes.Equal(first, save("2.tar"))).To(BeTrue(), "the same input must give the same archive")
	g.Expect(bytes.Contains(first, []byte(`"RepoTags":["localhost/microoperators/hello:1"]`))).
		To(BeTrue(), "the archive must have the image's name")

	loaded, err := tarball.ImageFromPath(filepath.Join(dir, "1.tar"), nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded.ConfigFile()).To(And(HaveField("Architecture", "arm64"), HaveField("Config.User", "65532:65532"),
		HaveField("Config.Entrypoint", ConsistOf("/usr/bin/hello"))))
	files, err := image.Files(loaded)
	g.Expect(string(files["usr/bin/hello"]), err).To(Equal("program"))
	g.Expect(bytes.Count(files["etc/ssl/certs/ca-certificates.crt"], []byte("BEGIN CERTIFICATE"))).
		To(BeNumerically(">", 50))
}
