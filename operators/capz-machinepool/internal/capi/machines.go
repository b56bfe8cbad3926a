package capi

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// NodeReady reports whether the Machine, which may be nil, has had a ready Node for at least the given time.
func NodeReady(machine *clusterv1.Machine, forAtLeast time.Duration) bool {
	if machine == nil {
		return false
	}
	ready := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	if ready == nil || ready.Status != metav1.ConditionTrue {
		return false
	}
	return forAtLeast == 0 || time.Since(ready.LastTransitionTime.Time) >= forAtLeast
}

// KnownUnready reports whether the Machine's Node is not ready. It is false while Cluster API cannot reach the
// workload cluster, because every Node would then seem unready.
func KnownUnready(machine *clusterv1.Machine, cluster *clusterv1.Cluster) bool {
	if machine == nil || !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition) {
		return false
	}
	ready := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	return ready != nil && ready.Status != metav1.ConditionTrue &&
		ready.Reason != clusterv1.MachineNodeConnectionDownReason && ready.Reason != clusterv1.MachineNodeInternalErrorReason
}

// AwaitsVMDeletion reports whether Cluster API has done all that it will before a Machine's VM is deleted.
// That may or may not have included a drain.
func AwaitsVMDeletion(machine *clusterv1.Machine) bool {
	progress := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
	return IsDeleting(machine) && progress != nil && progress.Reason == clusterv1.MachineDeletingWaitingForInfrastructureDeletionReason
}
