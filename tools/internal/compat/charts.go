package compat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

type crd = apiextensionsv1.CustomResourceDefinition

// chartFiles decodes the files of the module's chart that match a pattern, by their names.
func chartFiles[T any](t tree, pattern string) (map[string]T, error) {
	chart := os.DirFS(filepath.Join(t.root, "charts", t.name()))
	decoded := map[string]T{}
	names, _ := fs.Glob(chart, pattern)
	for _, name := range names {
		var value T
		content, err := fs.ReadFile(chart, name)
		if err := errors.Join(err, yaml.Unmarshal(content, &value)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		decoded[name] = value
	}
	return decoded, nil
}

func compareValues(_ context.Context, old, current tree) (breaks []string, err error) {
	before, after, err := readBoth(old, current, func(t tree) (map[string]schema, error) {
		return chartFiles[schema](t, "values.schema.json")
	})
	for name, was := range before {
		breaks = append(breaks, narrowings("chart: values", was, after[name])...)
	}
	return breaks, err
}

func compareCRDs(_ context.Context, old, current tree) (breaks []string, err error) {
	before, after, err := readBoth(old, current, func(t tree) (map[string]crd, error) {
		return chartFiles[crd](t, "generated/crds/*.yaml")
	})
	for name, was := range before {
		breaks = append(breaks, crdBreaks(was, after[name])...)
	}
	return breaks, err
}

func crdBreaks(was, is crd) (breaks []string) {
	subject := "CRD: " + was.Name
	if is.Name == "" {
		return []string{subject + " is gone"}
	}
	if was.Spec.Scope != is.Spec.Scope || was.Spec.Names.Kind != is.Spec.Names.Kind ||
		!sets.New(is.Spec.Names.ShortNames...).HasAll(was.Spec.Names.ShortNames...) {
		breaks = append(breaks, subject+" has another scope, kind or short name")
	}
	for _, version := range was.Spec.Versions {
		hasName := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name }
		i := slices.IndexFunc(is.Spec.Versions, hasName)
		if i < 0 || version.Served && !is.Spec.Versions[i].Served {
			breaks = append(breaks, subject+" no longer serves "+version.Name)
			continue
		}
		kept := is.Spec.Versions[i]
		if version.Subresources != nil &&
			(kept.Subresources == nil || !equality.Semantic.DeepDerivative(version.Subresources, kept.Subresources)) {
			breaks = append(breaks, subject+" "+version.Name+" has other subresources")
		}
		found := narrowings(subject+" "+version.Name, *version.Schema.OpenAPIV3Schema, *kept.Schema.OpenAPIV3Schema)
		breaks = append(breaks, found...)
	}
	return breaks
}
