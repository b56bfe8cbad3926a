package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// gravest returns the first error of the class that matters most: one that needs the user, then a failure, then a wait.
func gravest(errs ...error) (found error) {
	weight := func(err error) int {
		switch {
		case err == nil:
			return 0
		case reconcile.IsStale(err):
			// The pass was cut short, so the others may not hold.
			return 4
		default:
			return map[reconcile.Class]int{reconcile.ClassWait: 1, reconcile.ClassTransient: 2, reconcile.ClassNeedsUser: 3}[reconcile.Classify(err).Class]
		}
	}
	for _, err := range errs {
		if weight(err) > weight(found) {
			found = err
		}
	}
	return found
}

// conclude stores an object's status with the verdict of a pass: nil for ready. More may add to a status that is not paused.
// A pass that only met a stale cache has nothing to say.
func (b base) conclude(ctx context.Context, object client.Object, observed *infrav1.Observed, verdict error, ready string, more func(*status.Conditions)) error {
	if stopping := errors.Is(ctx.Err(), context.Canceled); stopping || reconcile.IsStale(verdict) || deleting(object) && len(object.GetFinalizers()) == 0 {
		return nil
	}
	return status.Write(ctx, b.client, b.recorder, object, &observed.Conditions, func(conditions *status.Conditions) {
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
			asks = append(asks, reconcile.Wait(cmp.Or(classified.After, b.unsettled()), classified.Reason, "%w", err))
		case classified.Class == reconcile.ClassNeedsUser:
			asks = append(asks, reconcile.Wait(b.scaledOutside(), classified.Reason, "%w", err))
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

// some names the first few.
func some(names []string) string {
	const few = 5
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
