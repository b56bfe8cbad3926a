package antreainstall

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/microoperators/microoperators/e2e/lab"
)

// HelmInstall installs a manifest's objects as the release antrea, with the real Helm.
// dir is an empty folder for the chart.
func HelmInstall(ctx context.Context, cluster *lab.Cluster, dir, namespace, manifest string) error {
	err := errors.Join(
		os.Mkdir(filepath.Join(dir, "templates"), 0o700),
		os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: antrea, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(dir, "objects.yml"), []byte(manifest), 0o600),
		os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(`{{ .Files.Get "objects.yml" }}`), 0o600))
	if err != nil {
		return err
	}
	helm, err := lab.Helm(ctx, dir, "install", "antrea", dir, "--namespace", namespace, "--create-namespace",
		"--take-ownership", "--force-conflicts", "--kubeconfig", cluster.Kubeconfig())
	if err != nil {
		return err
	}
	_, err = lab.Run(helm)
	return err
}
