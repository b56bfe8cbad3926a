// Command repository writes a Cluster API provider's local repository for clusterctl, from its chart and its clusterctl folder.
// It prints the lines that clusterctl's config needs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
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

type provider struct{ helm, root, name, version string }

func main() {
	var p provider
	flag.StringVar(&p.helm, "helm", "", "the path of Helm")
	flag.StringVar(&p.root, "root", "", "the checkout")
	flag.StringVar(&p.name, "name", "", "the operator")
	flag.StringVar(&p.version, "version", "", "its version and its image's tag, with no v")
	out := flag.String("out", "", "the repository's folder")
	flag.Parse()
	components, err := p.write(*out)
	if err != nil {
		fmt.Fprintln(os.Stderr, "repository:", err)
		os.Exit(1)
	}
	fmt.Printf(config, p.name, components)
}

// label is the provider's name with its type, which clusterctl also wants as the folder's.
func (p provider) label() string { return "infrastructure-" + p.name }

func (p provider) source(name string) string {
	return filepath.Join(p.root, "operators", p.name, "clusterctl", name)
}

// write returns the absolute path of the components.
func (p provider) write(out string) (string, error) {
	if slices.Contains([]string{p.helm, p.root, p.name, p.version, out}, "") {
		return "", errors.New("--helm, --root, --name, --version and --out are all required")
	}
	if err := p.checkSeries(); err != nil {
		return "", err
	}
	components, err := p.components()
	if err != nil {
		return "", err
	}
	dir, err := filepath.Abs(filepath.Join(out, p.label(), "v"+p.version))
	if err != nil {
		return "", err
	}
	templates, err := filepath.Glob(p.source("cluster-template*.yaml"))
	path := filepath.Join(dir, "infrastructure-components.yaml")
	errs := []error{err, os.RemoveAll(dir), os.MkdirAll(dir, 0o755), os.WriteFile(path, components, 0o644)}
	for _, file := range append(templates, p.source("metadata.yaml")) {
		content, err := os.ReadFile(file)
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, filepath.Base(file)), content, 0o644))
	}
	return path, errors.Join(errs...)
}

// checkSeries refuses a version that clusterctl would.
func (p provider) checkSeries() error {
	var metadata struct{ ReleaseSeries []struct{ Major, Minor int } }
	content, err := os.ReadFile(p.source("metadata.yaml"))
	if err := errors.Join(err, yaml.Unmarshal(content, &metadata)); err != nil {
		return err
	}
	for _, series := range metadata.ReleaseSeries {
		if strings.HasPrefix(p.version, fmt.Sprintf("%d.%d.", series.Major, series.Minor)) {
			return nil
		}
	}
	return fmt.Errorf("%s has no release series for %s: add one", p.source("metadata.yaml"), p.version)
}
