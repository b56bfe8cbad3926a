// Package machinepoolcounts keeps a MachinePool's ready and available replicas current.
//
// Cluster API counts a pool's Machines but does not watch them, so a Machine that changes last is not counted until
// the next resync. Cluster API does watch the AzureMachinePool, so an annotation there makes it count again.
package machinepoolcounts

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

const (
	// recountDelay is how long Cluster API gets to correct its counts by itself. It doubles after each request.
	recountDelay = time.Second
	// maxRecounts limits the requests for one mismatch, so that they stop while Cluster API is down.
	maxRecounts = 5
)

type machinePoolScope = controller.Scope[*clusterv1.MachinePool]

// Reconciler compares a MachinePool's counts with its Machines.
type Reconciler struct {
	deps shared.Deps
}

// state is the mismatch that the last reconcile saw, and the requests that have been made about it.
type state struct {
	mismatch observation
	requests backoff.Attempts
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	informers := mgr.GetCache()
	_, err := shared.NewLoop(deps, "machinepoolcounts", &Reconciler{deps: deps}).Register(mgr,
		mapper.Watch(informers, mapper.Self[*clusterv1.MachinePool]()),
		mapper.Watch(informers, mapper.ByOwner[*clusterv1.Machine](watch.MachinePoolKind), mapper.Changed(countMachine)),
	)
	return err
}

// Reconcile asks Cluster API to count again if a mismatch lasts.
func (r *Reconciler) Reconcile(ctx context.Context, scope *machinePoolScope) error {
	machinePool, last := scope.Object, controller.StateOf[state](scope)
	observed, err := r.observe(ctx, machinePool)
	if err != nil {
		return err
	}
	if observed.reported == observed.actual {
		*last = state{}
		return nil
	}
	if observed != last.mismatch {
		firstRequest := time.Now().Add(min(recountDelay, r.deps.Intervals.Poll))
		*last = state{mismatch: observed, requests: backoff.Attempts{RetryAt: firstRequest}}
	}
	if last.requests.Count == maxRecounts {
		return nil
	}

	if !last.requests.Blocked() {
		err = r.requestRecount(ctx, machinePool)
		if err != nil {
			return err
		}
		last.requests.Record(backoff.Policy{Initial: 2 * recountDelay, Max: time.Minute}, nil)
	}
	scope.RequeueAt(last.requests.RetryAt)
	return nil
}

// ReconcileDelete does nothing, because the counts of a deleted MachinePool no longer matter.
func (*Reconciler) ReconcileDelete(context.Context, *machinePoolScope) error { return nil }
