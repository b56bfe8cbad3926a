// Package chart packages an operator's Helm chart, and renders that package for the other installers.
package chart

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/command"
)

// Metadata is a Chart.yaml.
type Metadata struct {
	APIVersion  string   `json:"apiVersion"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Type        string   `json:"type"`
	Version     string   `json:"version"`
	AppVersion  string   `json:"appVersion"`
	KubeVersion string   `json:"kubeVersion"`
	Home        string   `json:"home,omitempty"`
	Sources     []string `json:"sources,omitempty"`
}

// ReadMetadata reads the Chart.yaml of an operator's chart in a checkout.
func ReadMetadata(root, name string) (m Metadata, err error) {
	content, err := os.ReadFile(filepath.Join(root, "charts", name, "Chart.yaml"))
	if err != nil {
		return m, err
	}
	err = yaml.UnmarshalStrict(content, &m)
	return m, err
}

// Package is a packaged chart.
type Package struct {
	artifact.Spec
	Metadata Metadata
	Path     string
}

// FileName returns the name of the package's file.
func FileName(spec artifact.Spec) string { return spec.Name + "-" + spec.Version + ".tgz" }

// Build writes the package into a folder, with the spec's version, registry and repository, and with no symbolic links.
func Build(ctx context.Context, spec artifact.Spec, out string) (p Package, err error) {
	p = Package{Spec: spec, Path: filepath.Join(out, FileName(spec))}
	files, readErr := artifact.Read(filepath.Join(spec.Root, "charts", spec.Name))
	p.Metadata, err = ReadMetadata(spec.Root, spec.Name)
	if err := errors.Join(readErr, err); err != nil {
		return p, err
	}
	m := &p.Metadata
	m.Version = spec.Version
	m.AppVersion = spec.Version
	m.Home = spec.Repository
	m.Sources = []string{spec.Repository}
	if files["Chart.yaml"], err = yaml.Marshal(m); err != nil {
		return p, err
	}
	settings := strings.NewReplacer(artifact.DefaultRegistry, spec.Registry, "](../..", "]("+spec.Repository+"/blob/HEAD")
	for _, name := range []string{"values.yaml", "values.schema.json", "README.md"} {
		files[name] = []byte(settings.Replace(string(files[name])))
	}

	scratch, err := os.MkdirTemp("", "chart-")
	if err != nil {
		return p, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := files.Write(scratch); err != nil {
		return p, err
	}
	// Helm stores each file's modification time, so a fixed one makes the package reproducible.
	for name := range files {
		if err := os.Chtimes(filepath.Join(scratch, name), time.Time{}, time.Unix(1e9, 0)); err != nil {
			return p, err
		}
	}
	err = command.Runner{}.Run(ctx, spec.Helm, "package", scratch, "--destination", out)
	return p, err
}

// Render returns the objects of a release that has the operator's name. The flags are those of helm template.
func (p Package) Render(ctx context.Context, namespace string, flags ...string) ([]*unstructured.Unstructured, error) {
	args := append([]string{"template", p.Name, p.Path, "--namespace", namespace}, flags...)
	manifests, err := command.Runner{}.Output(ctx, p.Helm, args...)
	if err != nil {
		return nil, err
	}
	return Decode([]byte(manifests))
}

// Decode returns the objects in YAML text.
func Decode(manifests []byte) (objects []*unstructured.Unstructured, err error) {
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// As converts an object to its type.
func As[T any](object *unstructured.Unstructured) (typed T, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true)
	return typed, err
}
