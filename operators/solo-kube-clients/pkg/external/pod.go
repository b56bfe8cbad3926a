package external

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Pod is a corev1.Pod.
type Pod corev1.Pod

func (r *Pod) plain() *corev1.Pod { return (*corev1.Pod)(r) }

// Clone returns a deep copy.
func (r *Pod) Clone() *Pod { return (*Pod)(r.plain().DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *Pod) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in. The namespace "" becomes "default".
func (r *Pod) SetMetadata(meta *core.Metadata) { setNamespaced(r, meta) }

// Equal reports whether that is a Pod with the same content and version.
func (r *Pod) Equal(that any) bool { return equal(r.plain(), that) }
