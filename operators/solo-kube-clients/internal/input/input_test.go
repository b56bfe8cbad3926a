package input

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"

func TestAMountedFolderIsReadAtOneVersionOrNotAtAll(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.MkdirAll(filepath.Join(dir, "..1", "sub"), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "..1", "sub", "a.yaml"), []byte(pod), 0o600)).To(Succeed())
	g.Expect(os.Symlink("..1", filepath.Join(dir, "..data"))).To(Succeed())
	g.Expect(os.Symlink("..", filepath.Join(dir, "..1", "sub", "loop"))).To(Succeed())
	listing, err := List([]string{dir}, true)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Read(listing.Files, nil)).To(ConsistOf(HaveField("File", filepath.Join(dir, "sub", "a.yaml"))))

	g.Expect(os.RemoveAll(filepath.Join(dir, "..1"))).To(Succeed())
	g.Expect(Read(listing.Files, nil)).Error().To(MatchError(os.ErrNotExist))
}

func TestABrokenLinkIsNotAnAbsentManifest(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.Symlink("nowhere", filepath.Join(dir, "notes.txt"))).To(Succeed())
	g.Expect(List([]string{dir}, false)).To(HaveField("Files", BeEmpty()))
	g.Expect(os.Symlink("nowhere", filepath.Join(dir, "a.yaml"))).To(Succeed())
	g.Expect(List([]string{dir}, false)).Error().To(MatchError(os.ErrNotExist))
}

func TestConfigMapsGiveTheirBinaryKeysToo(t *testing.T) {
	g := NewWithT(t)
	source := corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "m"},
		Data:       map[string]string{"b.yml": pod, "notes": "["},
		BinaryData: map[string][]byte{"a.json": []byte(pod)},
	}
	documents, skipped, err := FromConfigMaps([]corev1.ConfigMap{source})
	g.Expect(documents, err).
		To(HaveExactElements(HaveField("File", "configmap/m/a.json"), HaveField("File", "configmap/m/b.yml")))
	g.Expect(skipped).To(ConsistOf("configmap/m/notes"))
}
