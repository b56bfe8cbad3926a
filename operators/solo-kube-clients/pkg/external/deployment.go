package external

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Deployment is a appsv1.Deployment.
type Deployment appsv1.Deployment

func (r *Deployment) plain() *appsv1.Deployment { return (*appsv1.Deployment)(r) }

// Clone returns a deep copy.
func (r *Deployment) Clone() *Deployment { return (*Deployment)(r.plain().DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *Deployment) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in. The namespace "" becomes "default".
func (r *Deployment) SetMetadata(meta *core.Metadata) { setNamespaced(r, meta) }

// Equal reports whether that is a Deployment with the same content and version.
func (r *Deployment) Equal(that any) bool { return equal(r.plain(), that) }
