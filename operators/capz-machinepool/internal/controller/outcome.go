package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// errPaused ends the reconcile of an object that is to be left alone.
var errPaused = errors.New("paused")

// conclude stores an object's status with the verdict of a pass: nil for ready. More may add to a status that is not paused.
// A pass that only met a stale cache has nothing to say.
func (b base) conclude(ctx context.Context, object client.Object, observed *infrav1.Observed, verdict error, ready string, more func(*status.Conditions)) error {
	if stopping := errors.Is(ctx.Err(), context.Canceled); stopping || reconcile.IsStale(verdict) || capi.IsDeleting(object) && len(object.GetFinalizers()) == 0 {
		return nil
	}
	return status.Write(ctx, b.Client, b.Recorder, object, &observed.Conditions, func(conditions *status.Conditions) {
		if errors.Is(verdict, errPaused) {
			conditions.Set(status.Paused, metav1.ConditionTrue, status.Paused, "the Cluster is paused, or this object has the annotation "+
				clusterv1.PausedAnnotation+" or "+reconcile.PauseAnnotation)
			return
		}
		observed.ObservedGeneration = object.GetGeneration()
		if verdict == nil {
			conditions.MarkReady(status.Ready, ready)
		} else {
			conditions.MarkNotReady(verdict)
		}
		if more != nil {
			more(conditions)
		}
	})
}

// result requeues at the earliest of what the errors ask for and the time given, if any. A wait with no delay of its own is looked at again
// after the unsettled period.
func (b base) result(ctx context.Context, wake time.Time, errs ...error) (ctrl.Result, error) {
	var asks []error
	for _, err := range errs {
		switch classified := reconcile.Classify(err); {
		case err == nil || errors.Is(err, errPaused):
		case classified.Class == reconcile.ClassWait:
			asks = append(asks, reconcile.Wait(cmp.Or(classified.After, b.Intervals.Pending()), classified.Reason, "%w", err))
		case classified.Class == reconcile.ClassNeedsUser:
			asks = append(asks, reconcile.Wait(b.Intervals.Autoscaled(), classified.Reason, "%w", err))
		default:
			asks = append(asks, err)
		}
	}
	if !wake.IsZero() {
		asks = append(asks, reconcile.Wait(time.Until(wake), "", "due"))
	}
	return reconcile.Result(ctx, asks...)
}

func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
