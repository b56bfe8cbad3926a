// Command image packs a static Linux binary and the public CA certificates into an image archive. It needs no container engine,
// and gives the same bytes for the same input.
package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	binary := flag.String("binary", "", "the program; its file name becomes the command")
	tag := flag.String("tag", "", "the image's full name")
	arch := flag.String("arch", "", "the program's GOARCH")
	out := flag.String("out", "", "the archive to write")
	flag.Parse()
	if err := pack(*binary, *tag, *arch, *out); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func pack(binary, tag, arch, out string) error {
	if binary == "" || tag == "" || arch == "" || out == "" {
		return errors.New("--binary, --tag, --arch and --out are all required")
	}
	reference, err := name.NewTag(tag, name.WithDefaultRegistry(""))
	if err != nil {
		return err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	command := "/usr/bin/" + filepath.Base(binary)
	files, err := filesystem(command, program)
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }, tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		// A numeric user lets the kubelet verify runAsNonRoot. Any other works too.
		Config: v1.Config{Entrypoint: []string{command}, Env: []string{"PATH=/usr/bin"}, User: "65532:65532"}})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(out, reference, image)
}

func filesystem(command string, program []byte) ([]byte, error) {
	var certificates []byte
	for root := range bundle.Roots() {
		// A PEM file cannot express a root's constraints, so such a root is left out.
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	var errs []error
	for _, dir := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/", "usr/", "usr/bin/"} {
		errs = append(errs, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}))
	}
	add := func(path string, mode int64, content []byte) {
		err := archive.WriteHeader(&tar.Header{Name: path[1:], Mode: mode, Size: int64(len(content))})
		if err == nil {
			_, err = archive.Write(content)
		}
		errs = append(errs, err)
	}
	add("/etc/ssl/certs/ca-certificates.crt", 0o444, certificates)
	add(command, 0o555, program)
	err := errors.Join(append(errs, archive.Close())...)
	return buffer.Bytes(), err
}
