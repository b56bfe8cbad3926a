package external

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Job is a batchv1.Job.
type Job batchv1.Job

func (r *Job) plain() *batchv1.Job { return (*batchv1.Job)(r) }

// Clone returns a deep copy.
func (r *Job) Clone() *Job { return (*Job)(r.plain().DeepCopy()) }

// GetMetadata returns a copy of the metadata.
func (r *Job) GetMetadata() *core.Metadata { return kind.GetMetadata(r) }

// SetMetadata copies metadata in. The namespace "" becomes "default".
func (r *Job) SetMetadata(meta *core.Metadata) { setNamespaced(r, meta) }

// Equal reports whether that is a Job with the same content and version.
func (r *Job) Equal(that any) bool { return equal(r.plain(), that) }
