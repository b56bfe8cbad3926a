package shared

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// NewLoop returns a loop with the settings that all kinds share. It has no finalizer and writes no status.
// Its objects are never paused, because most kinds take that from their Cluster.
func NewLoop[T controller.Object](deps Deps, name string, reconciler controller.Reconciler[T]) *controller.Loop[T] {
	return &controller.Loop[T]{
		Name:       name,
		Reconciler: reconciler,
		Client:     deps.Client,
		Workers:    10,
		Paused:     controller.NeverPaused[T],
		Timing: controller.Timing{
			MaxBackoff: deps.Intervals.Pending(),
			Wait:       deps.Intervals.Pending(),
			NeedsUser:  deps.Intervals.Autoscaled(),
		},
	}
}

// Status gives a loop access to the conditions and the observed generation, which all kinds keep in the same struct.
func Status[T controller.Object](observed func(T) *infrav1.Observed) controller.Status[T] {
	return controller.Status[T]{
		Conditions:            func(object T) []metav1.Condition { return observed(object).Conditions },
		SetConditions:         func(object T, list []metav1.Condition) { observed(object).Conditions = list },
		SetObservedGeneration: func(object T, generation int64) { observed(object).ObservedGeneration = generation },
		MarkPaused:            MarkPaused,
	}
}

// MarkPaused sets the Paused condition, with a message that names each way to pause an object.
func MarkPaused(conditions *status.Conditions) {
	const message = "the Cluster is paused, or this object has the annotation " +
		clusterv1.PausedAnnotation + " or " + reconcile.PauseAnnotation
	conditions.Set(status.Paused, metav1.ConditionTrue, status.Paused, message)
}
