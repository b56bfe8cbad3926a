package serviceimport

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/importplan"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/merge"
)

// The conditions that an import has beside the standard Ready.
const (
	// ConditionSynced is False while the import is kept as it was because Cloud Map cannot be read.
	ConditionSynced = "Synced"
	// conditionClustersLost is present while an exporting cluster's heartbeat has expired.
	conditionClustersLost = "ClustersLost"
)

func updateStatus(
	imported *mcs.ServiceImport, conditions *status.Conditions, plan importplan.Plan, cloud cloudObservation, err error,
) {
	imported.Status.EndpointSliceObjects = mcs.EndpointSliceObjectsPresent
	imported.Status.Clusters = nil
	for _, cluster := range plan.Clusters {
		imported.Status.Clusters = append(imported.Status.Clusters, mcs.ClusterStatus{Cluster: cluster})
	}

	exports := cloud.view.Exports
	lost := merge.LostExporters(exports, cloud.membership.Lost)
	switch {
	case err != nil:
		conditions.MarkNotReady(err)
	case merge.OnlyLost(exports, lost, plan.Import.Spec.Ports, imported.Spec.IPFamilies):
		conditions.MarkNotReady(reconcile.NeedsUser("OnlyLostClusters",
			"no live cluster has a ready endpoint, and there is %s", clusterset.DescribeLost(lost)))
	default:
		conditions.MarkReady(string(mcs.ServiceImportReasonReady), "the service is imported")
	}

	if len(lost) == 0 {
		conditions.Remove(conditionClustersLost)
	} else {
		conditions.Warn(conditionClustersLost, metav1.ConditionTrue, "HeartbeatExpired", clusterset.DescribeLost(lost))
	}
	setSynced(conditions, cloud.unreachableErr)
}

func setSynced(conditions *status.Conditions, unreachableErr error) {
	if unreachableErr == nil {
		conditions.Set(ConditionSynced, metav1.ConditionTrue, ConditionSynced, "following Cloud Map")
		return
	}
	message := "keeping the last known endpoints: " + unreachableErr.Error()
	conditions.Warn(ConditionSynced, metav1.ConditionFalse, "CloudMapUnreachable", message)
}
