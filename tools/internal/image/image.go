// Package image makes container images with no container engine. The same input gives the same bytes.
package image

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/microoperators/microoperators/tools/internal/artifact"
)

const binDir = "usr/bin"

// OfProgram returns an image of a static Linux binary, under a command's name, and the public CA certificates.
func OfProgram(binary, command, arch string, labels map[string]string) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	entrypoint := path.Join(binDir, command)
	files := artifact.Files{entrypoint: program, "etc/ssl/certs/ca-certificates.crt": certificates()}
	return build(files, arch, v1.Config{
		Entrypoint: []string{"/" + entrypoint},
		Env:        []string{"PATH=/" + binDir},
		// A numeric user lets the kubelet verify runAsNonRoot. The binary works as any other user too.
		User:   "65532:65532",
		Labels: labels,
	})
}

// OfData returns an image that holds files and runs nothing, as OLM's bundles and catalogs do.
func OfData(files artifact.Files, labels map[string]string) (v1.Image, error) {
	return build(files, "amd64", v1.Config{Labels: labels})
}

// Index returns a multi-architecture index of the images.
func Index(images ...v1.Image) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        image,
			Descriptor: v1.Descriptor{Platform: config.Platform()},
		})
	}
	return index, nil
}

// Save writes an archive as docker save would.
func Save(image v1.Image, tag, out string) error {
	reference, err := name.NewTag(tag, name.WithDefaultRegistry(""))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	return tarball.WriteToFile(out, reference, image)
}

// Files returns an image's regular files.
func Files(image v1.Image) (artifact.Files, error) {
	flattened := mutate.Extract(image)
	defer func() { _ = flattened.Close() }()
	files := artifact.Files{}
	for archive := tar.NewReader(flattened); ; {
		header, err := archive.Next()
		if err == nil && header.Typeflag == tar.TypeReg {
			files[header.Name], err = io.ReadAll(archive)
		}
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func build(files artifact.Files, arch string, config v1.Config) (v1.Image, error) {
	content, err := archiveOf(files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       config,
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// archiveOf returns a tar archive whose files any user can read, and none can write.
func archiveOf(files artifact.Files) ([]byte, error) {
	headers := map[string]*tar.Header{}
	for file, content := range files {
		headers[file] = &tar.Header{Name: file, Mode: 0o444, Size: int64(len(content))}
		if path.Dir(file) == binDir {
			headers[file].Mode = 0o555
		}
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			headers[dir] = &tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}
		}
	}
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, file := range slices.Sorted(maps.Keys(headers)) {
		if err := archive.WriteHeader(headers[file]); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[file]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buffer.Bytes(), err
}

func certificates() (all []byte) {
	for root := range bundle.Roots() {
		// A PEM file cannot express a root's constraints, so such a root is left out.
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}
