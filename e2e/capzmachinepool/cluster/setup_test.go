//go:build cluster

// Package cluster_test installs, moves and upgrades the provider with the real clusterctl, on two clusters with real
// nodes and no network. They must have no cert-manager.
// The simulator runs in a pod of the first, whose API server also stands for that of the AKS cluster.
package cluster_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/shipping"
)

const operatorNamespace = capz.Name + "-system"

// clusterctl only checks that it can create an Issuer and a Certificate, so this much of cert-manager is enough.
const certManagerCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
  x-kubernetes-preserve-unknown-fields: true}}}]`

const webhookSecret = `
apiVersion: v1
kind: Secret
metadata: {namespace: capi-system, name: capi-webhook-service-cert}
type: kubernetes.io/tls
data: {tls.crt: %s, tls.key: %s}`

// fleet is the clusters, and clusterctl with a repository of Cluster API and the provider.
type fleet struct {
	shipping.Cluster
	clusters   []shipping.Cluster
	clusterctl *capz.Clusterctl
	simulator  shipping.Simulator
	// The versions of Cluster API, of the provider, and of its newer build.
	core, first, next string
}

// in runs kubectl in one of the clusters.
func (f *fleet) in(cluster int, line string) string {
	f.T.Helper()
	return f.clusters[cluster].Kubectl(line)
}

// ctl runs clusterctl in one of the clusters.
func (f *fleet) ctl(cluster int, line string) string {
	f.T.Helper()
	return f.Must(
		f.clusterctl.Run(
			f.T.Context(), append(strings.Fields(line), "--kubeconfig-context", f.clusters[cluster].Context)...),
	)
}

func setUp(t *testing.T) *fleet {
	clusters, dir := shipping.Clusters(t, capz.Name, "next/"+capz.Name, "cluster-api", "cloudsim"), t.TempDir()
	f := &fleet{Cluster: clusters[0], clusters: clusters}
	for _, c := range clusters {
		for _, kind := range []string{"Issuer", "Certificate"} {
			c.KubectlWithInput("create", fmt.Sprintf(certManagerCRD, strings.ToLower(kind), kind))
		}
		c.LogOnFailure(operatorNamespace, capz.Name)
		c.OnSuccess(func() {
			c.Kubectl("delete namespace " + name + " --ignore-not-found --timeout=3m")
			c.Kubectl(
				"delete " +
					"namespaces,crds,clusterroles,clusterrolebindings,validatingwebhookconfigurations,mutatingwebhookconfigurations" +
					" -l clusterctl.cluster.x-k8s.io --timeout=6m",
			)
			c.Kubectl(
				"delete crds issuers.cert-manager.io certificates.cert-manager.io " +
					"providers.clusterctl.cluster.x-k8s.io --ignore-not-found",
			)
		})
	}

	f.core, f.first, f.next = f.writeCore(dir), f.copyProvider("clusterctl", dir), f.copyProvider("next/clusterctl", dir)
	var err error
	f.clusterctl, err = capz.NewClusterctl(t.Context(), dir, fmt.Sprintf(`
providers:
  - {name: cluster-api, type: CoreProvider, url: %q}
  - {name: %s, type: InfrastructureProvider, url: %q}`,
		filepath.Join(dir, "cluster-api", f.core, "core-components.yaml"),
		capz.Name, filepath.Join(dir, "infrastructure-"+capz.Name, f.first, "infrastructure-components.yaml")))
	f.Expect(err).NotTo(HaveOccurred())
	f.startSimulator()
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

// writeCore adds Cluster API to the repository, with the image that make built and a certificate of its own, and
// returns its version.
func (f *fleet) writeCore(repository string) string {
	core, err := capz.LoadCore(f.T.Context())
	f.Expect(err).NotTo(HaveOccurred())
	certificate, key, err := core.Certify("capi-webhook-service.capi-system.svc")
	f.Expect(err).NotTo(HaveOccurred())
	documents := []string{
		fmt.Sprintf(webhookSecret, base64.StdEncoding.EncodeToString(certificate), base64.StdEncoding.EncodeToString(key)),
	}
	for _, object := range core.Components {
		if containers, found, _ := unstructured.NestedFieldNoCopy(
			object.Object, "spec", "template", "spec", "containers",
		); found {
			manager := containers.([]any)[0].(map[string]any)
			manager["image"], manager["imagePullPolicy"], manager["command"] = "localhost/microoperators/cluster-api:0.0.0",
				"Never", []any{
					"manager",
				}
		}
		document, err := yaml.Marshal(object.Object)
		f.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(document))
	}
	dir := filepath.Join(repository, "cluster-api", core.Version)
	metadata, err := os.ReadFile(filepath.Join(core.Dir, "metadata.yaml"))
	f.Expect(errors.Join(
		err,
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "metadata.yaml"), metadata, 0o600),
		os.WriteFile(
			filepath.Join(dir, "core-components.yaml"), []byte(strings.Join(documents, "\n---\n")), 0o600,
		),
	)).To(Succeed())
	return core.Version
}
