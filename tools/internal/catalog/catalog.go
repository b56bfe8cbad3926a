// Package catalog keeps OLM's file-based catalog of all the operators: one file of JSON objects for each.
package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/mod/semver"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/bundle"
	"github.com/microoperators/microoperators/tools/internal/image"
)

const (
	packageSchema = "olm.package"
	channelSchema = "olm.channel"
	bundleSchema  = "olm.bundle"
	// root is where an image holds the files.
	root = "configs/"
)

// blob is an object of any of the three schemas.
type blob struct {
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	Package string `json:"package,omitempty"`

	DefaultChannel string    `json:"defaultChannel,omitempty"`
	Description    string    `json:"description,omitempty"`
	Icon           *olm.Icon `json:"icon,omitempty"`

	Entries []entry `json:"entries,omitempty"`

	Image         string             `json:"image,omitempty"`
	Properties    []property         `json:"properties,omitempty"`
	RelatedImages []olm.RelatedImage `json:"relatedImages,omitempty"`
}

type entry struct {
	Name      string `json:"name"`
	Replaces  string `json:"replaces,omitempty"`
	SkipRange string `json:"skipRange,omitempty"`
}

// Catalog holds each package's file, by its path.
type Catalog artifact.Files

// FromImage returns the catalog that Image packed.
func FromImage(packed v1.Image) (Catalog, error) {
	files, err := image.Files(packed)
	if err != nil {
		return nil, err
	}
	c := Catalog{}
	for path, content := range files {
		below, found := strings.CutPrefix(path, root)
		if !found {
			return nil, fmt.Errorf("the image is not one of these catalogs: it holds %s", path)
		}
		c[below] = content
	}
	return c, c.Validate()
}

// Image returns the catalog as an image.
// It has no server: OLM v1 needs none, and v0 supplies its own under extractContent.
func (c Catalog) Image() (v1.Image, error) {
	files := artifact.Files{}
	for path, content := range c {
		files[root+path] = content
	}
	return image.OfData(files, map[string]string{
		"operators.operatorframework.io.index.configs.v1": "/" + path.Clean(root),
	})
}

// Add puts a bundle in its package, in place of any of the same version, and leaves the other packages' files as they
// are.
func (c Catalog) Add(added *manifests.Bundle, bundleImage string) error {
	file := added.Package + "/catalog.json"
	blobs, err := decode(c[file])
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	newest, err := blobOf(added, bundleImage)
	if err != nil {
		return err
	}
	bundles := slices.DeleteFunc(blobs, func(b blob) bool { return b.Schema != bundleSchema || b.Name == newest.Name })
	bundles = append(bundles, newest)
	slices.SortFunc(bundles, func(a, b blob) int { return semver.Compare(a.version(), b.version()) })

	packageBlob := blob{
		Schema:         packageSchema,
		Name:           added.Package,
		DefaultChannel: bundle.Candidate,
		Description:    added.CSV.Annotations["description"],
		Icon:           &added.CSV.Spec.Icon[0],
	}
	channels := []blob{channelOf(bundle.Candidate, bundles)}
	stable := slices.DeleteFunc(slices.Clone(bundles), func(b blob) bool {
		return semver.Prerelease(b.version()) != ""
	})
	if len(stable) > 0 {
		packageBlob.DefaultChannel = bundle.Stable
		channels = append(channels, channelOf(bundle.Stable, stable))
	}
	if c[file], err = encode(slices.Concat([]blob{packageBlob}, channels, bundles)); err != nil {
		return err
	}
	return c.Validate()
}

// version returns a bundle's version, with a leading v.
func (b blob) version() string { return strings.TrimPrefix(b.Name, b.Package+".") }

// channelOf returns a channel in which any older version can upgrade straight to a newer one.
func channelOf(name string, ascending []blob) blob {
	channel := blob{Schema: channelSchema, Name: name, Package: ascending[0].Package}
	previous := ""
	for _, b := range ascending {
		channel.Entries = append(channel.Entries, entry{Name: b.Name, Replaces: previous, SkipRange: "<" + b.version()[1:]})
		previous = b.Name
	}
	return channel
}

func decode(content []byte) (blobs []blob, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	// Unknown fields would be lost when the file is written again.
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var b blob
		if err := decoder.Decode(&b); err != nil {
			return nil, err
		}
		blobs = append(blobs, b)
	}
	return blobs, nil
}

func encode(blobs []blob) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for _, b := range blobs {
		if err := encoder.Encode(b); err != nil {
			return nil, err
		}
	}
	return buffer.Bytes(), nil
}
