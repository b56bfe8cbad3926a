package inprocess

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// builtInScheme is a private copy, because programs add their own types to client-go's.
var builtInScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		panic(err)
	}
	return scheme
})

// kind is one served version of a kind.
type kind struct {
	schema.GroupVersionKind
	resource   string
	shortNames []string
	namespaced bool
	hasStatus  bool
	// builtIn is true if client-go has the kind's Go type.
	builtIn bool
	// schema is nil unless the kind comes from a CRD.
	schema *apiextensionsv1.JSONSchemaProps
}

func (k kind) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.resource}
}

func schemalessKind(gvk schema.GroupVersionKind, namespaced bool) kind {
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return kind{GroupVersionKind: gvk, resource: plural.Resource, namespaced: namespaced, hasStatus: true}
}

// builtInKinds returns the stable versions of Kubernetes' own kinds.
var builtInKinds = sync.OnceValue(func() []kind {
	stable := regexp.MustCompile(`^v\d+$`)
	clusterScoped := regexp.MustCompile(`^(Namespace|Node|PersistentVolume|ComponentStatus|IPAddress|ServiceCIDR|` +
		`CSINode|CSIDriver|VolumeAttachment|CertificateSigningRequest|ResourceSlice|FlowSchema|Cluster.*|.*Class|` +
		`.*Configuration|.*AdmissionPolicy.*)$`)
	kinds := []kind{
		schemalessKind(crdKind, false),
		schemalessKind(schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}, false),
	}
	for gvk, goType := range builtInScheme().AllKnownTypes() {
		_, isObject := reflect.New(goType).Interface().(metav1.Object)
		hasList := builtInScheme().Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if !isObject || !hasList || !stable.MatchString(gvk.Version) {
			continue
		}
		k := schemalessKind(gvk, !clusterScoped.MatchString(gvk.Kind))
		k.builtIn = true
		_, k.hasStatus = goType.FieldByName("Status")
		kinds = append(kinds, k)
	}
	slices.SortFunc(kinds, func(a, b kind) int { return strings.Compare(a.String(), b.String()) })
	return kinds
})

func kindsOf(crd *apiextensionsv1.CustomResourceDefinition) []kind {
	var kinds []kind
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		k := kind{
			GroupVersionKind: schema.GroupVersionKind{
				Group:   crd.Spec.Group,
				Version: version.Name,
				Kind:    crd.Spec.Names.Kind,
			},
			resource:   crd.Spec.Names.Plural,
			shortNames: crd.Spec.Names.ShortNames,
			namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			hasStatus:  version.Subresources != nil && version.Subresources.Status != nil,
		}
		if version.Schema != nil {
			k.schema = version.Schema.OpenAPIV3Schema
		}
		kinds = append(kinds, k)
	}
	return kinds
}
