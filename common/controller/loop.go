package controller

import (
	"context"
	"fmt"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
)

// Reconcile runs the loop once for a key. It implements controller-runtime's Reconciler.
func (l *Loop[T]) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object, err := l.get(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result(ctx, fmt.Errorf("reading the object: %w", err))
	}
	scope := &Scope[T]{Key: request.NamespacedName, Object: object, loop: l}
	scope.history = l.histories.get(scope.Key, scope.uid())
	defer l.histories.dropIfUnused(scope.Key, scope.exists())

	scope.Report(l.callReconciler(ctx, scope))
	if ctx.Err() != nil {
		// The operator is stopping, so the errors say nothing about the object.
		return ctrl.Result{}, nil
	}
	scope.Report(l.finish(ctx, scope))
	return l.requeue(ctx, scope)
}

func (l *Loop[T]) get(ctx context.Context, key client.ObjectKey) (T, error) {
	if l.Get != nil {
		return l.Get(ctx, key)
	}
	object := newObject[T]()
	if err := l.Client.Get(ctx, key, object); err != nil {
		var none T
		return none, client.IgnoreNotFound(err)
	}
	return object, nil
}

func newObject[T Object]() T {
	return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
}

// callReconciler calls the one function that suits the object's state.
func (l *Loop[T]) callReconciler(ctx context.Context, scope *Scope[T]) error {
	if !scope.exists() {
		return l.reconcileMissing(ctx, scope)
	}
	paused, err := l.isPaused(ctx, scope)
	switch {
	case paused || err != nil:
		scope.paused = paused
		return err
	case scope.Object.GetDeletionTimestamp() == nil:
		return l.Reconciler.Reconcile(ctx, scope)
	case l.Finalizer != "" && !controllerutil.ContainsFinalizer(scope.Object, l.Finalizer):
		var none T
		scope.Object = none
		return l.reconcileMissing(ctx, scope)
	default:
		scope.removeFinalizer = l.Finalizer != ""
		return l.Reconciler.ReconcileDelete(ctx, scope)
	}
}

func (l *Loop[T]) reconcileMissing(ctx context.Context, scope *Scope[T]) error {
	if l.Missing == nil {
		return nil
	}
	return l.Missing(ctx, scope)
}

func (l *Loop[T]) isPaused(ctx context.Context, scope *Scope[T]) (bool, error) {
	if l.Paused != nil {
		return l.Paused(ctx, scope)
	}
	return reconcile.Paused(scope.Object), nil
}

// finish makes the loop's one write, which removes the finalizer or stores the status. Then it runs the callbacks.
func (l *Loop[T]) finish(ctx context.Context, scope *Scope[T]) error {
	reconcileErr := scope.Err()
	if reconcile.IsInconclusive(reconcileErr) {
		return nil
	}
	var err error
	if scope.removeFinalizer && reconcileErr == nil {
		err = reconcile.RemoveFinalizer(ctx, l.Client, scope.Object, l.Finalizer)
	} else {
		err = l.writeStatus(ctx, scope, reconcileErr)
	}
	if err != nil {
		return err
	}
	for _, callback := range scope.afterWrite {
		scope.Report(callback(ctx, reconcileErr))
	}
	return nil
}
