package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

// Scope is one reconcile of one object. A reconciler tells the loop through it what to do afterwards.
// It is not safe for concurrent use.
type Scope[T Object] struct {
	Key client.ObjectKey
	// Object is the reconciler's own copy, and each write through the scope updates it. It is nil in Loop.Missing.
	Object T

	loop    *Loop[T]
	history *history

	paused          bool
	removeFinalizer bool
	skipStatus      bool
	updateStatus    func(*status.Conditions, error)
	afterWrite      []func(context.Context, error) error
	errs            []error
	// requeueAt is zero if no timer is set.
	requeueAt time.Time
}

// EnsureFinalizer stores the loop's finalizer unless the object has it. Call it before the first external write.
// Any changes to the object's metadata or spec are stored in the same request.
// After an error, Object still holds the changes, so a second call would find nothing to store. Do not retry.
func (s *Scope[T]) EnsureFinalizer(ctx context.Context, changes ...func()) error {
	err := reconcile.Patch(ctx, s.loop.Client, s.Object, func() {
		controllerutil.AddFinalizer(s.Object, s.loop.Finalizer)
		for _, change := range changes {
			change()
		}
	})
	if err != nil && client.IgnoreNotFound(err) == nil {
		// The object has gone, and the cache has yet to show that.
		return reconcile.ErrRequeue
	}
	if err != nil {
		return fmt.Errorf("adding finalizer %s: %w", s.loop.Finalizer, err)
	}
	return nil
}

// KeepFinalizer leaves the finalizer in place although ReconcileDelete returns nil.
// It is for a deletion that is not finished yet, such as one that another controller completes.
func (s *Scope[T]) KeepFinalizer() { s.removeFinalizer = false }

// Report records an error, and lets the reconcile continue. It ignores nil.
func (s *Scope[T]) Report(err error) {
	if err != nil {
		s.errs = append(s.errs, s.EscalateConflict(err))
	}
}

// EscalateConflict returns a Conflict or AlreadyExists as a transient error once it can no longer be cache lag.
// It returns any other error unchanged. The loop does this itself, so call it only for another object's status.
func (s *Scope[T]) EscalateConflict(err error) error { return s.history.cacheLag.escalate(err) }

// Err returns the most severe error that has been reported so far.
func (s *Scope[T]) Err() error { return reconcile.MostSevere(s.errs...) }

// RequeueAfter asks for another reconcile within the delay. It is a timer, and has no effect on the status.
func (s *Scope[T]) RequeueAfter(delay time.Duration) { s.RequeueAt(time.Now().Add(delay)) }

// RequeueAt is RequeueAfter for a point in time. It ignores the zero time.
func (s *Scope[T]) RequeueAt(at time.Time) {
	if !at.IsZero() && (s.requeueAt.IsZero() || at.Before(s.requeueAt)) {
		s.requeueAt = at
	}
}

// UpdateStatus sets the function that fills in Object's status, Ready included, once the reconciler has returned.
// The function receives the most severe error, or nil. It must do no I/O. A later call replaces an earlier one.
//
// Without one, the loop marks the object not ready if there is an error, and leaves the rest of the status as it is.
func (s *Scope[T]) UpdateStatus(update func(conditions *status.Conditions, err error)) {
	s.updateStatus = update
}

// SkipStatus leaves the status as it is, whatever the errors.
func (s *Scope[T]) SkipStatus() { s.skipStatus = true }

// SaveStatus applies a change to Object's status and stores it now.
// It is for a fact that must survive a crash before the next external write is safe.
// It returns reconcile.ErrRequeue if the object has gone, because nothing would then record that external write.
//
// After an error, Object still holds the change, so a second call would find nothing to store. Do not retry.
func (s *Scope[T]) SaveStatus(ctx context.Context, change func()) error {
	err := s.loop.storeStatus(ctx, s.Object, change)
	if errors.Is(err, errGone) {
		return reconcile.ErrRequeue
	}
	return err
}

// AfterWrite adds a callback for once the loop has brought the status up to date, or has removed the finalizer.
// The callback receives the same error as UpdateStatus. Its own error affects only the requeue.
func (s *Scope[T]) AfterWrite(callback func(ctx context.Context, reconcileErr error) error) {
	s.afterWrite = append(s.afterWrite, callback)
}

func (s *Scope[T]) exists() bool {
	var none T
	return s.Object != none
}

func (s *Scope[T]) uid() types.UID {
	if !s.exists() {
		return ""
	}
	return s.Object.GetUID()
}
