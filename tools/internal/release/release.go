// Package release tags one module, builds its artifacts, and publishes them.
package release

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/bundle"
	"github.com/microoperators/microoperators/tools/internal/chart"
	"github.com/microoperators/microoperators/tools/internal/clusterctl"
	"github.com/microoperators/microoperators/tools/internal/command"
	"github.com/microoperators/microoperators/tools/internal/image"
)

// Common is the one module that is not an operator. Its release is only a tag.
const Common = "common"

const (
	bundleFolder  = "bundle"
	bundleArchive = "bundle.tar"
	checksumsFile = "SHA256SUMS"
)

// Release is one version of one module.
type Release struct {
	artifact.Spec
	// Dir is the folder of its artifacts.
	Dir string
	// Platforms are those to build binaries for. The image is for the Linux ones.
	Platforms []artifact.Platform
	// Logf prints one line.
	Logf func(format string, args ...any)
}

func (r Release) module() string {
	if r.Name == Common {
		return Common
	}
	return "operators/" + r.Name
}

func (r Release) tag() string { return r.module() + "/v" + r.Version }

func (r Release) path(name string) string { return filepath.Join(r.Dir, name) }

// Make builds the artifacts, and tags HEAD last, so that a failure leaves no tag.
// If HEAD has the tag already, it only builds.
func (r Release) Make(ctx context.Context) error {
	tagged, err := r.check(ctx)
	if err != nil {
		return err
	}
	if r.Name != Common {
		if err := r.build(ctx); err != nil {
			return err
		}
		r.Logf("built %s", r.Dir)
	}
	if !tagged {
		if _, err := command.Git(ctx, r.Root, "tag", "--no-sign", r.tag()); err != nil {
			return err
		}
	}
	r.Logf("HEAD is tagged %[1]s. Nothing has been pushed; to release it: git push origin %[1]s", r.tag())
	return nil
}

func (r Release) build(ctx context.Context) error {
	if err := os.RemoveAll(r.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return err
	}
	for _, platform := range r.Platforms {
		if err := r.buildFor(ctx, platform); err != nil {
			return err
		}
	}
	_, digest, err := r.index()
	if err != nil {
		return err
	}
	packaged, err := chart.Build(ctx, r.Spec, r.Dir)
	if err != nil {
		return err
	}
	bundleImage, err := bundle.Build(ctx, packaged, digest.String(), r.path(bundleFolder))
	if err != nil {
		return err
	}
	if err := image.Save(bundleImage, r.Tagged(r.BundleImage()), r.path(bundleArchive)); err != nil {
		return err
	}
	if clusterctl.IsProvider(r.Spec) {
		files, err := clusterctl.Files(ctx, packaged)
		if err != nil {
			return err
		}
		for name, content := range files {
			if err := os.WriteFile(r.path(name), content, 0o644); err != nil {
				return err
			}
		}
	}
	sums, err := r.checksums()
	if err != nil {
		return err
	}
	return os.WriteFile(r.path(checksumsFile), sums, 0o644)
}

func (r Release) buildFor(ctx context.Context, platform artifact.Platform) error {
	r.Logf("compiling for %s/%s", platform.OS, platform.Arch)
	binary := r.path(fmt.Sprintf("%s-%s-%s", r.Name, platform.OS, platform.Arch))
	// Build as go install would, without go.work.
	// Git fetches common's pinned commit from this checkout, because that commit may not have been pushed.
	err := r.Compile(ctx, platform, binary,
		"GOWORK=off",
		"GOPRIVATE="+artifact.Module,
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+r.Root+".insteadOf",
		"GIT_CONFIG_VALUE_0="+artifact.DefaultRepository,
	)
	if err != nil || platform.OS != "linux" {
		return err
	}
	packed, err := image.OfProgram(binary, r.Name, platform.Arch, r.Labels())
	if err != nil {
		return err
	}
	return image.Save(packed, r.Tagged(r.Image()), r.path("image-"+platform.Arch+".tar"))
}

// index joins the image archives, so that a bundle can name the digest before anything is pushed.
func (r Release) index() (index v1.ImageIndex, digest v1.Hash, err error) {
	archives, _ := fs.Glob(os.DirFS(r.Dir), "image-*.tar")
	if len(archives) == 0 {
		return nil, digest, errors.New("there is no image: PLATFORMS must have a Linux one")
	}
	images := make([]v1.Image, len(archives))
	for i, archive := range archives {
		if images[i], err = tarball.ImageFromPath(r.path(archive), nil); err != nil {
			return nil, digest, err
		}
	}
	index, err = image.Index(images...)
	if err == nil {
		digest, err = index.Digest()
	}
	return index, digest, err
}

// checksums lists the artifacts in the format of sha256sum. It leaves out the bundle's folder, whose files the bundle's
// archive holds too, so that every listed file can be attached to a release.
func (r Release) checksums() (sums []byte, err error) {
	files, err := artifact.Read(r.Dir)
	maps.DeleteFunc(files, func(file string, _ []byte) bool {
		return file == checksumsFile || strings.HasPrefix(file, bundleFolder+"/")
	})
	for _, file := range slices.Sorted(maps.Keys(files)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[file]), file)
	}
	return sums, err
}
