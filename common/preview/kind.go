package preview

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kubejson "sigs.k8s.io/json"

	"github.com/microoperators/microoperators/common/apply"
)

// kind is what is known of how the API server treats one kind's objects.
type kind struct {
	isNamespaced bool
	// schema is set for a custom kind whose CRD could be read.
	schema *crdSchema
	// goType is an empty object, if the program has a type for the kind.
	goType runtime.Object
	// patchMeta is set for Kubernetes' own kinds, whose lists are merged by key.
	patchMeta strategicpatch.LookupPatchMeta
}

// kindOf returns a NoMatch error for a kind that neither the cluster, the files nor the program knows.
func (o *overlay) kindOf(ctx context.Context, gvk schema.GroupVersionKind) (*kind, error) {
	if known := o.kinds[gvk]; known != nil {
		return known, nil
	}
	k := &kind{isNamespaced: true}
	k.goType, _ = o.cluster.Scheme().New(gvk) // Any other kind has none.
	isBuiltIn := clientgoscheme.Scheme.Recognizes(gvk)
	if isBuiltIn && k.goType != nil {
		k.patchMeta, _ = strategicpatch.NewPatchMetaFromStruct(k.goType) // It is a struct.
	}

	crd, err := o.findGivenCRD(gvk)
	if err != nil {
		return nil, err
	}
	if crd == nil {
		mapping, err := o.cluster.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
		switch {
		case meta.IsNoMatchError(err) && k.goType != nil && !isBuiltIn:
			o.warn("the CRD of %s is not installed, so its defaults and rules are left out; give it with -f to check them",
				gvk.Kind)
		case err != nil:
			return nil, err
		default:
			k.isNamespaced = mapping.Scope.Name() == meta.RESTScopeNameNamespace
		}
		if mapping != nil && !isBuiltIn {
			crd, err = o.readCRD(ctx, mapping.Resource.GroupResource())
			if err != nil {
				return nil, err
			}
		}
	}
	if crd != nil {
		k.isNamespaced = crd.Spec.Scope == apiextensionsv1.NamespaceScoped
		k.schema, err = newCRDSchema(crd, gvk.Version)
		if err != nil {
			return nil, fmt.Errorf("the CRD %s: %w", crd.Name, err)
		}
	}
	o.kinds[gvk] = k
	return k, nil
}

func (o *overlay) findGivenCRD(gvk schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	for _, object := range o.cluster.given {
		if apply.KeyOf(object).GroupKind != apply.CRD || !strings.HasSuffix(object.GetName(), "."+gvk.Group) {
			continue
		}
		crd, err := toCRD(object)
		if err != nil {
			return nil, err
		}
		isOfKind := crd.Spec.Group == gvk.Group && crd.Spec.Names.Kind == gvk.Kind
		if isOfKind && apihelpers.HasServedCRDVersion(crd, gvk.Version) {
			return crd, nil
		}
	}
	return nil, nil
}

// readCRD returns nil for a kind that has no CRD, or whose CRD the user may not read.
func (o *overlay) readCRD(
	ctx context.Context, resource schema.GroupResource,
) (*apiextensionsv1.CustomResourceDefinition, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(apply.CRD.WithVersion("v1"))
	err := o.cluster.Client.Get(ctx, client.ObjectKey{Name: resource.String()}, object)
	if apierrors.IsForbidden(err) {
		o.warn("you may not get the CRD %s, so its defaults and rules are left out", resource)
		return nil, nil
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return toCRD(object)
}

func toCRD(object *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
		return nil, fmt.Errorf("the CRD %s: %w", object.GetName(), err)
	}
	return crd, nil
}

// normalize prepares a manifest for a merge. For a kind with no schema, it returns the fields that the kind's Go type
// lacks, or that have the wrong type.
func (k *kind) normalize(object *unstructured.Unstructured) []error {
	if err := removeServerFields(object); err != nil {
		return []error{err}
	}
	if k.schema != nil || k.goType == nil {
		return nil
	}

	encoded, err := object.MarshalJSON()
	if err != nil {
		return []error{err}
	}
	unknown, err := kubejson.UnmarshalStrict(encoded, k.goType.DeepCopyObject())
	if err != nil {
		return []error{err}
	}
	return unknown
}

// admit gives a custom resource its defaults, and returns the rules that it breaks. live is nil for a new object.
func (k *kind) admit(ctx context.Context, object, live *unstructured.Unstructured) []error {
	if k.schema == nil {
		return nil
	}
	problems := k.schema.prune(object)
	k.schema.setDefaults(object)
	for _, err := range k.schema.validate(ctx, object, live) {
		problems = append(problems, err)
	}
	return problems
}
