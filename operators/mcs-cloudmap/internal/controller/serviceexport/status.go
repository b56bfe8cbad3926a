package serviceexport

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/merge"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/publish"
)

const (
	conditionValid    = string(mcs.ServiceExportConditionValid)
	conditionConflict = string(mcs.ServiceExportConditionConflict)

	// maxBehind is how long an endpoint change may be under way before the export stops being Ready.
	maxBehind = 30 * time.Second
)

// updateStatus leaves the Conflict condition as it is while view is nil.
func updateStatus(conditions *status.Conditions, observed observation, progress publish.Progress, view *mirror.View) {
	if err := observed.invalidErr; err != nil {
		conditions.Warn(conditionValid, metav1.ConditionFalse, reconcile.Classify(err).Reason, err.Error())
		conditions.MarkNotReady(err)
		conditions.Remove(conditionConflict)
		return
	}
	conditions.Set(conditionValid, metav1.ConditionTrue,
		string(mcs.ServiceExportReasonValid), "the Service can be exported")

	switch {
	case progress.Err == nil:
		conditions.MarkReady(string(mcs.ServiceExportReasonExported), "Cloud Map holds the Service and its endpoints")
	case reconcile.Classify(progress.Err).Class != reconcile.ClassWait, progress.Behind > maxBehind:
		conditions.MarkNotReady(progress.Err)
	case !conditions.IsReady():
		// The cause of the wait changes between reconciles, and each new message would be a status write.
		conditions.MarkNotReady(reconcile.Wait(0, string(mcs.ServiceExportReasonPending), "writing to Cloud Map"))
	}
	if view != nil {
		setConflict(conditions, *observed.export, view.Exports, observed.membership.Lost)
	}
}

// setConflict takes our own export from the cluster, where it is newer than in Cloud Map.
func setConflict(conditions *status.Conditions, own model.Export, published []model.Export, lost []string) {
	others := slices.DeleteFunc(slices.Clone(published), func(e model.Export) bool { return e.Cluster == own.Cluster })
	lost = merge.LostExporters(others, lost)
	var reasons, messages []string
	for _, conflict := range merge.Exports(append(others, own), lost...).Conflicts {
		reasons = append(reasons, string(conflict.Reason))
		messages = append(messages, conflict.Message)
	}
	if len(reasons) > 0 {
		conditions.Warn(conditionConflict, metav1.ConditionTrue, strings.Join(reasons, ","), strings.Join(messages, "; "))
		return
	}
	message := "all exports of this service agree"
	if len(lost) > 0 {
		message = "all live exports of this service agree; no heartbeat from " + strings.Join(lost, ", ") +
			", whose export counts again when it returns"
	}
	conditions.Set(conditionConflict, metav1.ConditionFalse, string(mcs.ServiceExportReasonNoConflicts), message)
}

// withLostInstances adds to a full service's error the room that lost clusters hold, which only the user can free.
func withLostInstances(err error, view *mirror.View, lost []string) error {
	if view == nil {
		return err
	}
	lost = merge.LostExporters(view.Exports, lost)
	if len(lost) == 0 {
		return err
	}
	count := 0
	for _, cluster := range lost {
		count += view.Counts[cluster]
	}
	return fmt.Errorf("%w; lost clusters hold %d instances, with %s", err, count, clusterset.DescribeLost(lost))
}
