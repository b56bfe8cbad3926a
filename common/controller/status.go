package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

// errGone says that a status was not stored because its object has been deleted.
var errGone = errors.New("the object has gone")

// writeStatus stores the object's status if it has changed, and then emits the events.
func (l *Loop[T]) writeStatus(ctx context.Context, scope *Scope[T], reconcileErr error) error {
	if l.Status.Conditions == nil || scope.skipStatus || !scope.exists() {
		return nil
	}
	list := slices.Clone(l.Status.Conditions(scope.Object))
	conditions := status.For(scope.Object, &list)
	err := l.storeStatus(ctx, scope.Object, func() {
		l.fillStatus(scope, conditions, reconcileErr)
		l.Status.SetConditions(scope.Object, list)
	})
	if errors.Is(err, errGone) {
		return nil
	}
	if err != nil {
		return err
	}
	if l.Events.Recorder != nil {
		conditions.Announce(l.recorderFor(scope.Object, reconcileErr))
	}
	return nil
}

func (l *Loop[T]) fillStatus(scope *Scope[T], conditions *status.Conditions, reconcileErr error) {
	if scope.paused {
		l.markPaused(conditions)
		return
	}
	conditions.Remove(status.Paused)
	switch {
	case scope.updateStatus != nil:
		scope.updateStatus(conditions, reconcileErr)
	case reconcileErr != nil:
		conditions.MarkNotReady(reconcileErr)
	default:
		// The reconciler had nothing to say about this generation.
		return
	}
	if l.Status.SetObservedGeneration != nil {
		l.Status.SetObservedGeneration(scope.Object, scope.Object.GetGeneration())
	}
}

func (l *Loop[T]) markPaused(conditions *status.Conditions) {
	if l.Status.MarkPaused != nil {
		l.Status.MarkPaused(conditions)
		return
	}
	conditions.MarkPaused()
}

func (l *Loop[T]) storeStatus(ctx context.Context, object T, change func()) error {
	if l.Status.Write != nil {
		return l.Status.Write(ctx, object, change)
	}
	err := reconcile.WriteStatusStrict(ctx, l.Client, object, change)
	if apierrors.IsNotFound(err) {
		return errGone
	}
	return err
}

func (l *Loop[T]) recorderFor(object T, reconcileErr error) events.EventRecorder {
	if l.Events.FailureReason == nil || reconcileErr == nil {
		return l.Events.Recorder
	}
	return renamingRecorder{
		next: l.Events.Recorder,
		from: reconcile.Classify(reconcileErr).Reason,
		to:   l.Events.FailureReason(object),
	}
}

// renamingRecorder replaces one reason with another.
type renamingRecorder struct {
	next     events.EventRecorder
	from, to string
}

func (r renamingRecorder) Eventf(
	regarding, related runtime.Object, eventType, reason, action, note string, args ...any,
) {
	if reason == r.from {
		reason = r.to
	}
	r.next.Eventf(regarding, related, eventType, reason, action, note, args...)
}

func (l *Loop[T]) exportConditions(mgr manager.Manager) error {
	kind, err := apiutil.GVKForObject(newObject[T](), mgr.GetScheme())
	if err != nil {
		return err
	}
	empty, err := mgr.GetScheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return err
	}
	list, ok := empty.(client.ObjectList)
	if !ok {
		return fmt.Errorf("%T is not a list", empty)
	}
	return operator.ExportConditions(mgr.GetCache(), kind.Kind, list, l.Status.Conditions)
}
