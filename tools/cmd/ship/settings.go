package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/chart"
)

type settings struct {
	// base is the spec without an operator's name. Its version is empty unless VERSION is set.
	base       artifact.Spec
	dist, arch string
	platforms  []artifact.Platform
}

func readSettings() (s settings, err error) {
	setting := func(name, fallback string) string { return cmp.Or(os.Getenv(name), fallback) }
	root, err := filepath.Abs("..")
	if err != nil {
		return s, err
	}
	repository := strings.TrimSuffix(setting("REPOSITORY_URL", artifact.DefaultRepository), "/")
	s = settings{
		dist: setting("DIST", "dist"),
		arch: setting("ARCH", runtime.GOARCH),
		base: artifact.Spec{
			Root:       root,
			Helm:       setting("HELM", "helm"),
			Version:    strings.TrimPrefix(os.Getenv("VERSION"), "v"),
			Registry:   strings.TrimSuffix(setting("REGISTRY", artifact.DefaultRegistry), "/"),
			Repository: strings.TrimSuffix(repository, ".git"),
		},
	}
	if !filepath.IsAbs(s.dist) {
		s.dist = filepath.Join(root, s.dist)
	}
	platforms := setting("PLATFORMS", "linux/amd64 linux/arm64 darwin/arm64")
	for platform := range strings.FieldsSeq(strings.ReplaceAll(platforms, ",", " ")) {
		system, arch, found := strings.Cut(platform, "/")
		if !found {
			return s, fmt.Errorf("PLATFORMS takes pairs like linux/amd64, not %q", platform)
		}
		s.platforms = append(s.platforms, artifact.Platform{OS: system, Arch: arch})
	}
	return s, nil
}

// spec returns an operator's spec. It has the chart's own version, unless VERSION is set.
func (s settings) spec(name string) (artifact.Spec, error) {
	spec := s.base
	spec.Name = name
	if spec.Version == "" {
		metadata, err := chart.ReadMetadata(spec.Root, name)
		if err != nil {
			return spec, err
		}
		spec.Version = metadata.Version
	}
	return spec, spec.Check()
}
