// Package artifact describes the operator and version that is being built, and reads and writes its files.
package artifact

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// The registry and repository that the source files name. A fork sets its own in a Spec.
const (
	DefaultRegistry   = "localhost/microoperators"
	DefaultRepository = "https://" + Module
	// Module starts the path of every Go module. It is the same in a fork.
	Module = "github.com/microoperators/microoperators"
)

// Spec describes one version of one operator.
type Spec struct {
	// Root is the checkout, and Helm the program's path.
	Root, Helm string
	Name       string
	// Version has no leading v.
	Version string
	// Registry is the part of an image's name that comes before the operator's name.
	Registry   string
	Repository string
}

// Check rejects settings that would give artifacts which cannot be pushed or installed.
func (s Spec) Check() error {
	if v := "v" + s.Version; semver.Canonical(v) != v || module.IsPseudoVersion(v) {
		return fmt.Errorf("VERSION must be like v1.2.3 or v1.2.3-rc.1, not %q", v)
	}
	host, _, _ := strings.Cut(s.Registry, "/")
	_, err := name.NewRepository(s.Image())
	if err != nil || strings.Contains(s.Image(), "//") || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return fmt.Errorf("REGISTRY must be a host and perhaps a path, like example.com/team, not %q", s.Registry)
	}
	if u, err := url.Parse(s.Repository); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return errors.New("REPOSITORY_URL must be an https URL with no credentials in it")
	}
	return nil
}

// Source returns the path of a file of the operator's module.
func (s Spec) Source(elements ...string) string {
	return filepath.Join(append([]string{s.Root, "operators", s.Name}, elements...)...)
}

// Image returns the name of the operator's image, without a tag.
func (s Spec) Image() string { return s.Registry + "/" + s.Name }

// BundleImage returns the name of the OLM bundle's image, without a tag.
func (s Spec) BundleImage() string { return s.Image() + "-bundle" }

// CatalogImage returns the name of the catalog image that all the operators share, without a tag.
func (s Spec) CatalogImage() string { return s.Registry + "/catalog" }

// Tagged adds the version to an image's name.
func (s Spec) Tagged(image string) string { return image + ":" + s.Version }

// Files holds contents by their paths, with slashes.
type Files map[string][]byte

// Write replaces a folder with the files.
func (f Files) Write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for path, content := range f {
		path = filepath.Join(dir, filepath.FromSlash(path))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Read returns the files under a folder. It follows symbolic links.
func Read(dir string) (Files, error) {
	files := Files{}
	var walk func(below string) error
	walk = func(below string) (err error) {
		entries, err := os.ReadDir(filepath.Join(dir, below))
		for _, entry := range entries {
			name := path.Join(below, entry.Name())
			info, err := os.Stat(filepath.Join(dir, name))
			if err == nil && info.IsDir() {
				err = walk(name)
			} else if err == nil {
				files[name], err = os.ReadFile(filepath.Join(dir, name))
			}
			if err != nil {
				return err
			}
		}
		return err
	}
	err := walk("")
	return files, err
}
