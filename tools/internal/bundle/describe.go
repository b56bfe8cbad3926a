package bundle

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/tools/internal/chart"
)

//go:embed icon.svg
var icon []byte

// features are those that OpenShift wants a bundle to declare as true or false.
var features = []string{
	"disconnected", "fips-compliant", "proxy-aware", "tls-profiles", "token-auth-aws", "token-auth-azure",
	"token-auth-gcp", "cnf", "cni", "csi",
}

// describe fills in what catalogs and consoles show.
func (b *builder) describe(byDigest bool) (err error) {
	csv, spec := &b.csv, &b.csv.Spec
	csv.APIVersion = olm.ClusterServiceVersionAPIVersion
	csv.Kind = olm.ClusterServiceVersionKind
	csv.Name = b.Name + ".v" + b.Version
	csv.Labels = map[string]string{
		"operatorframework.io/os.linux":   "supported",
		"operatorframework.io/arch.amd64": "supported",
		"operatorframework.io/arch.arm64": "supported",
	}
	examples, err := b.examples()
	if err != nil {
		return err
	}
	csv.Annotations = map[string]string{
		"alm-examples":   examples,
		"capabilities":   "Seamless Upgrades",
		"categories":     b.source.Categories,
		"containerImage": spec.RelatedImages[0].Image,
		"description":    b.Metadata.Description,
		"repository":     b.Repository,
		"olm.skipRange":  "<" + b.Version,
		"operatorframework.io/suggested-namespace": b.namespace(),
	}
	for _, feature := range b.source.Features {
		if !slices.Contains(features, feature) {
			return fmt.Errorf("%s's olm/bundle.yaml: OpenShift has no feature %q", b.Name, feature)
		}
	}
	for _, feature := range features {
		// A disconnected install needs the image's digest, because mirroring does not redirect tags.
		supported := slices.Contains(b.source.Features, feature) && (feature != "disconnected" || byDigest)
		csv.Annotations["features.operators.openshift.io/"+feature] = strconv.FormatBool(supported)
	}

	spec.DisplayName = b.source.DisplayName
	spec.Description = b.source.Description
	spec.Keywords = b.source.Keywords
	spec.Provider = olm.AppLink{Name: "microoperators", URL: b.Repository}
	spec.Links = []olm.AppLink{
		{Name: "Manual", URL: b.Repository + "/blob/HEAD/docs/" + b.Name + ".md"},
		{Name: "Installing with OLM", URL: b.Repository + "/blob/HEAD/docs/olm.md"},
	}
	spec.Icon = []olm.Icon{{MediaType: "image/svg+xml", Data: base64.StdEncoding.EncodeToString(icon)}}
	spec.MinKubeVersion = strings.TrimSuffix(strings.TrimPrefix(b.Metadata.KubeVersion, ">="), "-0")
	spec.InstallModes = []olm.InstallMode{
		{Type: olm.InstallModeTypeOwnNamespace, Supported: true}, {
			Type:      olm.InstallModeTypeSingleNamespace,
			Supported: !b.source.OwnNamespace,
		},
		{Type: olm.InstallModeTypeMultiNamespace}, {Type: olm.InstallModeTypeAllNamespaces, Supported: true},
	}
	return spec.Version.UnmarshalJSON([]byte(strconv.Quote(b.Version)))
}

func (b *builder) examples() (string, error) {
	examples := []*unstructured.Unstructured{}
	for _, name := range b.source.Examples {
		content, err := os.ReadFile(b.Source("examples", name))
		objects, decodeErr := chart.Decode(content)
		if err := errors.Join(err, decodeErr); err != nil {
			return "", err
		}
		for _, object := range objects {
			isKind := func(crd olm.CRDDescription) bool { return crd.Kind == object.GetKind() }
			if slices.ContainsFunc(b.csv.Spec.CustomResourceDefinitions.Owned, isKind) {
				// The console supplies the namespace.
				object.SetNamespace("")
				examples = append(examples, object)
			}
		}
	}
	content, err := json.MarshalIndent(examples, "", "  ")
	return string(content), err
}
