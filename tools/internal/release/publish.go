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

// Publish pushes what Make built: the image, the chart and the bundle, and last the catalog with that bundle added. It can be run again.
func (r Release) Publish(ctx context.Context) error {
	if r.Name == Common {
		r.Say("common has nothing to publish but its tag")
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
	// The bundle's digest depends on the chart and the image, so both are known to be new or the same before anything is pushed.
	imageTag, imageErr := vacant(r.Tagged(r.Image()), index, options)
	bundleTag, bundleErr := vacant(r.Tagged(r.BundleImage()), bundleImage, options)
	if err := errors.Join(imageErr, bundleErr); err != nil {
		return err
	}
	if err := errors.Join(remote.WriteIndex(imageTag, index, options...), remote.Write(bundleTag, bundleImage, options...)); err != nil {
		return err
	}
	if err := r.pushChart(ctx, imageTag.Scheme() == "http"); err != nil {
		return err
	}
	r.Say("pushed %s, %s and oci://%s/charts/%s", imageTag, bundleTag, r.Registry, r.Tagged(r.Name))
	if digest, err = bundleImage.Digest(); err != nil {
		return err
	}
	return r.addToCatalog(loaded, r.BundleImage()+"@"+digest.String(), options)
}

// pushChart falls back to plain HTTP where the images may: for a registry at a private address.
func (r Release) pushChart(ctx context.Context, private bool) error {
	args := []string{"push", r.path(chart.FileName(r.Spec)), "oci://" + r.Registry + "/charts"}
	err := command.Runner{}.Run(ctx, r.Helm, args...)
	if err != nil && private && (command.Runner{}).Run(ctx, r.Helm, append(args, "--plain-http")...) == nil {
		return nil
	}
	return err
}

// vacant fails if the registry has something else under the tag.
func vacant(reference string, content interface{ Digest() (v1.Hash, error) }, options []remote.Option) (name.Tag, error) {
	tag, err := name.NewTag(reference)
	digest, digestErr := content.Digest()
	if err := errors.Join(err, digestErr); err != nil {
		return tag, err
	}
	found, err := remote.Head(tag, options...)
	if err == nil && found.Digest != digest {
		return tag, fmt.Errorf("%s has been published with other content: release a newer version", tag)
	} else if isAbsent(err) {
		err = nil
	}
	return tag, err
}

func isAbsent(err error) bool {
	refusal, refused := errors.AsType[*transport.Error](err)
	return refused && refusal.StatusCode == http.StatusNotFound
}

// addToCatalog takes the published catalog as the record of every earlier release, of all the operators.
func (r Release) addToCatalog(added *manifests.Bundle, bundleImage string, options []remote.Option) error {
	tag, err := name.NewTag(r.CatalogImage() + ":latest")
	if err != nil {
		return err
	}
	all := catalog.Catalog{}
	published, err := remote.Image(tag, options...)
	if err == nil {
		all, err = catalog.FromImage(published)
	} else if isAbsent(err) {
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
	r.Say("added %s to %s", added.CSV.Name, tag)
	return nil
}
