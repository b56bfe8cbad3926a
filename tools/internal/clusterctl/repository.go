// Package clusterctl writes a Cluster API provider's local repository, from its chart and its clusterctl folder.
package clusterctl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/chart"
)

const (
	folder     = "clusterctl"
	components = "infrastructure-components.yaml"
)

const config = `# Add this to clusterctl's config, which is ~/.config/cluster-api/clusterctl.yaml on Linux:
providers:
  - name: %[1]s
    type: InfrastructureProvider
    url: %[2]q
# And this, for an image that you have pushed as REGISTRY/%[1]s:
# images:
#   infrastructure-%[1]s: {repository: REGISTRY}
`

type provider struct{ chart.Package }

// IsProvider reports whether an operator has files for clusterctl.
func IsProvider(spec artifact.Spec) bool {
	_, err := os.Stat(spec.Source(folder))
	return err == nil
}

// label returns the provider's name with its type. clusterctl also expects it as the name of the folder.
func (p provider) label() string { return "infrastructure-" + p.Name }

// Files returns the files of one version of the provider.
func Files(ctx context.Context, packaged chart.Package) (artifact.Files, error) {
	if err := CheckSeries(packaged.Spec); err != nil {
		return nil, err
	}
	files, err := artifact.Read(packaged.Source(folder))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return name != "metadata.yaml" && !strings.HasPrefix(name, "cluster-template")
	})
	files[components], err = provider{packaged}.components(ctx)
	return files, err
}

// Build adds a version's files to the repository in a folder, and returns the lines that clusterctl's config needs.
func Build(ctx context.Context, packaged chart.Package, out string) (string, error) {
	files, err := Files(ctx, packaged)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(out, provider{packaged}.label(), "v"+packaged.Version)
	err = files.Write(dir)
	return fmt.Sprintf(config, packaged.Name, filepath.Join(dir, components)), err
}

// CheckSeries rejects a version that has no release series in metadata.yaml, as clusterctl would.
func CheckSeries(spec artifact.Spec) error {
	var metadata struct{ ReleaseSeries []struct{ Major, Minor int } }
	path := spec.Source(folder, "metadata.yaml")
	content, err := os.ReadFile(path)
	if err := errors.Join(err, yaml.Unmarshal(content, &metadata)); err != nil {
		return err
	}
	for _, series := range metadata.ReleaseSeries {
		if strings.HasPrefix(spec.Version, fmt.Sprintf("%d.%d.", series.Major, series.Minor)) {
			return nil
		}
	}
	return fmt.Errorf("%s has no release series for %s: add one", path, spec.Version)
}
