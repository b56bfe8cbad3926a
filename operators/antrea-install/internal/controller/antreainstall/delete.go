package antreainstall

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
)

// ReasonNoInstall is the reason of Degraded on OpenShift's ClusterOperator while there is no AntreaInstall.
const ReasonNoInstall = "NoAntreaInstallCR"

// ReconcileDelete implements controller.Reconciler. It also runs for an AntreaInstall that does not exist.
// It leaves Antrea as it is, and does not load the state, which the garbage collector may already have deleted.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *controller.Scope[*v1.AntreaInstall]) error {
	if scope.Key != r.options.Key {
		scope.UpdateStatus(r.markIgnored)
		return nil
	}
	scope.SkipStatus()
	degraded := metav1.Condition{
		Type:    status.Degraded,
		Status:  metav1.ConditionTrue,
		Reason:  ReasonNoInstall,
		Message: "create the AntreaInstall " + r.options.Key.String(),
	}
	return r.adaptors.Detected().Publish(ctx, platform.Report{Conditions: []metav1.Condition{degraded}})
}
