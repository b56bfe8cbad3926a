package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

const (
	// recountDelay is how long Cluster API gets to correct its counts by itself. It doubles after each request.
	recountDelay = time.Second
	// maxRecounts limits the requests for one mismatch, so that they stop while Cluster API is down.
	maxRecounts = 5
)

// countsReconciler keeps a MachinePool's ready and available replicas current.
//
// Cluster API counts a pool's Machines but does not watch them, so a Machine that changes last is not counted until
// the next resync. Cluster API does watch the AzureMachinePool, so an annotation there makes it count again.
type countsReconciler struct {
	base
	mismatches memories[countMismatch]
}

type replicaCounts struct{ Ready, Available int32 }

// countMismatch is a difference between a MachinePool's status and its Machines.
type countMismatch struct {
	reported, actual replicaCounts
	requests         int
	nextRequest      time.Time
}

func setupCounts(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "machinepoolcounts",
		mapper.Watch(informers, mapper.Self[*clusterv1.MachinePool]()),
		mapper.Watch(informers, mapper.ByOwner[*clusterv1.Machine](watch.MachinePoolKind), mapper.Changed(countMachine)),
	).Complete(&countsReconciler{base: b})
}

func (r *countsReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	machinePool, err := reconcile.Find[clusterv1.MachinePool](ctx, r.Client, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if machinePool == nil || !r.isCounted(machinePool) {
		r.mismatches.forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	actual, err := r.countMachines(ctx, machinePool)
	if err != nil {
		return ctrl.Result{}, err
	}
	reported := replicaCounts{
		Ready:     ptr.Deref(machinePool.Status.ReadyReplicas, 0),
		Available: ptr.Deref(machinePool.Status.AvailableReplicas, 0),
	}
	if reported == actual {
		r.mismatches.forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	mismatch := r.mismatches.of(machinePool)
	if mismatch.reported != reported || mismatch.actual != actual {
		*mismatch = countMismatch{reported: reported, actual: actual, nextRequest: time.Now().Add(min(recountDelay, r.Intervals.Poll))}
	}
	if mismatch.requests == maxRecounts {
		return ctrl.Result{}, nil
	}
	if time.Now().After(mismatch.nextRequest) {
		err := r.requestRecount(ctx, machinePool)
		if err != nil {
			return reconcile.Result(ctx, err)
		}
		mismatch.requests++
		mismatch.nextRequest = time.Now().Add(recountDelay << mismatch.requests)
	}
	return r.result(ctx, mismatch.nextRequest)
}

// isCounted reports whether Cluster API counts the Machines of a scale set for this MachinePool.
func (r *countsReconciler) isCounted(machinePool *clusterv1.MachinePool) bool {
	return machinePool.Spec.Template.Spec.InfrastructureRef.GroupKind() == r.Kinds.Pool &&
		!capi.IsDeleting(machinePool) &&
		!meta.IsStatusConditionTrue(machinePool.Status.Conditions, clusterv1.PausedCondition)
}

func (r *countsReconciler) countMachines(ctx context.Context, machinePool *clusterv1.MachinePool) (replicaCounts, error) {
	var machines clusterv1.MachineList
	labels := client.MatchingLabels{
		clusterv1.ClusterNameLabel:     machinePool.Spec.ClusterName,
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(machinePool.Name),
	}
	err := r.Client.List(ctx, &machines, client.InNamespace(machinePool.Namespace), labels, client.UnsafeDisableDeepCopy)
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

// requestRecount annotates the AzureMachinePool, unless it is paused or belongs to another shard.
func (r *countsReconciler) requestRecount(ctx context.Context, machinePool *clusterv1.MachinePool) error {
	key := client.ObjectKey{Namespace: machinePool.Namespace, Name: machinePool.Spec.Template.Spec.InfrastructureRef.Name}
	pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, r.Client, key)
	if pool == nil || capi.IsDeleting(pool) || capi.IsPaused(pool, nil) {
		return err
	}
	return reconcile.Patch(ctx, r.Client, pool, func() {
		metav1.SetMetaDataAnnotation(&pool.ObjectMeta, infrav1.RecountAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	})
}
