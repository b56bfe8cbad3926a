package status_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

var began = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func agents(generation int64, desired, updated, available int32, pods ...corev1.Pod) status.Workload {
	return status.OfDaemonSet(&appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "agent", UID: "u", Generation: generation},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration:     generation,
			DesiredNumberScheduled: desired,
			CurrentNumberScheduled: desired,
			UpdatedNumberScheduled: updated,
			NumberAvailable:        available,
		},
	}, pods)
}

func podThatWaits(minute int, reason string) corev1.Pod {
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{
			{
				Type:               corev1.PodReady,
				Status:             corev1.ConditionFalse,
				LastTransitionTime: metav1.NewTime(began.Add(time.Duration(minute) * time.Minute)),
			},
		},
		InitContainerStatuses: []corev1.ContainerStatus{
			{Name: "c", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
		},
	}}
}

func TestTheLifeOfADaemonSet(t *testing.T) {
	unseen := agents(2, 3, 3, 3)
	unseen.Observed = false
	var remembered []status.Progress
	for _, step := range []struct {
		what        string
		minute      int
		workload    status.Workload
		progressing bool
		fault       string
		recheck     int
	}{
		{"absent", 0, status.OfDaemonSet(&appsv1.DaemonSet{}, nil), true, "", 10},
		{"on no node yet", 0, agents(1, 0, 0, 0), true, "", 10},
		{"starting", 1, agents(1, 2, 2, 0, podThatWaits(1, "PodInitializing")), true, "", 10},
		{"rolled out", 2, agents(1, 2, 2, 2), false, "", 0},
		{"a node joins", 3, agents(1, 3, 2, 2), false, "", 0},
		{"its pod crashes at first", 4, agents(1, 3, 3, 2, podThatWaits(3, "CrashLoopBackOff")), false, "", 1},
		{"and goes on crashing", 5, agents(1, 3, 3, 2, podThatWaits(3, "CrashLoopBackOff")), false, "CrashLoopBackOff", 0},
		{"a new spec, with the old one's counts", 6, unseen, true, "", 10},
		{"a bad image", 7, agents(2, 3, 1, 2, podThatWaits(7, "ErrImagePull")), true, "ImagePullBackOff", 10},
		{"one pod is ready for a moment", 8, agents(2, 3, 1, 3), true, "", 10},
		{"flapping is no progress", 12, agents(2, 3, 1, 2), true, "", 6},
		{"nor is a node that joins", 14, agents(2, 4, 2, 4), true, "", 4},
		{"hung", 18, agents(2, 4, 2, 4), true, status.ReasonRolloutHung, 0},
		{"moving again", 19, agents(2, 4, 3, 4), true, "", 10},
		{"done", 20, agents(2, 4, 4, 4), false, "", 0},
	} {
		g := NewWithT(t)
		r := status.WatchRollout(
			remembered,
			began.Add(time.Duration(step.minute)*time.Minute),
			10*time.Minute,
			step.workload,
		)
		remembered = r.Progress
		progressing := r.Waiting != ""
		g.Expect(progressing).To(Equal(step.progressing), step.what)
		g.Expect(r.Recheck).To(Equal(time.Duration(step.recheck)*time.Minute), step.what)
		if g.Expect(r.Fault != nil).To(Equal(step.fault != ""), step.what); r.Fault != nil {
			g.Expect(reconcile.Classify(r.Fault).Reason).To(Equal(step.fault), step.what)
		}
	}
}

func TestADeploymentIsNotDoneWhileAnOldPodIsLeft(t *testing.T) {
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{UID: "u"},
		Status:     appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1},
	}
	NewWithT(t).Expect(status.OfDeployment(d, nil).Done()).To(BeFalse())
	d.Status.Replicas = 1
	NewWithT(t).Expect(status.OfDeployment(d, nil).Done()).To(BeTrue())
}

func TestMarkRollout(t *testing.T) {
	crash := status.Rollout{Waiting: "w", Fault: reconcile.NeedsUser("Crash", "c")}
	for want, c := range map[string]struct {
		rollout status.Rollout
		serving bool
		err     error
	}{
		"Available=False/Startup Progressing=True/Deploying Degraded=False/AsExpected " +
			"Ready=False/Deploying Reconciling=True/Deploying ": {rollout: status.Rollout{Waiting: "w"}},
		"Available=True/AsExpected Progressing=False/AsExpected Degraded=False/AsExpected " +
			"Ready=True/AsExpected ": {serving: true},
		"Available=True/AsExpected Progressing=False/AsExpected Degraded=False/AsExpected " +
			"Ready=False/Fetch Reconciling=True/Fetch ": {serving: true, err: reconcile.Wait(0, "Fetch", "f")},
		"Available=True/AsExpected Progressing=True/Deploying Degraded=True/Crash " +
			"Ready=False/Crash Stalled=True/Crash ": {crash, true, nil},
		"Available=True/AsExpected Progressing=True/Deploying Degraded=True/Failed " +
			"Ready=False/Failed Reconciling=True/Failed ": {crash, true, errors.New("own")},
	} {
		var list []metav1.Condition
		status.For(&corev1.Pod{}, &list).MarkRollout(c.rollout, c.serving, c.err, "ready")
		var got strings.Builder
		for _, condition := range list {
			got.WriteString(condition.Type + "=" + string(condition.Status) + "/" + condition.Reason + " ")
		}
		NewWithT(t).Expect(got.String()).To(Equal(want))
	}
}
