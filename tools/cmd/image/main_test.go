package main

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPack(t *testing.T) {
	dir := t.TempDir()
	binary, first, second := filepath.Join(dir, "hello"), filepath.Join(dir, "1.tar"), filepath.Join(dir, "2.tar")
	must(0, os.WriteFile(binary, []byte("program"), 0o600))
	for _, out := range []string{first, second} {
		must(0, pack(binary, "localhost/microoperators/hello:1", "arm64", out))
	}
	archive := must(os.ReadFile(first))
	if !bytes.Equal(archive, must(os.ReadFile(second))) {
		t.Error("the same input gave two different archives")
	}
	if !bytes.Contains(archive, []byte(`"RepoTags":["localhost/microoperators/hello:1"]`)) {
		t.Error("the archive lacks the image's name")
	}

	image := must(tarball.ImageFromPath(first, nil))
	config := must(image.ConfigFile())
	if config.Architecture != "arm64" || config.Config.User != "65532:65532" {
		t.Errorf("got %+v", config)
	}
	files := map[string][]byte{}
	reader := tar.NewReader(mutate.Extract(image))
	for header, err := reader.Next(); err == nil; header, err = reader.Next() {
		files["/"+header.Name] = must(io.ReadAll(reader))
	}
	if got := files[config.Config.Entrypoint[0]]; string(got) != "program" {
		t.Errorf("the entry point holds %q", got)
	}
	if n := bytes.Count(files["/etc/ssl/certs/ca-certificates.crt"], []byte("BEGIN CERTIFICATE")); n < 50 {
		t.Errorf("only %d CA certificates", n)
	}
}
