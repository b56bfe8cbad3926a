package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremachinepoolmachines/status,verbs=update

// AzureMachinePoolMachineController reports on one VM, from its pool's status and its Machine. It calls neither Azure nor the workload cluster.
type AzureMachinePoolMachineController struct{ base }

func setupMachines(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "azuremachinepoolmachine",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureMachinePoolMachine](), mapper.Edited[*infrav1.AzureMachinePoolMachine]()),
		mapper.Watch(informers, watch.AzureMachinePoolToAzureMachinePoolMachines(b.Client), watch.MachinePoolModelHasChanged()),
		mapper.Watch(informers, watch.MachineToInfrastructure(b.Kinds), watch.MachineHasChanged()),
	).Complete(ctrl.AsReconciler(b.Client, AzureMachinePoolMachineController{b}))
}

// Reconcile makes one pass.
func (r AzureMachinePoolMachineController) Reconcile(ctx context.Context, record *infrav1.AzureMachinePoolMachine) (ctrl.Result, error) {
	return r.result(ctx, time.Time{}, r.run(ctx, record))
}

func (r AzureMachinePoolMachineController) run(ctx context.Context, record *infrav1.AzureMachinePoolMachine) error {
	if capi.IsDeleting(record) {
		uninstalling, err := r.Related.AnyCRDDeleting(ctx, r.Kinds.Machine)
		if err != nil {
			return err
		}
		if uninstalling {
			return r.releaseRecord(ctx, record)
		}
	}
	// Every machine of a pool reads it at each of its changes, so it is not copied.
	var pool infrav1.AzureMachinePool
	err := r.Client.Get(ctx, r.poolKey(record), &pool, client.UnsafeDisableDeepCopy)
	switch {
	case capi.IsDeleting(record) && (capi.IsMoved(record) || apierrors.IsNotFound(err)):
		return r.releaseOrphan(ctx, record)
	case err != nil:
		return client.IgnoreNotFound(err)
	case meta.IsStatusConditionTrue(pool.Status.Conditions, status.Paused):
		return r.conclude(ctx, record, &record.Status.Observed, errPaused, "", nil)
	}
	if err := r.restoreLabels(ctx, record, &pool); err != nil {
		return err
	}
	i := slices.IndexFunc(pool.Status.Instances, func(vm infrav1.Instance) bool { return vm.InstanceID == model.LastSegment(record.Spec.ProviderID) })
	if i < 0 && !record.Status.Initialization.Provisioned {
		return nil
	}
	vm := infrav1.Instance{InstanceName: record.Status.InstanceName, ProvisioningState: "Gone"}
	if i >= 0 {
		vm = pool.Status.Instances[i]
	}
	machine, err := reconcile.Find[clusterv1.Machine](ctx, r.Client, client.ObjectKeyFromObject(record))
	if err != nil {
		return err
	}
	s := &record.Status
	return reconcile.WriteStatus(ctx, r.Client, record, func() {
		s.ObservedGeneration, s.Initialization.Provisioned, s.InstanceName, s.ProvisioningState = record.Generation, true, vm.InstanceName, vm.ProvisioningState
		s.LatestModelApplied, s.Ready = record.Annotations[infrav1.ModelAnnotation] == pool.Status.Model, capi.NodeReady(machine, 0)
		if machine != nil && machine.Status.NodeRef.IsDefined() {
			s.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: machine.Status.NodeRef.Name}
			s.Version = ptr.Deref(machine.Status.NodeInfo, corev1.NodeSystemInfo{}).KubeletVersion
		}
		// No events: a pool of a thousand would send a thousand.
		reportVM(status.For(record, &s.Conditions), vm)
	})
}

func (r AzureMachinePoolMachineController) poolKey(record *infrav1.AzureMachinePoolMachine) client.ObjectKey {
	return client.ObjectKey{Namespace: record.Namespace, Name: watch.PoolNameOf(record, r.Kinds)}
}

// restoreLabels puts back the labels by which the pool and Cluster API find the record, even while Azure cannot be read.
func (r AzureMachinePoolMachineController) restoreLabels(
	ctx context.Context, record *infrav1.AzureMachinePoolMachine, pool *infrav1.AzureMachinePool,
) error {
	if capi.OwnerRef(record, r.Kinds.Pool).UID != pool.UID || capi.ClusterName(pool) == "" || capi.OwnerRef(pool, watch.MachinePoolKind).Name == "" {
		return nil
	}
	err := reconcile.Patch(ctx, r.Client, record, func() { record.Labels = labels.Merge(record.Labels, recordLabels(pool)) })
	return client.IgnoreNotFound(err)
}

// releaseRecord lets a record go with its CRD, and keeps the VM and the Node.
func (b base) releaseRecord(ctx context.Context, record *infrav1.AzureMachinePoolMachine) error {
	machine, err := reconcile.Find[clusterv1.Machine](ctx, b.APIReader, client.ObjectKeyFromObject(record))
	if err != nil {
		return err
	}
	// Cluster API deletes the Node of a deleted Machine as soon as the record has gone.
	if machine != nil && capi.IsDeleting(machine) && machine.Spec.InfrastructureRef.GroupKind() == b.Kinds.Machine {
		if err := b.orphanMachine(ctx, machine); err != nil {
			return err
		}
	}
	return reconcile.RemoveFinalizer(ctx, b.Client, record, infrav1.MachineFinalizer)
}

// reportVM speaks of the VM alone, because Cluster API makes it the Machine's InfrastructureReady.
func reportVM(conditions *status.Conditions, vm infrav1.Instance) {
	switch state := model.State(vm.ProvisioningState); {
	case vm.Off:
		conditions.MarkNotReady(reconcile.Wait(0, "Off", "the VM has been stopped, deallocated or evicted"))
	case state == model.Succeeded || state == "Updating":
		conditions.MarkReady("Running", "")
	default:
		conditions.MarkNotReady(reconcile.Wait(0, cmp.Or(string(state), "Unknown"), "the VM's state is %s", state))
	}
}

// releaseOrphan lets a record go that no pool will. The pool may only be another shard's, so the cache cannot tell.
func (r AzureMachinePoolMachineController) releaseOrphan(ctx context.Context, record *infrav1.AzureMachinePoolMachine) error {
	pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, r.APIReader, r.poolKey(record))
	if err != nil || pool != nil && !capi.IsMoved(record) {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, r.Client, record, infrav1.MachineFinalizer)
}
