package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/operator-framework/api/pkg/manifests"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/bundle"
	"github.com/microoperators/microoperators/tools/internal/catalog"
	"github.com/microoperators/microoperators/tools/internal/chart"
	"github.com/microoperators/microoperators/tools/internal/command"
)

// Publish pushes what Make built: the image, the chart and the bundle, and last the catalog with that bundle added.
// It can be run again.
func (r Release) Publish(ctx context.Context) error {
	if r.Name == Common {
		r.Logf("common has nothing to publish but its tag")
		return nil
	}
	if r.Registry == artifact.DefaultRegistry {
		return errors.New("set REGISTRY, for make release too: the chart and the bundle name it")
	}
	recorded, err := os.ReadFile(r.path(checksumsFile))
	if found, _ := r.checksums(); err != nil || !bytes.Equal(found, recorded) {
		return fmt.Errorf("%s does not hold a whole release: run make release", r.Dir)
	}
	index, digest, err := r.index()
	loaded, loadErr := bundle.Load(r.path(bundleFolder))
	bundleImage, imageErr := tarball.ImageFromPath(r.path(bundleArchive), nil)
	if err := errors.Join(err, loadErr, imageErr); err != nil {
		return err
	}
	if named := loaded.CSV.Annotations["containerImage"]; named != r.Image()+"@"+digest.String() {
		return fmt.Errorf("the release was built for %s: run make release with this REGISTRY", named)
	}

	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	// The bundle's digest depends on the chart and the image, so both are known to be new or the same before anything
	// is pushed.
	imageTag, imageErr := availableTag(r.Tagged(r.Image()), index, options)
	bundleTag, bundleErr := availableTag(r.Tagged(r.BundleImage()), bundleImage, options)
	if err := errors.Join(imageErr, bundleErr); err != nil {
		return err
	}
	if err := remote.WriteIndex(imageTag, index, options...); err != nil {
		return err
	}
	if err := remote.Write(bundleTag, bundleImage, options...); err != nil {
		return err
	}
	if err := r.pushChart(ctx, imageTag.Scheme() == "http"); err != nil {
		return err
	}
	r.Logf("pushed %s, %s and oci://%s/charts/%s", imageTag, bundleTag, r.Registry, r.Tagged(r.Name))
	if digest, err = bundleImage.Digest(); err != nil {
		return err
	}
	return r.addToCatalog(loaded, r.BundleImage()+"@"+digest.String(), options)
}

// pushChart pushes the chart. Like an image push, it falls back to plain HTTP for a registry at a private address.
func (r Release) pushChart(ctx context.Context, private bool) error {
	args := []string{"push", r.path(chart.FileName(r.Spec)), "oci://" + r.Registry + "/charts"}
	err := command.Runner{}.Run(ctx, r.Helm, args...)
	if err == nil || !private {
		return err
	}
	plainErr := command.Runner{}.Run(ctx, r.Helm, append(args, "--plain-http")...)
	if plainErr == nil {
		return nil
	}
	return err
}

// availableTag parses a tag, and fails if the registry has different content under it.
func availableTag(
	reference string, content interface{ Digest() (v1.Hash, error) }, options []remote.Option,
) (name.Tag, error) {
	tag, err := name.NewTag(reference)
	digest, digestErr := content.Digest()
	if err := errors.Join(err, digestErr); err != nil {
		return tag, err
	}
	found, err := remote.Head(tag, options...)
	if err == nil && found.Digest != digest {
		return tag, fmt.Errorf("%s has been published with other content: release a newer version", tag)
	} else if isNotFound(err) {
		err = nil
	}
	return tag, err
}

func isNotFound(err error) bool {
	registryErr, ok := errors.AsType[*transport.Error](err)
	return ok && registryErr.StatusCode == http.StatusNotFound
}

// addToCatalog adds a bundle to the published catalog, which is the record of every earlier release, of all the
// operators.
func (r Release) addToCatalog(added *manifests.Bundle, bundleImage string, options []remote.Option) error {
	tag, err := name.NewTag(r.CatalogImage() + ":latest")
	if err != nil {
		return err
	}
	all := catalog.Catalog{}
	published, err := remote.Image(tag, options...)
	if err == nil {
		all, err = catalog.FromImage(published)
	} else if isNotFound(err) {
		err = nil
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", tag, err)
	}
	if err := all.Add(added, bundleImage); err != nil {
		return err
	}
	packed, err := all.Image()
	if err != nil {
		return err
	}
	if err := remote.Write(tag, packed, options...); err != nil {
		return err
	}
	r.Logf("added %s to %s", added.CSV.Name, tag)
	return nil
}
