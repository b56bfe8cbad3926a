package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// crdSchema defaults and validates the objects of one version of a CRD, with the API server's own packages.
type crdSchema struct {
	structural *structural.Structural
	openAPI    validation.SchemaValidator
	// rules is nil if the CRD has no CEL rules.
	rules *cel.Validator
}

func newCRDSchema(crd *apiextensionsv1.CustomResourceDefinition, version string) (*crdSchema, error) {
	versioned, err := apihelpers.GetSchemaForVersion(crd, version)
	if err != nil {
		return nil, err
	}
	if versioned == nil || versioned.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema")
	}
	var props apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		versioned.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, err
	}
	s := &crdSchema{}
	s.structural, err = structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	s.openAPI, _, err = validation.NewSchemaValidator(&props)
	return s, err
}

// prune removes the fields that the schema lacks, and returns an error for each, as kubectl's strict validation does.
func (s *crdSchema) prune(object *unstructured.Unstructured) (problems []error) {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		problems = append(problems, fmt.Errorf("metadata: %w", err))
	}
	tracked := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	for _, path := range append(unknown, pruning.PruneWithOptions(object.Object, s.structural, true, tracked)...) {
		problems = append(problems, fmt.Errorf("unknown field %q", path))
	}
	return problems
}

func (s *crdSchema) setDefaults(object *unstructured.Unstructured) {
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
}

// validate checks a new object, or an update of live. An invalid value may stay if the update leaves it unchanged.
func (s *crdSchema) validate(ctx context.Context, object, live *unstructured.Unstructured) field.ErrorList {
	var errs field.ErrorList
	var old any
	var options []cel.Option
	if live == nil {
		errs = validation.ValidateCustomResource(nil, object.Object, s.openAPI)
	} else {
		old = live.Object
		both := common.NewCorrelatedObject(object.Object, old, &model.Structural{Structural: s.structural})
		errs = validation.ValidateCustomResourceUpdate(nil, object.Object, old, s.openAPI, validation.WithRatcheting(both))
		options = append(options, cel.WithRatcheting(both))
	}
	if live == nil || len(listtype.ValidateListSetsAndMaps(nil, s.structural, live.Object)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object.Object)...)
	}
	if s.rules != nil && !slices.ContainsFunc(errs, blocksRules) {
		broken, _ := s.rules.Validate(ctx, nil, s.structural, object.Object, old, celconfig.RuntimeCELCostBudget, options...)
		errs = append(errs, broken...)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return errs
}

// blocksRules reports whether an error breaks what CEL rules may assume of a value: its presence, type or size.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeRequired, field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported,
		field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}, err.Type)
}
