// Package input gathers manifests from files, folders, standard input and ConfigMaps.
package input

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/manifest"
)

// MaxBytes limits all of one input together.
const MaxBytes = 32 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// collector goes on after a bad document, so that one run names them all.
type collector struct {
	documents []manifest.Document
	size      int
	err       error
}

func (c *collector) add(name string, content []byte) {
	if c.size += len(content); c.size > MaxBytes {
		c.err = errors.Join(c.err, fmt.Errorf("%s: with this the input is over the limit of %d MiB; split it into several sets", name, MaxBytes>>20))
		return
	}
	documents, err := manifest.Decode(name, content)
	c.documents, c.err = append(c.documents, documents...), errors.Join(c.err, err)
}

func (c *collector) read(name string, reader io.Reader) {
	if content, err := io.ReadAll(io.LimitReader(reader, int64(MaxBytes-c.size)+1)); err != nil {
		c.err = errors.Join(c.err, fmt.Errorf("%s: %w", name, err))
	} else {
		c.add(name, content)
	}
}

func (c *collector) open(file File) {
	opened, err := os.Open(file.path)
	if err != nil {
		c.err = errors.Join(c.err, err)
		return
	}
	defer func() { _ = opened.Close() }()
	c.read(file.Name, opened)
}

func (c *collector) result() ([]manifest.Document, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.documents, nil
}

// Read returns the objects in the files, or none if any is bad.
func Read(files []File, stdin io.Reader) ([]manifest.Document, error) {
	var c collector
	for _, file := range files {
		switch {
		case c.size > MaxBytes:
		case file.path == Stdin:
			c.read("stdin", stdin)
		default:
			c.open(file)
		}
	}
	return c.result()
}

// FromConfigMaps is Read for the keys that are named as manifests are. It also returns the other keys.
func FromConfigMaps(sources []corev1.ConfigMap) (documents []manifest.Document, skipped []string, err error) {
	var c collector
	for _, source := range sources {
		files := manifest.FilesOf(&source)
		for _, key := range slices.Sorted(maps.Keys(files)) {
			if name := "configmap/" + source.Name + "/" + key; !isManifest(key) {
				skipped = append(skipped, name)
			} else if c.size <= MaxBytes {
				c.add(name, files[key])
			}
		}
	}
	documents, err = c.result()
	return documents, skipped, err
}
