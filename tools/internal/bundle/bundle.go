// Package bundle derives an operator's OLM bundle from its chart and its olm folder.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/api/pkg/validation"
	"golang.org/x/mod/semver"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/chart"
	"github.com/microoperators/microoperators/tools/internal/image"
)

// The channels. Every version is in Candidate, and those that are not pre-releases are in Stable too.
const (
	Stable    = "stable"
	Candidate = "candidate"
)

// The chart needs Kubernetes 1.31, which came with this release of OpenShift.
const openShiftVersions = "v4.18"

// source is an operator's olm/bundle.yaml.
type source struct {
	DisplayName string   `json:"displayName"`
	Description string   `json:"description"`
	Categories  string   `json:"categories"`
	Keywords    []string `json:"keywords"`
	// Features lists the OpenShift features that the operator supports.
	Features []string `json:"features"`
	// Examples names files of the examples folder.
	// Their objects of the operator's own kinds are offered in the console.
	Examples []string `json:"examples"`
	// OwnNamespace makes the operator work in its own namespace, whichever ones OLM tells it to watch.
	OwnNamespace bool `json:"ownNamespace"`
}

type builder struct {
	chart.Package
	source source
	csv    olm.ClusterServiceVersion
	files  artifact.Files
}

// Build writes and validates a bundle, and returns its image.
// If digest is not empty, the bundle names the operator's image by digest and not by tag.
func Build(ctx context.Context, packaged chart.Package, digest, dir string) (v1.Image, error) {
	b := &builder{Package: packaged, files: artifact.Files{}}
	content, err := os.ReadFile(b.Source("olm", "bundle.yaml"))
	if err := errors.Join(err, yaml.UnmarshalStrict(content, &b.source)); err != nil {
		return nil, fmt.Errorf("%s's olm/bundle.yaml: %w", b.Name, err)
	}
	// With watchNamespace, the chart tells apart the rules that OLM must grant only where the operator works.
	objects, err := b.Render(ctx, b.namespace(),
		"--values", b.Source("olm", "values.yaml"),
		"--set-string", "watchNamespace="+b.namespace(),
		"--set-string", "image.digest="+digest,
	)
	if err != nil {
		return nil, err
	}
	if err := b.convert(objects); err != nil {
		return nil, err
	}
	if err := b.describe(digest != ""); err != nil {
		return nil, err
	}
	annotations := b.annotations()
	if err := b.add("manifests/"+b.Name+".clusterserviceversion.yaml", b.csv); err != nil {
		return nil, err
	}
	if err := b.add("metadata/annotations.yaml", map[string]map[string]string{"annotations": annotations}); err != nil {
		return nil, err
	}
	if err := b.files.Write(dir); err != nil {
		return nil, err
	}
	if _, err := Load(dir); err != nil {
		return nil, err
	}
	return image.OfData(b.files, annotations)
}

func (b *builder) namespace() string { return b.Name + "-system" }

func (b *builder) add(path string, content any) (err error) {
	b.files[path], err = yaml.Marshal(content)
	return err
}

func (b *builder) annotations() map[string]string {
	const prefix = "operators.operatorframework.io.bundle."
	channels := []string{Stable, Candidate}
	if semver.Prerelease("v"+b.Version) != "" {
		channels = channels[1:]
	}
	return map[string]string{
		prefix + "mediatype.v1":         "registry+v1",
		prefix + "manifests.v1":         "manifests/",
		prefix + "metadata.v1":          "metadata/",
		prefix + "package.v1":           b.Name,
		prefix + "channels.v1":          strings.Join(channels, ","),
		prefix + "channel.default.v1":   channels[0],
		"com.redhat.openshift.versions": openShiftVersions,
	}
}

// Load reads a bundle, and fails if operator-framework's validators find an error in it.
// It skips the validators that pull images.
func Load(dir string) (*manifests.Bundle, error) {
	loaded, err := manifests.GetBundleFromDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.OperatorHubV2Validator,
		validation.StandardCategoriesValidator,
		validation.StandardCapabilitiesValidator,
		validation.ObjectValidator,
		validation.AlphaDeprecatedAPIsValidator,
		validation.GoodPracticesValidator,
	)
	var errs []error
	for _, result := range validators.Validate(loaded.ObjectsToValidate()...) {
		for _, problem := range result.Errors {
			errs = append(errs, fmt.Errorf("%s: %w", dir, problem))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return loaded, nil
}
