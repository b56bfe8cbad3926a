package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// retainGrace is how long a deleted Machine of a live, retained pool waits before it is drained.
const retainGrace = 5 * time.Second

// hookReconciler keeps a pre-drain hook on each Machine of a scale set.
//
// A Machine is deleted to replace its VM, but also along with its MachinePool or namespace, often before the pool is.
// Cluster API would cordon, drain and delete the Node either way. The hook makes it wait until the operator has
// looked. If the pool ends and is retained, the Machine is removed and its Node stays. Otherwise the hook is removed.
type hookReconciler struct{ base }

func setupHooks(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "machinehook",
		mapper.Watch(informers, mapper.Self[*clusterv1.Machine](), mapper.Edited[*clusterv1.Machine]()),
		// A Machine has the name of its AzureMachinePoolMachine.
		mapper.Watch(informers, mapper.Self[*infrav1.AzureMachinePoolMachine](), mapper.Edited[*infrav1.AzureMachinePoolMachine]()),
	).Complete(ctrl.AsReconciler(b.Client, hookReconciler{b}))
}

// hookAnnotation names the API group, so that an operator for each group can run in one cluster.
func (b base) hookAnnotation() string {
	return clusterv1.PreDrainDeleteHookAnnotationPrefix + "/" + b.Group
}

func (r hookReconciler) Reconcile(ctx context.Context, machine *clusterv1.Machine) (ctrl.Result, error) {
	var err error
	switch hooked := metav1.HasAnnotation(machine.ObjectMeta, r.hookAnnotation()); {
	case capi.IsMoved(machine):
	case machine.Spec.InfrastructureRef.GroupKind() != r.Kinds.Machine:
		// The Machine is another provider's, or has been handed over to one.
		err = r.removeHook(ctx, machine)
	case !capi.IsDeleting(machine) && !hooked:
		err = r.addHook(ctx, machine)
	case capi.IsDeleting(machine) && hooked:
		err = r.reconcileDelete(ctx, machine)
	}
	return r.result(ctx, time.Time{}, err)
}

func (r hookReconciler) addHook(ctx context.Context, machine *clusterv1.Machine) error {
	record, pool, err := r.infrastructureOf(ctx, r.Client, machine)
	if err != nil || record == nil || pool == nil {
		// The cache has no pool of another shard.
		return err
	}
	cluster, err := r.Related.Cluster(ctx, pool)
	if err != nil {
		return err
	}
	if capi.IsPaused(pool, cluster) {
		return reconcile.Wait(0, status.Paused, "the pool is paused")
	}
	err = reconcile.Patch(ctx, r.Client, machine, func() {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, r.hookAnnotation(), "capz-machinepool")
	})
	return client.IgnoreNotFound(err)
}

func (r hookReconciler) reconcileDelete(ctx context.Context, machine *clusterv1.Machine) error {
	record, pool, err := r.infrastructureOf(ctx, r.APIReader, machine)
	if err != nil {
		return err
	}
	if pool == nil {
		// A pool that deletes its VMs removes the hooks before it goes, so this VM still runs.
		return r.orphanMachine(ctx, machine)
	}
	owners, err := r.Related.Uncached().Owners(ctx, pool)
	if err != nil {
		return err
	}
	if owners.RetainsScaleSet(pool, r.Kinds) {
		if owners.PoolDeleting(pool) {
			return r.orphanMachine(ctx, machine)
		}
		if err := awaitRetainGrace(machine); err != nil {
			return err
		}
	}
	if record == nil {
		// Cluster API would delete the Node at once. The pool drains it, deletes the VM, and then removes the hook.
		return reconcile.Wait(0, "Draining", "waiting for the pool to delete the VM")
	}
	return r.removeHook(ctx, machine)
}

// awaitRetainGrace fails for a Machine that was deleted just now. One kubectl command may delete its MachinePool next.
func awaitRetainGrace(machine *clusterv1.Machine) error {
	if machine == nil || !capi.IsDeleting(machine) {
		return nil
	}
	remaining := time.Until(machine.DeletionTimestamp.Add(retainGrace))
	if remaining <= 0 {
		return nil
	}
	return reconcile.Wait(remaining, "Draining", "waiting to see whether the pool is deleted with the Machine %s", machine.Name)
}

// infrastructureOf returns a Machine's AzureMachinePoolMachine and AzureMachinePool. Either may be nil.
func (r hookReconciler) infrastructureOf(
	ctx context.Context, reader client.Reader, machine *clusterv1.Machine,
) (*infrav1.AzureMachinePoolMachine, *infrav1.AzureMachinePool, error) {
	key := func(name string) client.ObjectKey { return client.ObjectKey{Namespace: machine.Namespace, Name: name} }
	record, err := reconcile.Find[infrav1.AzureMachinePoolMachine](ctx, reader, key(machine.Spec.InfrastructureRef.Name))
	if capi.IgnoreMissing(err) != nil {
		return nil, nil, err
	}
	if record != nil {
		pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, reader, key(watch.PoolNameOf(record, r.Kinds)))
		return record, pool, capi.IgnoreMissing(err)
	}
	var pools infrav1.AzureMachinePoolList
	err = reader.List(ctx, &pools, client.InNamespace(machine.Namespace))
	for i := range pools.Items {
		if mayHaveRecord(&pools.Items[i], machine.Spec.InfrastructureRef.Name) {
			return nil, &pools.Items[i], nil
		}
	}
	return nil, nil, capi.IgnoreMissing(err)
}

// removeHook lets Cluster API go on with the Machine's deletion.
func (b base) removeHook(ctx context.Context, machine *clusterv1.Machine) error {
	if !metav1.HasAnnotation(machine.ObjectMeta, b.hookAnnotation()) {
		return nil
	}
	// Cluster API writes the status all the while, so the patch names the UID and not the resource version.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, machine.UID, b.hookAnnotation())
	return client.IgnoreNotFound(b.Client.Patch(ctx, machine, client.RawPatch(types.MergePatchType, patch)))
}

// pauseMachine keeps Cluster API away from the Machine and its Node.
func (b base) pauseMachine(ctx context.Context, machine *clusterv1.Machine) error {
	err := reconcile.Patch(ctx, b.Client, machine, func() {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.PausedAnnotation, "")
	})
	return client.IgnoreNotFound(err)
}

// orphanMachine removes a Machine without Cluster API's draining and deleting its Node.
func (b base) orphanMachine(ctx context.Context, machine *clusterv1.Machine) error {
	err := b.pauseMachine(ctx, machine)
	if err != nil {
		return err
	}
	err = capi.Delete(ctx, b.Client, machine)
	if err != nil {
		return err
	}
	// Cluster API puts its finalizer back on a Machine that is not being deleted, paused or not.
	err = b.APIReader.Get(ctx, client.ObjectKeyFromObject(machine), machine)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return reconcile.RemoveFinalizer(ctx, b.Client, machine, clusterv1.MachineFinalizer)
}

// heldByOneHook reports whether Cluster API waits for a single pre-drain hook, and that hook is the operator's.
func heldByOneHook(machine *clusterv1.Machine) bool {
	progress := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
	if progress == nil || progress.Reason != clusterv1.MachineDeletingWaitingForPreDrainHookReason {
		return false
	}
	own := clusterv1.PreDrainDeleteHookAnnotationPrefix + "/" + machine.Spec.InfrastructureRef.APIGroup
	for key := range machine.Annotations {
		if key != own && strings.HasPrefix(key, clusterv1.PreDrainDeleteHookAnnotationPrefix) {
			return false
		}
	}
	return metav1.HasAnnotation(machine.ObjectMeta, own)
}
