//go:build cluster

// Package cluster_test installs, moves and upgrades the provider with the real clusterctl, on two clusters with real nodes and no network.
// CONTEXTS names the clusters, and LOAD_IMAGE is a command that loads an image archive into both. They should be disposable, and have no cert-manager.
// The simulator runs in a pod of the first, whose API server also stands for that of the AKS cluster.
package cluster_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
)

const (
	operatorNamespace = capz.Name + "-system"
	patience          = 5 * time.Minute
)

// clusterctl only checks that it can create an Issuer and a Certificate, so this much of cert-manager is enough.
const certManagerCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

const webhookSecret = `
apiVersion: v1
kind: Secret
metadata: {namespace: capi-system, name: capi-webhook-service-cert}
type: kubernetes.io/tls
data: {tls.crt: %s, tls.key: %s}`

// fleet acts as a person would, with kubectl and clusterctl. A command that fails ends the test.
type fleet struct {
	*WithT
	t          *testing.T
	contexts   []string
	kubectl    string
	clusterctl *capz.Clusterctl
	// The versions of Cluster API, of the provider, and of its newer build.
	core, first, next string
}

func (f *fleet) try(cluster int, input string, args ...string) (string, error) {
	// A cache from before clusterctl init would lack the category cluster-api.
	cmd := exec.Command(f.kubectl, append([]string{"--context", f.contexts[cluster], "--cache-dir", f.t.TempDir()}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (f *fleet) must(out string, err error) string {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
	return out
}

// in runs kubectl in one of the clusters.
func (f *fleet) in(cluster int, line string) string {
	f.t.Helper()
	return f.must(f.try(cluster, "", strings.Fields(line)...))
}

func (f *fleet) create(cluster int, manifests string, args ...string) {
	f.t.Helper()
	f.must(f.try(cluster, manifests, append([]string{"create", "--filename", "-"}, args...)...))
}

// ctl runs clusterctl in one of the clusters.
func (f *fleet) ctl(cluster int, line string) string {
	f.t.Helper()
	return f.must(f.clusterctl.Run(f.t.Context(), append(strings.Fields(line), "--kubeconfig-context", f.contexts[cluster])...))
}

func setUp(t *testing.T) *fleet {
	f, dir := &fleet{WithT: NewWithT(t), t: t, contexts: strings.Split(os.Getenv("CONTEXTS"), ",")}, t.TempDir()
	f.SetDefaultEventuallyTimeout(patience)
	f.SetDefaultEventuallyPollingInterval(time.Second)
	f.Expect(f.contexts).To(HaveLen(2), "set CONTEXTS to two contexts, such as a,b")
	f.Expect(os.Getenv("LOAD_IMAGE")).NotTo(BeEmpty(), "set LOAD_IMAGE to a command that loads an image archive into both clusters")
	paths, err := lab.Programs(t.Context(), "kubectl")
	f.Expect(err).NotTo(HaveOccurred())
	f.kubectl = paths[0]
	for _, image := range []string{capz.Name, "next", "cluster-api", "cloudsim"} {
		f.must(lab.Run(exec.Command("/bin/sh", "-c", os.Getenv("LOAD_IMAGE")+` "$1"`, "sh", lab.Path("dist", image, "image.tar"))))
	}
	for cluster := range f.contexts {
		for _, kind := range []string{"Issuer", "Certificate"} {
			f.create(cluster, fmt.Sprintf(certManagerCRD, strings.ToLower(kind), kind))
		}
		t.Cleanup(func() { f.cleanUp(cluster) })
	}

	f.core, f.first, f.next = f.writeCore(dir), f.copyProvider("clusterctl", dir), f.copyProvider("next", dir)
	f.clusterctl, err = capz.NewClusterctl(t.Context(), dir, fmt.Sprintf(`
providers:
  - {name: cluster-api, type: CoreProvider, url: %q}
  - {name: %s, type: InfrastructureProvider, url: %q}`, filepath.Join(dir, "cluster-api", f.core, "core-components.yaml"),
		capz.Name, filepath.Join(dir, "infrastructure-"+capz.Name, f.first, "infrastructure-components.yaml")))
	f.Expect(err).NotTo(HaveOccurred())
	return f
}

// copyProvider adds what make wrote in a folder of dist to the repository, and returns its version.
func (f *fleet) copyProvider(from, repository string) (version string) {
	source := lab.Path("dist", from, "infrastructure-"+capz.Name)
	entries, err := os.ReadDir(source)
	f.Expect(entries, err).To(HaveLen(1), "%s must hold one version: remove it, and run make test-cluster", source)
	f.Expect(os.CopyFS(filepath.Join(repository, filepath.Base(source)), os.DirFS(source))).To(Succeed())
	return entries[0].Name()
}

// writeCore adds Cluster API to the repository, with the image that make built and a certificate of its own, and returns its version.
func (f *fleet) writeCore(repository string) string {
	core, err := capz.LoadCore(f.t.Context())
	f.Expect(err).NotTo(HaveOccurred())
	certificate, key, err := core.Certify("capi-webhook-service.capi-system.svc")
	f.Expect(err).NotTo(HaveOccurred())
	documents := []string{fmt.Sprintf(webhookSecret, base64.StdEncoding.EncodeToString(certificate), base64.StdEncoding.EncodeToString(key))}
	for _, object := range core.Components {
		if containers, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers"); found {
			manager := containers.([]any)[0].(map[string]any)
			manager["image"], manager["imagePullPolicy"], manager["command"] = "localhost/microoperators/cluster-api:0.0.0", "Never", []any{"manager"}
		}
		document, err := yaml.Marshal(object.Object)
		f.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(document))
	}
	dir := filepath.Join(repository, "cluster-api", core.Version)
	metadata, err := os.ReadFile(filepath.Join(core.Dir, "metadata.yaml"))
	f.Expect(errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "metadata.yaml"), metadata, 0o600),
		os.WriteFile(filepath.Join(dir, "core-components.yaml"), []byte(strings.Join(documents, "\n---\n")), 0o600))).To(Succeed())
	return core.Version
}

// cleanUp leaves a cluster as it is after a failure, because finalizers would hold its namespaces, and so that it can be looked at.
func (f *fleet) cleanUp(cluster int) {
	if f.t.Failed() {
		f.t.Log(f.try(cluster, "", "-n", operatorNamespace, "logs", "deployment/"+capz.Name, "--tail=30"))
		f.t.Log(f.try(cluster, "", "get", "cluster-api", "--all-namespaces"))
		return
	}
	f.in(cluster, "delete namespace "+name+" --ignore-not-found --timeout=3m")
	f.in(cluster, "delete namespaces,crds,clusterroles,clusterrolebindings,validatingwebhookconfigurations,mutatingwebhookconfigurations -l clusterctl.cluster.x-k8s.io --timeout=6m")
	f.in(cluster, "delete crds issuers.cert-manager.io certificates.cert-manager.io providers.clusterctl.cluster.x-k8s.io")
}
