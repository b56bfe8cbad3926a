package catalog

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

type packageProperty struct {
	PackageName string `json:"packageName"`
	Version     string `json:"version"`
}

// csvMetadata is what consoles show of a bundle without pulling it.
type csvMetadata struct {
	Annotations     map[string]string             `json:"annotations"`
	Labels          map[string]string             `json:"labels"`
	CRDDescriptions olm.CustomResourceDefinitions `json:"crdDescriptions"`
	Description     string                        `json:"description"`
	DisplayName     string                        `json:"displayName"`
	InstallModes    []olm.InstallMode             `json:"installModes"`
	Keywords        []string                      `json:"keywords,omitempty"`
	Links           []olm.AppLink                 `json:"links"`
	MinKubeVersion  string                        `json:"minKubeVersion"`
	Provider        olm.AppLink                   `json:"provider"`
}

func blobOf(from *manifests.Bundle, bundleImage string) (blob, error) {
	csv, spec := from.CSV, from.CSV.Spec
	b := blob{
		Schema:        bundleSchema,
		Name:          csv.Name,
		Package:       from.Package,
		Image:         bundleImage,
		RelatedImages: append([]olm.RelatedImage{{Image: bundleImage}}, spec.RelatedImages...),
	}
	var errs []error
	add := func(propertyType string, value any) {
		encoded, err := json.Marshal(value)
		b.Properties = append(b.Properties, property{propertyType, encoded})
		errs = append(errs, err)
	}
	for _, crd := range spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		add("olm.gvk", metav1.GroupVersionKind{Group: group, Version: crd.Version, Kind: crd.Kind})
	}
	add(packageSchema, packageProperty{from.Package, spec.Version.String()})
	add("olm.csv.metadata", csvMetadata{
		Annotations:     csv.Annotations,
		Labels:          csv.Labels,
		CRDDescriptions: spec.CustomResourceDefinitions,
		Description:     spec.Description,
		DisplayName:     spec.DisplayName,
		InstallModes:    spec.InstallModes,
		Keywords:        spec.Keywords,
		Links:           spec.Links,
		MinKubeVersion:  spec.MinKubeVersion,
		Provider:        spec.Provider,
	})
	return b, errors.Join(errs...)
}
