package capzmachinepool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

const coreNamespace = "capi-system"

// Core is the pinned release of Cluster API.
type Core struct {
	Version string
	// Dir is its Go module's folder.
	Dir string
	// Components are its own manifests, less those for cert-manager. They hold clusterctl's variables.
	Components []*unstructured.Unstructured
}

// LoadCore reads that release from the module cache.
func LoadCore(ctx context.Context) (core Core, err error) {
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", "sigs.k8s.io/cluster-api")
	download.Dir, download.Env = lab.Path("tools", "pinned", "cluster-api"), append(os.Environ(), "GOWORK=off")
	found, err := download.Output()
	if err := errors.Join(err, json.Unmarshal(found, &core)); err != nil {
		return core, fmt.Errorf("finding Cluster API's module: %w\n%s", err, found)
	}
	kubectl, err := lab.Programs(ctx, "kubectl")
	if err != nil {
		return core, err
	}
	manifests, err := lab.Run(
		exec.CommandContext(ctx, kubectl[0], "kustomize", filepath.Join(core.Dir, "core", "config", "default")),
	)
	if err != nil {
		return core, err
	}
	objects, err := lab.Decode(manifests)
	for _, object := range objects {
		if object.GroupVersionKind().Group != "cert-manager.io" {
			core.Components = append(core.Components, object)
		}
	}
	return core, err
}

// Certify does cert-manager's job: it makes the webhooks' certificate for a host, and has every webhook trust it.
func (c Core) Certify(host string) (certificate, key []byte, err error) {
	certificate, key, err = cert.GenerateSelfSignedCertKey(host, nil, nil)
	for _, config := range c.clientConfigs() {
		config["caBundle"] = base64.StdEncoding.EncodeToString(certificate)
	}
	return certificate, key, err
}

// clientConfigs returns those of the conversion and admission webhooks, to be changed in place.
func (c Core) clientConfigs() (configs []map[string]any) {
	for _, object := range c.Components {
		webhooks, _ := object.Object["webhooks"].([]any)
		if conversion, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook"); found {
			webhooks = []any{conversion}
		}
		for _, webhook := range webhooks {
			configs = append(configs, webhook.(map[string]any)["clientConfig"].(map[string]any))
		}
	}
	return configs
}

// start installs the components, and runs the manager as a plain process under their service account.
func (c Core) start(ctx context.Context, cluster *lab.Cluster, dir string, paced bool) (*lab.Operator, error) {
	binary, err := lab.Programs(ctx, "cluster-api")
	if err != nil {
		return nil, err
	}
	certificate, key, err := c.Certify("127.0.0.1")
	if err := errors.Join(
		err,
		os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600),
	); err != nil {
		return nil, err
	}
	address, err := lab.FreeAddress()
	if err != nil {
		return nil, err
	}
	// The lab's API servers cannot dial a Service.
	for _, config := range c.clientConfigs() {
		config["url"] = fmt.Sprint("https://", address, config["service"].(map[string]any)["path"])
		delete(config, "service")
	}
	if err := c.install(ctx, cluster); err != nil {
		return nil, err
	}
	manager := cluster.Release(binary[0], "capi-controller-manager")
	manager.Namespace = coreNamespace
	if err := manager.ReadDeployment(ctx); err != nil {
		return nil, err
	}
	// The manager has no flag for the webhooks' host, so it listens on every address.
	_, port, _ := net.SplitHostPort(address)
	if err := manager.Launch(
		manager.Command(
			"--webhook-port="+port,
			"--webhook-cert-dir="+dir,
			"--health-addr=0",
			"--diagnostics-address=0",
			"--kube-api-qps=1000",
			"--kube-api-burst=2000",
			"--clustercache-client-qps=500",
			"--clustercache-client-burst=1000",
			"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
			fmt.Sprintf("--feature-gates=ClusterTopology=true,ReconcilerRateLimiting=%t", paced),
		),
	); err != nil {
		return nil, err
	}
	probe := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe"},
		Spec:       clusterv1.ClusterSpec{ControlPlaneRef: reference(kubeadmControlPlane, "probe")},
	}
	if err := lab.Await(
		ctx, 2*time.Minute, func() error { return cluster.Create(ctx, probe, client.DryRunAll) },
	); err != nil {
		return nil, fmt.Errorf("the webhooks of Cluster API do not answer: %w\n%s", err, manager.Log())
	}
	return manager, nil
}

func (c Core) install(ctx context.Context, cluster *lab.Cluster) error {
	var crds errgroup.Group
	var errs []error
	for _, object := range c.Components {
		if object.GetKind() == "CustomResourceDefinition" {
			crds.Go(func() error { return establish(ctx, cluster, object) })
		} else {
			errs = append(errs, cluster.Create(ctx, object))
		}
	}
	return errors.Join(append(errs, crds.Wait())...)
}
