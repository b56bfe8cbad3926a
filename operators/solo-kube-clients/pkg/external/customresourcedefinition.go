package external

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// CustomResourceDefinition is a apiextensionsv1.CustomResourceDefinition.
type CustomResourceDefinition apiextensionsv1.CustomResourceDefinition

func (r *CustomResourceDefinition) plain() *apiextensionsv1.CustomResourceDefinition {
	return (*apiextensionsv1.CustomResourceDefinition)(r)
}

// Clone returns a deep copy.
func (r *CustomResourceDefinition) Clone() *CustomResourceDefinition {
	return (*CustomResourceDefinition)(r.plain().DeepCopy())
}

// GetMetadata returns a copy of the metadata.
func (r *CustomResourceDefinition) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in, less the namespace.
func (r *CustomResourceDefinition) SetMetadata(meta *core.Metadata) { setClusterScoped(r, meta) }

// Equal reports whether that is a CustomResourceDefinition with the same content and version.
func (r *CustomResourceDefinition) Equal(that any) bool { return equal(r.plain(), that) }
