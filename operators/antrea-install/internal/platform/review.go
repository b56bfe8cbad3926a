package platform

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// The conditions that a Review sets.
const (
	// ConditionUpgradeable tells OpenShift whether the cluster may go to its next minor release.
	ConditionUpgradeable = "Upgradeable"
	// ConditionNodeInitMissing is present only while it is true.
	ConditionNodeInitMissing = "NodeInitMissing"
)

// The reasons of those conditions.
const (
	ReasonCNIVersionTooOld = "CNIVersionTooOld"
	ReasonNoDaemonSet      = "NoDaemonSet"
)

// Observed is the install that a platform reviews.
type Observed struct {
	// Desired is zero until a spec has been accepted.
	Desired   render.Objects
	Agents    *appsv1.DaemonSet
	AgentPods []corev1.Pod
}

// cniFile is "" until a spec has been accepted.
func (o Observed) cniFile() string {
	if o.Desired.Config == nil {
		return ""
	}
	files := release.Release{Config: o.Desired.Config}
	return files.File(release.CNIFile)
}

// Review is what a platform finds wrong with an install. Each field is a message, or "" if nothing is wrong.
type Review struct {
	blocksUpgrade, missingNodeInit string
	// isIncomplete is true if a read failed, so that the last findings must stay.
	isIncomplete bool
}

// Mark sets the review's conditions. last is the status before this reconcile, and rolledOut is true while no
// rollout is under way.
func (r Review) Mark(conditions *status.Conditions, last []metav1.Condition, rolledOut bool) {
	if r.isIncomplete {
		return
	}
	wasBlocked := meta.IsStatusConditionFalse(last, ConditionUpgradeable)
	// The fix counts only once it is on every node.
	if r.blocksUpgrade != "" || wasBlocked && !rolledOut {
		conditions.Warn(ConditionUpgradeable, metav1.ConditionFalse, ReasonCNIVersionTooOld,
			cmp.Or(r.blocksUpgrade, "not every node has the new CNI file yet; wait for the rollout to end"))
	} else {
		conditions.Set(ConditionUpgradeable, metav1.ConditionTrue, status.ReasonAsExpected, "")
	}

	if r.missingNodeInit != "" {
		conditions.Warn(ConditionNodeInitMissing, metav1.ConditionTrue, ReasonNoDaemonSet, r.missingNodeInit)
	} else {
		conditions.Remove(ConditionNodeInitMissing)
	}
}
