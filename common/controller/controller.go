// Package controller is the reconcile loop that every kind of every operator runs on.
//
// A kind supplies a [Reconciler]. For each key from the queue, the [Loop] does the rest:
//
//  1. It fetches the object.
//  2. If the object is paused, it sets the Paused condition and does not call the reconciler.
//  3. It calls Reconcile, or ReconcileDelete if the object is being deleted.
//  4. It picks the most severe of the errors that the reconciler reported or returned.
//  5. It removes the finalizer if the deletion is complete. Otherwise it writes the status, once and only on change.
//  6. It emits an event for each condition that changed, and requeues the key as the errors and timers ask.
//
// A Conflict or AlreadyExists usually means that the cache is behind, so the loop retries without a status write.
// If that goes on, the loop reports the error in the Ready condition and backs off.
package controller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

// Object is a pointer to an API type.
type Object interface {
	comparable
	client.Object
}

// Reconciler holds what is particular to one kind. The class of an error (see package reconcile) decides the retry.
type Reconciler[T Object] interface {
	// Reconcile takes one step towards the object's spec.
	Reconcile(ctx context.Context, scope *Scope[T]) error
	// ReconcileDelete takes one step towards the object's deletion.
	// The loop removes the finalizer once this returns nil and has reported no error.
	ReconcileDelete(ctx context.Context, scope *Scope[T]) error
}

// Loop runs a Reconciler. Name, Reconciler and Client are required. A Loop must not be copied after its first use.
type Loop[T Object] struct {
	// Name is the controller's name in logs and metrics.
	Name       string
	Reconciler Reconciler[T]
	Client     client.Client
	// Finalizer is what Scope.EnsureFinalizer adds.
	// If it is set, an object that is being deleted and lacks it counts as missing.
	Finalizer string

	// Status says how to report on an object. The loop writes no status for a kind that leaves it empty.
	Status Status[T]
	// Events says how to emit events.
	Events Events[T]
	// Timing says how soon to retry.
	Timing Timing
	// Workers is how many objects are reconciled at once. The default is 1.
	Workers int

	// Get replaces the read from Client. It returns nil for an object that does not exist.
	Get func(ctx context.Context, key client.ObjectKey) (T, error)
	// Paused replaces the check for reconcile.PauseAnnotation.
	// If it returns true with an error, the status shows the pause, and the error affects only the requeue.
	Paused func(ctx context.Context, scope *Scope[T]) (bool, error)
	// Missing reconciles a key that has no object. By default there is nothing to do.
	// If it creates the object, it sets scope.Object so that the loop writes the status.
	Missing func(ctx context.Context, scope *Scope[T]) error

	histories histories
}

// Status gives the loop access to a kind's status.
type Status[T Object] struct {
	// Conditions and SetConditions read and replace the object's conditions.
	Conditions    func(T) []metav1.Condition
	SetConditions func(T, []metav1.Condition)
	// SetObservedGeneration is optional. The loop calls it with each status that is not that of a paused object.
	SetObservedGeneration func(T, int64)
	// MarkPaused replaces status.Conditions.MarkPaused.
	MarkPaused func(*status.Conditions)
	// Write replaces reconcile.WriteStatusStrict, for a kind with no status subresource. It must call change once.
	Write func(ctx context.Context, object T, change func()) error
	// ExportMetrics has Register export the conditions of the cached objects as microoperators_condition.
	ExportMetrics bool
}

// Events configures the events that mark a change of condition.
type Events[T Object] struct {
	// Recorder is nil for a kind that gets no such events.
	Recorder events.EventRecorder
	// FailureReason is optional. It gives the event of a failed reconcile another reason than the condition's.
	FailureReason func(T) string
}

// Timing holds the delays for errors that give none of their own.
type Timing struct {
	// MaxBackoff limits the back-off after transient errors. The default is 30 seconds.
	MaxBackoff time.Duration
	// Wait is the delay after a reconcile.Wait of 0. By default the retry is immediate.
	Wait time.Duration
	// NeedsUser is the delay after an error that needs the user. The default is about a minute.
	NeedsUser time.Duration
}

// NeverPaused is a Loop.Paused for a kind that ignores the pause annotation.
func NeverPaused[T Object](context.Context, *Scope[T]) (bool, error) { return false, nil }

// Register adds the loop to a manager. The sources supply every key, including those of the kind's own events.
// The result can be given more sources later.
func (l *Loop[T]) Register(mgr manager.Manager, sources ...source.Source) (runtimecontroller.Controller, error) {
	if l.Status.ExportMetrics {
		if err := l.exportConditions(mgr); err != nil {
			return nil, fmt.Errorf("exporting the conditions of %s: %w", l.Name, err)
		}
	}
	build := builder.ControllerManagedBy(mgr).Named(l.Name).WithOptions(runtimecontroller.Options{
		MaxConcurrentReconciles: l.Workers,
		RateLimiter:             reconcile.Backoff(cmp.Or(l.Timing.MaxBackoff, 30*time.Second)),
	})
	for _, s := range sources {
		build = build.WatchesRawSource(s)
	}
	return build.Build(l)
}
