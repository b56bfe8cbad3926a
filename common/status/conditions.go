// Package status keeps an object's conditions in the form that kstatus and kubectl wait expect.
package status

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
)

// The condition types that every operator uses. All but Ready are present only while true.
const (
	Ready       = "Ready"
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
	Paused      = "Paused"
)

// maxMessage is the API's limit on a condition's message.
const maxMessage = 32768

// Conditions edits one object's conditions during one reconcile. It stamps each with the object's generation,
// and moves lastTransitionTime only when the status changes.
type Conditions struct {
	object client.Object
	list   *[]metav1.Condition
	before []metav1.Condition
	// warnings holds the types that were last set to something a user should look at.
	warnings map[string]bool
}

// For returns the manager of list, which belongs to object.
func For(object client.Object, list *[]metav1.Condition) *Conditions {
	return &Conditions{object: object, list: list, before: slices.Clone(*list), warnings: map[string]bool{}}
}

// Set records a normal state.
func (c *Conditions) Set(conditionType string, status metav1.ConditionStatus, reason, message string) {
	delete(c.warnings, conditionType)
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type:               conditionType,
		Status:             status,
		Reason:             reason,
		Message:            truncate(message, maxMessage),
		ObservedGeneration: c.object.GetGeneration(),
	})
}

// Warn records a state that a user should look at.
func (c *Conditions) Warn(conditionType string, status metav1.ConditionStatus, reason, message string) {
	c.Set(conditionType, status, reason, message)
	c.warnings[conditionType] = true
}

// Remove drops conditions that no longer apply.
func (c *Conditions) Remove(conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		meta.RemoveStatusCondition(c.list, conditionType)
	}
}

// IsReady reports whether Ready is true for the object's current generation.
func (c *Conditions) IsReady() bool {
	ready := meta.FindStatusCondition(*c.list, Ready)
	return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == c.object.GetGeneration()
}

// MarkReady records a reconcile that left nothing to do.
func (c *Conditions) MarkReady(reason, message string) {
	c.Set(Ready, metav1.ConditionTrue, reason, message)
	c.Remove(Reconciling, Stalled, Paused)
}

// MarkNotReady records why a reconcile did not finish: as Stalled if the error needs the user,
// and as Reconciling otherwise.
func (c *Conditions) MarkNotReady(err error) {
	classified := reconcile.Classify(err)
	if classified.Class == reconcile.ClassWait {
		c.Set(Ready, metav1.ConditionFalse, classified.Reason, err.Error())
	} else {
		c.Warn(Ready, metav1.ConditionFalse, classified.Reason, err.Error())
	}
	present, absent := Reconciling, Stalled
	if classified.Class == reconcile.ClassNeedsUser {
		present, absent = Stalled, Reconciling
	}
	c.Set(present, metav1.ConditionTrue, classified.Reason, err.Error())
	c.Remove(absent, Paused)
}

// MarkResult calls MarkNotReady if there is an error, and otherwise MarkReady with the reason and the message.
func (c *Conditions) MarkResult(err error, readyReason, readyMessage string) {
	if err != nil {
		c.MarkNotReady(err)
		return
	}
	c.MarkReady(readyReason, readyMessage)
}

// MarkPaused records that the object is not reconciled. The other conditions keep their observed generation.
func (c *Conditions) MarkPaused() {
	c.Warn(Paused, metav1.ConditionTrue, Paused, "remove the annotation "+reconcile.PauseAnnotation+" to resume")
}

func truncate(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
