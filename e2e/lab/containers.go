package lab

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// These annotations on a pod tell the stand-in kubelet what its containers do.
const (
	// UnreadyAnnotation makes the pod fail its readiness probe.
	UnreadyAnnotation = "lab.microoperators.io/unready"
	// PhaseAnnotation makes the pod end in that phase, Succeeded or Failed.
	PhaseAnnotation = "lab.microoperators.io/phase"
	// RestartAnnotation restarts the pod's containers each time its value changes.
	RestartAnnotation = "lab.microoperators.io/restart"
)

// Program stands in for what a pod's containers do as they start.
// It returns the reason why they fail, such as CrashLoopBackOff, or "" if they run.
type Program func(context.Context, *corev1.Pod) (reason string, err error)

// Containers is the part of the stand-in kubelet that decides each pod's status. It runs no container.
// The zero value lets every pod start.
type Containers struct {
	network   int
	dualStack bool
	startRule atomic.Pointer[func(*corev1.Pod) string]
	program   atomic.Pointer[Program]
	pods      map[types.UID]*podState
}

type podState struct {
	// host is the host part of the pod's addresses. No number is reused.
	host int
	// stuck is the start rule's reason, and failure is the program's.
	stuck, failure string
	// startedAt is when the containers last started, and is zero while they must start.
	startedAt metav1.Time
	// isLate is true if the containers could not start as soon as the pod was created.
	isLate   bool
	restarts int32
	// restartRequest is the last value of RestartAnnotation.
	restartRequest string
}

// OnPodStart sets a rule that the kubelet calls once for each new pod. If the rule returns a reason, such as
// ErrImagePull, the pod's containers wait for ever with that reason. A nil rule lets every pod start.
func (c *Containers) OnPodStart(rule func(*corev1.Pod) string) { c.startRule.Store(&rule) }

// RunInPods sets the program that the kubelet calls at each start of a pod's containers, and again while it fails.
func (c *Containers) RunInPods(program Program) { c.program.Store(&program) }

// PodStatus returns the status that a pod should have, and whether to call again because its program has failed.
// It must not be called concurrently.
func (c *Containers) PodStatus(
	ctx context.Context, pod *corev1.Pod, nodeIsDown bool,
) (status corev1.PodStatus, retry bool, err error) {
	state := c.stateOf(pod)
	status = *pod.Status.DeepCopy()
	if nodeIsDown {
		// The node lifecycle controller changes only this condition. A node that returns has rebooted.
		state.stop()
		if len(status.ContainerStatuses) > 0 {
			setReady(&status, pod, false, metav1.Now())
		}
		return status, false, nil
	}
	if request := pod.Annotations[RestartAnnotation]; request != state.restartRequest {
		state.restartRequest = request
		state.stop()
	}
	if err := c.start(ctx, pod, state); err != nil {
		return status, false, err
	}
	c.setAddresses(&status, state.host)
	state.report(&status, pod)
	return status, state.failure != "", nil
}

func (c *Containers) stateOf(pod *corev1.Pod) *podState {
	if c.pods == nil {
		c.pods = map[types.UID]*podState{}
	}
	if c.pods[pod.UID] == nil {
		state := &podState{host: len(c.pods) + 1}
		if rule := c.startRule.Load(); rule != nil && *rule != nil {
			state.stuck = (*rule)(pod)
		}
		c.pods[pod.UID] = state
	}
	return c.pods[pod.UID]
}

func (s *podState) stop() {
	if !s.startedAt.IsZero() {
		s.restarts++
	}
	s.startedAt = metav1.Time{}
	s.isLate = true
}

// start starts containers that are not running.
func (c *Containers) start(ctx context.Context, pod *corev1.Pod, state *podState) (err error) {
	if state.stuck != "" || !state.startedAt.IsZero() {
		return nil
	}
	if program := c.program.Load(); program != nil {
		state.failure, err = (*program)(ctx, pod)
	}
	switch {
	case err != nil || state.failure != "":
		state.isLate = true
	case state.isLate:
		state.startedAt = metav1.Now().Rfc3339Copy()
	default:
		state.startedAt = pod.CreationTimestamp
	}
	return err
}

func (c *Containers) setAddresses(status *corev1.PodStatus, host int) {
	status.PodIP = fmt.Sprintf("10.%d.%d.%d", c.network, host/256, host%256)
	status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	if c.dualStack {
		status.PodIPs = append(status.PodIPs, corev1.PodIP{IP: fmt.Sprintf("fd00:%d::%x", c.network, host)})
	}
}

// report sets the phase, the Ready condition and the containers' statuses.
func (s *podState) report(status *corev1.PodStatus, pod *corev1.Pod) {
	reason := cmp.Or(s.stuck, s.failure)
	// A restart makes the pod unready for one update.
	isRestarting := len(status.ContainerStatuses) > 0 && status.ContainerStatuses[0].RestartCount < s.restarts
	isReady := reason == "" && !isRestarting && !metav1.HasAnnotation(pod.ObjectMeta, UnreadyAnnotation)
	status.Phase = corev1.PodRunning
	if phase, ends := pod.Annotations[PhaseAnnotation]; ends {
		status.Phase = corev1.PodPhase(phase)
		isReady = false
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.startedAt}}
	since := s.startedAt
	if reason != "" {
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		since = pod.CreationTimestamp
	}
	setReady(status, pod, isReady, since)
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name:         container.Name,
			Image:        container.Image,
			Ready:        isReady,
			RestartCount: s.restarts,
			State:        state,
		})
	}
}

// setReady sets the Ready condition. since is the time for a pod that has no such condition yet.
func setReady(status *corev1.PodStatus, pod *corev1.Pod, isReady bool, since metav1.Time) {
	ready := corev1.ConditionFalse
	if isReady {
		ready = corev1.ConditionTrue
	}
	if len(status.Conditions) == 0 || status.Conditions[0].Type != corev1.PodReady {
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: since}}
		return
	}
	if condition := &status.Conditions[0]; condition.Status != ready {
		// Times are stored in seconds, and a change must still come after the pod's creation.
		condition.Status = ready
		condition.LastTransitionTime = metav1.Unix(max(time.Now().Unix(), pod.CreationTimestamp.Unix()+1), 0)
	}
}
