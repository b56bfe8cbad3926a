package external

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Service embeds a corev1.Service, as solo-kit's does.
type Service struct{ corev1.Service }

// NewService wraps a Service.
func NewService(service corev1.Service) *Service { return &Service{service} }

// GetKubeService returns the Service within.
func (r *Service) GetKubeService() corev1.Service { return r.Service }

func (r *Service) plain() *corev1.Service { return &r.Service }

// Clone returns a deep copy.
func (r *Service) Clone() *Service { return NewService(*r.DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *Service) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in. The namespace "" becomes "default".
func (r *Service) SetMetadata(meta *core.Metadata) { setNamespaced(r, meta) }

// Equal reports whether that is a Service with the same content and version.
func (r *Service) Equal(that any) bool { return equal(r.plain(), that) }
