package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// progress returns nil once the pool has its replicas, each ready and, unless they are not the pool's to replace, up to date.
func (p *poolPass) progress() error {
	outside := capi.ReplicasManagedExternally(p.MachinePool)
	vms, outdated := p.those(member.exists), p.those(p.outdated)
	unready := p.those(func(m member) bool { return m.exists() && !m.leaving() && !p.ready(m) })
	switch leaving := p.those(func(m member) bool { return m.leaving() || !m.exists() }); {
	case len(leaving) > 0:
		return reconcile.Wait(0, "Draining", "waiting for Cluster API to drain %s", capi.JoinNames(namesOf(leaving)))
	case len(unready) > 0:
		return reconcile.Wait(0, "WaitingForNodes", "%d of %d Nodes are ready; waiting for %s", len(vms)-len(unready), len(vms), capi.JoinNames(namesOf(unready)))
	case len(vms) != p.replicas():
		return reconcile.Wait(0, "Scaling", "there are %d VMs, and %d are wanted", len(vms), p.replicas())
	case len(outdated) > 0 && !outside:
		return reconcile.Wait(0, "RollingOut", "%d of %d VMs are outdated", len(outdated), len(vms))
	case len(p.troubled) > 0 && !outside:
		return reconcile.Wait(0, "Replacing", "%s will be replaced, unless the failure or the annotation %s goes",
			capi.JoinNames(slices.Sorted(maps.Keys(p.troubled))), clusterv1.DeleteMachineAnnotation)
	default:
		return nil
	}
}

func (p *poolPass) report(ctx context.Context, verdict error) error {
	s := &p.Pool.Status
	return p.conclude(ctx, p.Pool, &s.Observed, verdict, fmt.Sprintf("%d VMs have ready Nodes", len(p.members)), func(conditions *status.Conditions) {
		s.InfrastructureMachineKind = p.Kinds.Machine.Kind
		p.reportAzureJSON(conditions)
		if reconcile.Classify(verdict).Reason == capi.ReasonNotReferenced {
			// Cluster API must not copy these provider IDs if the MachinePool comes to name this pool again.
			s.Ready = false
		}
		// They describe the next VM, which is not the spec's while Azure refuses that.
		if p.wanted != nil && p.listed && (p.set == nil || p.modelCurrent()) {
			// It has been made once already.
			image, _ := p.Image()
			s.Image, s.Version = &image, p.Version()
			s.Capacity, s.NodeInfo = scaleset.Offer(p.wanted.Shape, p.size)
		}
		if !p.listed {
			return
		}
		s.Access, s.Instances = cmp.Or(p.access, s.Access), nil
		for _, m := range p.those(member.exists) {
			s.Instances = append(s.Instances, infrav1.Instance{
				InstanceID: model.LastSegment(m.vm.ProviderID), InstanceName: m.vm.ComputerName, ProvisioningState: string(m.vm.State), Off: m.vm.Off,
			})
		}
		s.Replicas, s.OutdatedReplicas, s.ProvisioningState = int32(len(s.Instances)), 0, ""
		if p.set == nil {
			conditions.Set(infrav1.ScaleSetRunning, metav1.ConditionFalse, "Absent", "there is no scale set")
			conditions.Remove(infrav1.ScaleSetDesiredReplicas, infrav1.ScaleSetModelUpdated)
			return
		}
		s.ProvisioningState, s.Model, s.OutdatedReplicas = string(p.set.State), p.latestModel(), int32(len(p.those(p.outdated)))
		ids := p.Pool.Spec.ProviderIDList
		if p.set.State != model.Creating && len(ids) == len(s.Instances) && !capi.ListsOtherNodes(p.MachinePool, ids) {
			s.Ready, s.Initialization.Provisioned = true, true
		}
		p.reportScaleSet(conditions)
	})
}

func (p *poolPass) reportScaleSet(conditions *status.Conditions) {
	if state := p.set.State; state == model.Creating || state == model.Deleting || state.Broken() {
		conditions.Set(infrav1.ScaleSetRunning, metav1.ConditionFalse, string(state), "the scale set's provisioningState is "+string(state))
	} else {
		conditions.Set(infrav1.ScaleSetRunning, metav1.ConditionTrue, "Running", "")
	}
	if capi.IsDeleting(p.Pool) {
		conditions.Remove(infrav1.ScaleSetDesiredReplicas, infrav1.ScaleSetModelUpdated)
		return
	}
	vms, ready := len(p.those(member.exists)), len(p.those(func(m member) bool { return p.ready(m) && !m.leaving() }))
	counts := fmt.Sprintf("%d VMs, %d ready, %d wanted", vms, ready, p.replicas())
	if vms == p.replicas() && ready == vms {
		conditions.Set(infrav1.ScaleSetDesiredReplicas, metav1.ConditionTrue, "Reached", counts)
	} else {
		conditions.Set(infrav1.ScaleSetDesiredReplicas, metav1.ConditionFalse, "NotReached", counts)
	}
	switch outdated := capi.JoinNames(namesOf(p.those(p.outdated))); {
	case p.wanted == nil:
		conditions.Set(infrav1.ScaleSetModelUpdated, metav1.ConditionUnknown, "SpecUnusable", "see the Ready condition")
	case outdated == "":
		conditions.Set(infrav1.ScaleSetModelUpdated, metav1.ConditionTrue, "UpToDate", "")
	case capi.ReplicasManagedExternally(p.MachinePool):
		conditions.Warn(infrav1.ScaleSetModelUpdated, metav1.ConditionFalse, "ReplicasManagedOutside",
			"the replicas are an autoscaler's, so no VM is replaced; delete these Machines to have them drained and removed: "+outdated)
	default:
		conditions.Set(infrav1.ScaleSetModelUpdated, metav1.ConditionFalse, "RollingOut", "outdated: "+outdated)
	}
}
