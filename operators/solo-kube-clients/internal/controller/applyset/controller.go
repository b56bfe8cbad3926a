// Package applyset is the controller that keeps one set in sync with its input.
//
// The set has no custom resource. The controller's one object is the ConfigMap NAME-status, which holds the status
// and the pause annotation, and which the first status write creates. The controller has no finalizer: deleting that
// ConfigMap, or uninstalling the operator, leaves the members in place.
//
// A reconcile reads the input (observe.go), has package syncer plan and apply it (apply.go), and reports the result
// (status.go). Changes to the input and to the members queue the next reconcile (watches.go). A change to the input
// is handled at once. All other reconciles wait for a cooldown (throttle.go), so that busy members, or another
// controller that undoes each repair, cannot keep the operator syncing.
package applyset

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/syncer"
)

const (
	initialBackoff = 200 * time.Millisecond
	maxBackoff     = 40 * time.Second
	syncTimeout    = 10 * time.Minute
	// deletionTimeout is short because the end of a member's deletion queues another reconcile.
	deletionTimeout = 2 * time.Second
)

// Dependencies is what the controller needs.
type Dependencies struct {
	Cluster *cluster.Cluster
	Set     membership.Set
	Source  Source
	Policy  plan.Policy
	// Period is how often to sync when nothing has been seen to change.
	Period time.Duration
}

// Reconciler syncs one set.
type Reconciler struct {
	syncer   *syncer.Syncer
	source   Source
	period   time.Duration
	backoff  backoff.Policy
	recorder events.EventRecorder
	watches  *watches
	throttle *throttle
	store    *statusStore
}

// state is what one reconcile leaves for the next.
type state struct {
	// revision is that of the last input. A write for the same revision is a repair.
	revision       string
	failures       backoff.Attempts
	missingSources missingSources
}

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, deps Dependencies) error {
	metadataClient, err := metadata.NewForConfig(deps.Cluster.Config)
	if err != nil {
		return err
	}
	throttle := newThrottle(statusKey(deps.Set))
	store := &statusStore{client: client.WithFieldOwner(deps.Cluster, membership.Tool), set: deps.Set}
	r := &Reconciler{
		syncer: &syncer.Syncer{
			Cluster: deps.Cluster, Namespace: deps.Set.Namespace, Set: deps.Set, Policy: deps.Policy,
			Reporter:        logReporter{mgr.GetLogger().WithValues("applyset", deps.Set.Name)},
			DeletionTimeout: deletionTimeout,
			// A change of readiness queues another reconcile, and drift is repaired meanwhile.
			DeferPruning: true,
		},
		source:   deps.Source,
		period:   deps.Period,
		backoff:  backoff.Policy{Initial: initialBackoff, Max: min(maxBackoff, deps.Period)},
		recorder: mgr.GetEventRecorder(membership.Tool),
		watches: &watches{
			client: metadataClient, set: deps.Set, source: deps.Source, throttle: throttle,
			stopMembers: map[cluster.Location]context.CancelFunc{},
		},
		throttle: throttle,
		store:    store,
	}
	if err := metrics.Registry.Register(operator.Collector(store.collect)); err != nil {
		return err
	}
	loop := &controller.Loop[*corev1.ConfigMap]{
		Name: "applyset", Reconciler: r, Client: store.client, Get: r.getStatus, Paused: r.paused,
		Status: controller.Status[*corev1.ConfigMap]{
			Conditions: conditionsOf, SetConditions: store.setConditions, MarkPaused: markPaused, Write: store.write,
		},
		Events: controller.Events[*corev1.ConfigMap]{Recorder: r.recorder},
		Timing: controller.Timing{MaxBackoff: r.backoff.Max},
	}
	_, err = loop.Register(mgr, r.watches, &throttle.trigger)
	return err
}

// getStatus is the first step of each reconcile. From here until the sync ends, the throttle holds events back.
// So each way out of a reconcile calls endSync: an error here, a pause, and Reconcile.
func (r *Reconciler) getStatus(ctx context.Context, key client.ObjectKey) (*corev1.ConfigMap, error) {
	r.throttle.beginSync()
	configMap, err := r.store.get(ctx, key)
	if err != nil {
		r.throttle.endSync(false)
	}
	return configMap, err
}

// Reconcile syncs the set once.
func (r *Reconciler) Reconcile(ctx context.Context, scope *controller.Scope[*corev1.ConfigMap]) error {
	previous := *controller.StateOf[state](scope)
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()

	observed, err := r.source.observe(ctx, r.syncer.Cluster, r.syncer.Set.Namespace)
	synced := result{missingSources: previous.missingSources}
	if err != nil {
		synced.notes, err = notes(observed.skipped, plan.Plan{}), syncer.NewInputError(err)
	} else {
		synced, err = r.apply(ctx, observed, previous.missingSources)
	}

	scope.UpdateStatus(func(conditions *status.Conditions, err error) {
		updateStatus(scope.Object, synced, conditions, err)
	})
	scope.AfterWrite(func(context.Context, error) error {
		r.emitChange(scope.Object, synced)
		return nil
	})

	cooldown := r.throttle.endSync(synced.changes != "" && synced.revision == previous.revision)
	next, delay := r.nextState(previous, synced, err)
	*controller.StateOf[state](scope) = next
	scope.RequeueAfter(cooldown + delay)
	return reconcile.RetryAfter(cooldown+delay, readyError(synced, err))
}

// ReconcileDelete syncs as usual. The status ConfigMap does not own the set, and is created again once it has gone.
func (r *Reconciler) ReconcileDelete(ctx context.Context, scope *controller.Scope[*corev1.ConfigMap]) error {
	return r.Reconcile(ctx, scope)
}

// paused keeps the period running during a pause, in case the watch misses the end of the pause.
func (r *Reconciler) paused(_ context.Context, scope *controller.Scope[*corev1.ConfigMap]) (bool, error) {
	paused := reconcile.Paused(scope.Object)
	if paused {
		cooldown := r.throttle.endSync(false)
		scope.RequeueAfter(cooldown + r.period)
	}
	return paused, nil
}

// nextState also returns the time from the end of the cooldown to the next sync, if no event comes first.
// Every error is retried with back-off, even one that needs the user, because a new permission or CRD sends no event.
func (r *Reconciler) nextState(previous state, synced result, syncErr error) (next state, delay time.Duration) {
	next = state{revision: synced.revision, missingSources: synced.missingSources}
	delay = r.period
	if syncErr != nil {
		next.failures = previous.failures
		delay = next.failures.Record(r.backoff, syncErr)
	}
	if remaining, waiting := synced.missingSources.graceRemaining(); waiting {
		delay = min(delay, remaining)
	}
	return next, delay
}
