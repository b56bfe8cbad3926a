package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// ConditionOutdated is true while the cloud cannot be read, so that the rest of the status may be old.
const ConditionOutdated = "Outdated"

// reasonLeftInCloud is the event for a resource that outlives its object.
const reasonLeftInCloud = "LeftInCloud"

// isQuiet reports whether a pass ended for a reason that will be gone in a moment, and so has nothing to say.
func isQuiet(ctx context.Context, err error) bool {
	return errors.Is(err, model.ErrAgain) || reconcile.IsStale(err) || ctx.Err() != nil
}

func result(ctx context.Context, errs ...error) (ctrl.Result, error) {
	for i, err := range errs {
		if errors.Is(err, model.ErrAgain) {
			errs[i] = reconcile.Wait(100*time.Millisecond, "", "%w", err)
		}
	}
	return reconcile.Result(ctx, errs...)
}

// markOutcome sets Ready. An outage of the cloud's API does not stop traffic, so what was ready stays so, and is marked as outdated.
func markOutcome(conditions *status.Conditions, err error, reason, message string) {
	if _, unread := errors.AsType[model.ReadError](err); unread && conditions.IsReady() {
		conditions.Warn(ConditionOutdated, metav1.ConditionTrue, reconcile.Classify(err).Reason, err.Error())
		conditions.Remove(status.Paused)
		return
	}
	conditions.Remove(ConditionOutdated)
	if err != nil {
		conditions.MarkNotReady(err)
	} else {
		conditions.MarkReady(reason, message)
	}
}

// confirm returns model.ErrAgain unless the cached object is the one that the API server has now.
// It comes before a creation or a deletion, which a cache that is behind must not cause.
func (b base) confirm(ctx context.Context, cached client.Object) error {
	live := cached.DeepCopyObject().(client.Object)
	err := b.live.Get(ctx, client.ObjectKeyFromObject(cached), live)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the object: %w", err)
	}
	if err != nil || live.GetUID() != cached.GetUID() || live.GetGeneration() != cached.GetGeneration() || reconcile.Paused(live) {
		return model.ErrAgain
	}
	return nil
}
