package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
)

// maxNote is the API's limit on an event's note.
const maxNote = 1024

// Write lets update edit the object's status, stores the status if it changed, and then emits the events.
// controller.Loop does this for the object that it reconciles. Write is for any other object.
func Write(
	ctx context.Context,
	writer client.StatusClient,
	recorder events.EventRecorder,
	object client.Object,
	list *[]metav1.Condition,
	update func(*Conditions),
) error {
	conditions := For(object, list)
	err := reconcile.WriteStatus(ctx, writer, object, func() { update(conditions) })
	if err != nil {
		return err
	}
	conditions.Announce(recorder)
	return nil
}

// Announce emits an event for each warning that is new, and for becoming Ready. Call it once the status is stored.
func (c *Conditions) Announce(recorder events.EventRecorder) {
	for _, now := range *c.list {
		was := meta.FindStatusCondition(c.before, now.Type)
		if was != nil && was.Status == now.Status && was.Reason == now.Reason {
			continue
		}
		note := truncate(now.Message, maxNote)
		switch {
		case c.warnings[now.Type]:
			recorder.Eventf(c.object, nil, corev1.EventTypeWarning, now.Reason, "Reconcile", "%s", note)
		case now.Type == Ready && now.Status == metav1.ConditionTrue:
			recorder.Eventf(c.object, nil, corev1.EventTypeNormal, now.Reason, "Reconcile", "%s", note)
		}
	}
}
