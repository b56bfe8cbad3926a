package azuremachinepoolmachine

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

func updateStatus(infraMachine *infrav1.AzureMachinePoolMachine, observed observation, conditions *status.Conditions) {
	s, instance, machine := &infraMachine.Status, observed.instance, observed.machine
	s.Initialization.Provisioned = true
	s.InstanceName = instance.InstanceName
	s.ProvisioningState = instance.ProvisioningState
	s.LatestModelApplied = infraMachine.Annotations[infrav1.ModelAnnotation] == observed.pool.Status.Model
	_, s.Ready = capi.NodeReadySince(machine)
	if machine != nil && machine.Status.NodeRef.IsDefined() {
		s.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: machine.Status.NodeRef.Name}
		s.Version = ptr.Deref(machine.Status.NodeInfo, corev1.NodeSystemInfo{}).KubeletVersion
	}

	// The Ready condition is about the VM alone, because Cluster API makes it the Machine's InfrastructureReady.
	switch state := model.State(instance.ProvisioningState); {
	case instance.Off:
		conditions.MarkNotReady(reconcile.Wait(0, "Off", "the VM has been stopped, deallocated or evicted"))
	case state == model.Succeeded || state == "Updating":
		conditions.MarkReady("Running", "")
	default:
		conditions.MarkNotReady(reconcile.Wait(0, cmp.Or(string(state), "Unknown"), "the VM's state is %s", state))
	}
}
