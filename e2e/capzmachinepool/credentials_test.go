package capzmachinepool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
)

// bootstrapFile is an entry of a KubeadmConfig's spec.files.
type bootstrapFile struct {
	Path        string `json:"path"`
	Content     string `json:"content"`
	ContentFrom struct {
		Secret struct {
			Name string `json:"name"`
			Key  string `json:"key"`
		} `json:"secret"`
	} `json:"contentFrom"`
}

// bootstrapFiles returns the files that an example or a clusterctl template puts on VMs.
func bootstrapFiles(g Gomega, path string) (files []bootstrapFile) {
	manifests, err := capz.TemplateVariables("shop").Render(path)
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := lab.Decode(manifests)
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if !strings.HasPrefix(object.GetKind(), "KubeadmConfig") {
			continue
		}
		type spec struct {
			Files    []bootstrapFile `json:"files"`
			Template struct {
				Spec struct {
					Files []bootstrapFile `json:"files"`
				} `json:"spec"`
			} `json:"template"`
		}
		var config struct {
			Spec spec `json:"spec"`
		}
		g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &config)).To(Succeed())
		files = append(append(files, config.Spec.Files...), config.Spec.Template.Spec.Files...)
	}
	return files
}

func TestNoExampleGivesAWorkerAnAdministratorsCredential(t *testing.T) {
	g := NewWithT(t)
	examples, err := filepath.Glob(capz.Example("*.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	templates, err := filepath.Glob(capz.Template("*"))
	g.Expect(err).NotTo(HaveOccurred())
	var sources []string
	for _, path := range append(examples, templates...) {
		for _, file := range bootstrapFiles(g, path) {
			if secret := file.ContentFrom.Secret; secret.Name != "" {
				sources = append(sources, filepath.Base(path)+": "+secret.Name+"/"+secret.Key)
			}
		}
	}
	g.Expect(sources).To(HaveEach(Or(HaveSuffix("-azure-json/worker-node-azure.json"), HaveSuffix("-ca/tls.crt"))))
}

func TestTheAKSExampleJoinsWithTheBootstrapToken(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	var script bootstrapFile
	g.Expect(bootstrapFiles(g, capz.Example("aks-scale-set.yaml"))).
		To(ContainElement(HaveField("Path", HaveSuffix(".sh")), &script))
	joinConfig := filepath.Join(dir, "kubeadm-join-config.yaml")
	// This is the form in which the kubeadm bootstrap provider writes it.
	g.Expect(os.WriteFile(joinConfig, []byte(`---
apiVersion: kubeadm.k8s.io/v1beta4
discovery:
  bootstrapToken:
    apiServerEndpoint: store.invalid:443
    caCertHashes:
    - sha256:0000
    token: abcdef.0123456789abcdef
kind: JoinConfiguration
nodeRegistration:
  name: own000000
`), 0o600)).To(Succeed())

	_, err := lab.Run(
		exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(script.Content, "/run/kubeadm", dir)),
	)
	g.Expect(err).NotTo(HaveOccurred())

	discovery := filepath.Join(dir, "discovery.conf")
	g.Expect(os.ReadFile(joinConfig)).To(MatchYAML(`{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration,
  nodeRegistration: {name: own000000}, discovery: {file: {kubeConfigPath: "` + discovery + `"}}}`))
	config, err := clientcmd.LoadFromFile(discovery)
	g.Expect(err).NotTo(HaveOccurred())
	current := config.Contexts[config.CurrentContext]
	g.Expect(config.Clusters[current.Cluster].Server).To(Equal("https://store.invalid:443"))
	g.Expect(config.AuthInfos[current.AuthInfo].Token).To(Equal("abcdef.0123456789abcdef"))
}
