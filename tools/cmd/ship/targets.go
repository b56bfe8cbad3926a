package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/bundle"
	"github.com/microoperators/microoperators/tools/internal/catalog"
	"github.com/microoperators/microoperators/tools/internal/chart"
	"github.com/microoperators/microoperators/tools/internal/clusterctl"
	"github.com/microoperators/microoperators/tools/internal/image"
	"github.com/microoperators/microoperators/tools/internal/release"
)

func (s settings) path(elements ...string) string {
	return filepath.Join(append([]string{s.dist}, elements...)...)
}

func saveImage(built v1.Image, tag, out string) error {
	if err := image.Save(built, tag, out); err != nil {
		return err
	}
	logf("wrote %s as %s", out, tag)
	return nil
}

func (s settings) image(ctx context.Context, spec artifact.Spec) error {
	binary := s.path(spec.Name, spec.Name)
	workspace := "GOWORK=" + filepath.Join(spec.Root, "go.work")
	if err := spec.Compile(ctx, artifact.Platform{OS: "linux", Arch: s.arch}, binary, workspace); err != nil {
		return err
	}
	built, err := image.OfProgram(binary, spec.Name, s.arch, spec.Labels())
	if err != nil {
		return err
	}
	return saveImage(built, spec.Tagged(spec.Image()), s.path(spec.Name, "image.tar"))
}

// pack builds a test image from a binary in a folder of DIST. The image is named after that folder.
func (s settings) pack(binary string) error {
	dir, command := filepath.Split(binary)
	built, err := image.OfProgram(s.path(binary), command, s.arch, nil)
	if err != nil {
		return err
	}
	return saveImage(built, path.Join(artifact.DefaultRegistry, dir)+":0.0.0", s.path(dir, "image.tar"))
}

func (s settings) chart(ctx context.Context, spec artifact.Spec) error {
	packaged, err := chart.Build(ctx, spec, s.path(spec.Name))
	if err == nil {
		logf("wrote %s", packaged.Path)
	}
	return err
}

func (s settings) bundle(ctx context.Context, spec artifact.Spec) error {
	packaged, err := chart.Build(ctx, spec, s.path(spec.Name))
	if err != nil {
		return err
	}
	dir := s.path(spec.Name, "bundle")
	bundleImage, err := bundle.Build(ctx, packaged, "", dir)
	if err != nil {
		return err
	}
	if err := saveImage(bundleImage, spec.Tagged(spec.BundleImage()), dir+".tar"); err != nil {
		return err
	}
	loaded, err := bundle.Load(dir)
	if err != nil {
		return err
	}
	// The other operators' packages stay as they were last built.
	files, err := artifact.Read(s.path("catalog"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	maps.DeleteFunc(files, func(file string, _ []byte) bool { return path.Dir(file) == spec.Name })
	all := catalog.Catalog(files)
	if err := all.Add(loaded, spec.Tagged(spec.BundleImage())); err != nil {
		return err
	}
	if err := files.Write(s.path("catalog")); err != nil {
		return err
	}
	catalogImage, err := all.Image()
	if err != nil {
		return err
	}
	// The tag is dev, because latest is the record of all releases and must not be replaced by a local build.
	return saveImage(catalogImage, spec.CatalogImage()+":dev", s.path("catalog.tar"))
}

func (s settings) clusterctl(ctx context.Context, spec artifact.Spec) error {
	if !clusterctl.IsProvider(spec) {
		return nil
	}
	packaged, err := chart.Build(ctx, spec, s.path(spec.Name))
	if err != nil {
		return err
	}
	config, err := clusterctl.Build(ctx, packaged, s.path("clusterctl"))
	fmt.Print(config)
	return err
}

func (s settings) withRelease(
	ctx context.Context, names []string, act func(release.Release, context.Context) error,
) error {
	if len(names) != 1 || s.base.Version == "" {
		return errors.New("a release is one version of one module: set OPERATOR=NAME and VERSION=vX.Y.Z")
	}
	spec, err := s.spec(names[0])
	if err != nil {
		return err
	}
	r := release.Release{Spec: spec, Dir: s.path(spec.Name, "v"+spec.Version), Platforms: s.platforms, Logf: logf}
	return act(r, ctx)
}
