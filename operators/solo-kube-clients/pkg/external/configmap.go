package external

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// ConfigMap is a corev1.ConfigMap.
type ConfigMap corev1.ConfigMap

func (r *ConfigMap) plain() *corev1.ConfigMap { return (*corev1.ConfigMap)(r) }

// Clone returns a deep copy.
func (r *ConfigMap) Clone() *ConfigMap { return (*ConfigMap)(r.plain().DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *ConfigMap) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in. The namespace "" becomes "default".
func (r *ConfigMap) SetMetadata(meta *core.Metadata) { setNamespaced(r, meta) }

// Equal reports whether that is a ConfigMap with the same content and version.
func (r *ConfigMap) Equal(that any) bool { return equal(r.plain(), that) }
