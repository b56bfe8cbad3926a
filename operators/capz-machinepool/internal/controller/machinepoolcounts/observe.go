package machinepoolcounts

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type replicaCounts struct{ Ready, Available int32 }

// observation holds the counts in a MachinePool's status, and those of its Machines.
type observation struct{ reported, actual replicaCounts }

// observe returns zero counts for a MachinePool that is paused, or is not that of a scale set.
func (r *Reconciler) observe(ctx context.Context, machinePool *clusterv1.MachinePool) (observation, error) {
	paused := meta.IsStatusConditionTrue(machinePool.Status.Conditions, clusterv1.PausedCondition)
	if paused || machinePool.Spec.Template.Spec.InfrastructureRef.GroupKind() != r.deps.Kinds.Pool {
		return observation{}, nil
	}
	reported := replicaCounts{
		Ready:     ptr.Deref(machinePool.Status.ReadyReplicas, 0),
		Available: ptr.Deref(machinePool.Status.AvailableReplicas, 0),
	}
	actual, err := r.countMachines(ctx, machinePool)
	return observation{reported: reported, actual: actual}, err
}

func (r *Reconciler) countMachines(ctx context.Context, machinePool *clusterv1.MachinePool) (replicaCounts, error) {
	var machines clusterv1.MachineList
	selector := client.MatchingLabels{
		clusterv1.ClusterNameLabel:     machinePool.Spec.ClusterName,
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(machinePool.Name),
	}
	namespace := client.InNamespace(machinePool.Namespace)
	err := r.deps.Client.List(ctx, &machines, namespace, selector, client.UnsafeDisableDeepCopy)
	if err != nil {
		return replicaCounts{}, fmt.Errorf("listing the Machines of the MachinePool %s: %w", machinePool.Name, err)
	}
	var total replicaCounts
	for i := range machines.Items {
		counts := countMachine(&machines.Items[i])
		total.Ready += counts.Ready
		total.Available += counts.Available
	}
	return total, nil
}

func countMachine(machine *clusterv1.Machine) (counts replicaCounts) {
	if meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineReadyCondition) {
		counts.Ready = 1
	}
	if meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineAvailableCondition) {
		counts.Available = 1
	}
	return counts
}
