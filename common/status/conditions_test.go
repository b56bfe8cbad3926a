package status_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

func TestConditionsAndEventsOverAnObjectsLife(t *testing.T) {
	service := &corev1.Service{}
	fail := func(err error) func(*status.Conditions) { return func(c *status.Conditions) { c.MarkNotReady(err) } }
	succeed := func(c *status.Conditions) { c.MarkReady("Done", "100% done") }
	for i, pass := range []struct {
		act               func(*status.Conditions)
		conditions, event string
	}{
		{fail(reconcile.Wait(time.Second, "Pending", "soon")), "Ready=False/Pending Reconciling=True/Pending", ""},
		{fail(errors.New("reset")), "Ready=False/Failed Reconciling=True/Failed", "Warning Failed reset"},
		{fail(errors.New("reset again")), "Ready=False/Failed Reconciling=True/Failed", ""},
		{fail(reconcile.NeedsUser("Quota", "raise it")), "Ready=False/Quota Stalled=True/Quota", "Warning Quota raise it"},
		{
			(*status.Conditions).MarkPaused,
			"Ready=False/Quota Stalled=True/Quota Paused=True/Paused",
			"Warning Paused remove the annotation microoperators.io/paused to resume",
		},
		{succeed, "Ready=True/Done", "Normal Done 100% done"},
		{succeed, "Ready=True/Done", ""},
	} {
		conditions := status.For(service, &service.Status.Conditions)
		pass.act(conditions)
		recorder := events.NewFakeRecorder(5)
		conditions.Announce(recorder)
		close(recorder.Events)

		var got, announced []string
		for _, c := range service.Status.Conditions {
			got = append(got, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
		}
		for event := range recorder.Events {
			announced = append(announced, event)
		}
		if strings.Join(got, " ") != pass.conditions || strings.Join(announced, "; ") != pass.event {
			t.Errorf("pass %d: got %v and events %q", i, got, announced)
		}
	}
}

func TestANewGenerationIsNotReadyUntilMarked(t *testing.T) {
	then := metav1.NewTime(time.Unix(1000, 0))
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
	service.Status.Conditions = []metav1.Condition{
		{Type: status.Ready, Status: metav1.ConditionTrue, ObservedGeneration: 1, LastTransitionTime: then},
	}
	conditions := status.For(service, &service.Status.Conditions)
	if conditions.IsReady() {
		t.Error("ready on the word of an old generation")
	}
	conditions.MarkReady("Done", "")
	if !conditions.IsReady() || !service.Status.Conditions[0].LastTransitionTime.Equal(&then) {
		t.Errorf("want Ready with its old transition time, got %+v", service.Status.Conditions)
	}
}

func TestALongMessageFitsTheAPI(t *testing.T) {
	service := &corev1.Service{}
	status.For(service, &service.Status.Conditions).MarkReady("Done", strings.Repeat("é", 20000))
	if message := service.Status.Conditions[0].Message; len(message) > 32768 || !utf8.ValidString(message) ||
		!strings.HasSuffix(message, "é...") {
		t.Errorf("got %d bytes that end in %q", len(message), message[len(message)-8:])
	}
}
