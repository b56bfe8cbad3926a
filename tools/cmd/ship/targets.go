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

// saveAs returns a function of an image that has just been built, or of the failure to build it.
func saveAs(tag, out string) func(v1.Image, error) error {
	return func(built v1.Image, err error) error {
		if err != nil {
			return err
		}
		if err := image.Save(built, tag, out); err != nil {
			return err
		}
		say("wrote %s as %s", out, tag)
		return nil
	}
}

func (s settings) image(ctx context.Context, spec artifact.Spec) error {
	binary := s.path(spec.Name, spec.Name)
	if err := spec.Compile(ctx, artifact.Platform{OS: "linux", Arch: s.arch}, binary, "GOWORK="+filepath.Join(spec.Root, "go.work")); err != nil {
		return err
	}
	return saveAs(spec.Tagged(spec.Image()), s.path(spec.Name, "image.tar"))(image.OfProgram(binary, spec.Name, s.arch, spec.Labels()))
}

// pack makes an image, for tests, of a binary in a folder of DIST. It is named for that folder.
func (s settings) pack(binary string) error {
	dir, command := filepath.Split(binary)
	return saveAs(path.Join(artifact.DefaultRegistry, dir)+":0.0.0", s.path(dir, "image.tar"))(image.OfProgram(s.path(binary), command, s.arch, nil))
}

func (s settings) chart(ctx context.Context, spec artifact.Spec) error {
	packaged, err := chart.Build(ctx, spec, s.path(spec.Name))
	if err == nil {
		say("wrote %s", packaged.Path)
	}
	return err
}

func (s settings) bundle(ctx context.Context, spec artifact.Spec) error {
	packaged, err := chart.Build(ctx, spec, s.path(spec.Name))
	if err != nil {
		return err
	}
	dir := s.path(spec.Name, "bundle")
	if err := saveAs(spec.Tagged(spec.BundleImage()), dir+".tar")(bundle.Build(ctx, packaged, "", dir)); err != nil {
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
	// The tag latest is the record of all releases, which this must not replace.
	return errors.Join(files.Write(s.path("catalog")), saveAs(spec.CatalogImage()+":dev", s.path("catalog.tar"))(all.Image()))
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

func (s settings) withRelease(ctx context.Context, names []string, act func(release.Release, context.Context) error) error {
	if len(names) != 1 || s.base.Version == "" {
		return errors.New("a release is one version of one module: set OPERATOR=NAME and VERSION=vX.Y.Z")
	}
	spec, err := s.spec(names[0])
	if err != nil {
		return err
	}
	return act(release.Release{Spec: spec, Dir: s.path(spec.Name, "v"+spec.Version), Platforms: s.platforms, Say: say}, ctx)
}
