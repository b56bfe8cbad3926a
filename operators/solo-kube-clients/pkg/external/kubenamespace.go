package external

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// KubeNamespace is a corev1.Namespace.
type KubeNamespace corev1.Namespace

func (r *KubeNamespace) plain() *corev1.Namespace { return (*corev1.Namespace)(r) }

// Clone returns a deep copy.
func (r *KubeNamespace) Clone() *KubeNamespace { return (*KubeNamespace)(r.plain().DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *KubeNamespace) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in, less the namespace.
func (r *KubeNamespace) SetMetadata(meta *core.Metadata) { setClusterScoped(r, meta) }

// Equal reports whether that is a KubeNamespace with the same content and version.
func (r *KubeNamespace) Equal(that any) bool { return equal(r.plain(), that) }
