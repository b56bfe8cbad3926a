package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/ready"
)

// JobFailedAndGone describes a step with JobFailed and no live object.
const JobFailedAndGone = "it failed, and has since been deleted; to run it again, change its manifest"

// DeletesItself reports whether a manifest is that of a Job which the cluster removes once it has ended.
func DeletesItself(object *unstructured.Unstructured) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	return ttl != nil && apply.KeyOf(object).GroupKind == schema.GroupKind{Group: "batch", Kind: "Job"}
}

// hasFailedJob reports whether a step's Job deletes itself, is not being changed, and is known to have failed.
func (s Step) hasFailedJob(observed Observed) bool {
	if s.Action != Unchanged || !DeletesItself(s.Desired.Object) {
		return false
	}
	if s.Live != nil {
		state, _ := ready.Of(s.Live)
		return state == ready.Failed
	}
	entry := membership.JobEntry(s.Desired.Object)
	return observed.Record.FailedJobs.Has(entry) || observed.FailedJobs.Has(entry)
}
