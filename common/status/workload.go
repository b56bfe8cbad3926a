package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Workload is how far a DaemonSet or a Deployment has got with its spec.
type Workload struct {
	// Name is its kind and name.
	Name string
	// Revision changes with its spec, and when it is recreated. It is "" for one that does not exist.
	Revision string
	// Observed is false until its controller has seen the spec. Until then the counts are of the previous spec.
	Observed bool
	// Outdated counts the pods that have yet to be replaced.
	Desired, Updated, Outdated, Available int32
	// Troubles holds the pods that cannot run, with the oldest failure first.
	Troubles []Trouble
}

// Trouble is why one pod is not ready, in the kubelet's or the scheduler's words.
type Trouble struct {
	Reason, Message string
	Since           time.Time
}

// OfDaemonSet reads a DaemonSet, with its pods. One with no UID does not exist.
func OfDaemonSet(d *appsv1.DaemonSet, pods []corev1.Pod) Workload {
	w := workload("DaemonSet", d, d.Status.ObservedGeneration, pods)
	w.Desired = d.Status.DesiredNumberScheduled
	w.Updated = d.Status.UpdatedNumberScheduled
	w.Outdated = d.Status.CurrentNumberScheduled - d.Status.UpdatedNumberScheduled
	w.Available = d.Status.NumberAvailable
	return w
}

// OfDeployment is OfDaemonSet for a Deployment.
func OfDeployment(d *appsv1.Deployment, pods []corev1.Pod) Workload {
	w := workload("Deployment", d, d.Status.ObservedGeneration, pods)
	w.Desired = ptr.Deref(d.Spec.Replicas, 1)
	w.Updated = d.Status.UpdatedReplicas
	w.Outdated = d.Status.Replicas - d.Status.UpdatedReplicas
	w.Available = d.Status.AvailableReplicas
	return w
}

func workload(kind string, object metav1.Object, observed int64, pods []corev1.Pod) Workload {
	w := Workload{Name: kind + " " + object.GetName()}
	if object.GetUID() != "" {
		w.Revision = fmt.Sprintf("%s/%d", object.GetUID(), object.GetGeneration())
		w.Observed = observed >= object.GetGeneration()
	}
	for i := range pods {
		if trouble, found := TroubleOf(&pods[i]); found {
			w.Troubles = append(w.Troubles, trouble)
		}
	}
	slices.SortFunc(
		w.Troubles,
		func(a, b Trouble) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Message, b.Message)) },
	)
	return w
}

// Replaced reports whether no pod of an earlier spec is left.
func (w Workload) Replaced() bool { return w.Observed && w.Outdated == 0 && w.Updated >= w.Desired }

// Done reports whether every pod is of the current spec, and available.
func (w Workload) Done() bool { return w.Replaced() && w.Available >= max(w.Desired, 1) }

func (w Workload) remaining() int32 {
	return max(w.Desired-w.Updated, 0) + max(w.Desired-w.Available, 0)
}

func (w Workload) String() string {
	switch {
	case w.Revision == "":
		return w.Name + " does not exist yet"
	case !w.Observed:
		return w.Name + " has a new spec"
	default:
		return fmt.Sprintf("%s has %d of %d pods updated, and %d available", w.Name, w.Updated, w.Desired, w.Available)
	}
}

// The reasons that stand for both halves of a back-off, so that a condition does not flap between them.
const crashLoop, imagePull = "CrashLoopBackOff", "ImagePullBackOff"

// startFailures are the kubelet's other reasons for a container that cannot start.
var startFailures = []string{
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "InvalidImageName", "ErrImageNeverPull",
}

// TroubleOf returns why a pod cannot run. It returns false for a pod that is ready, terminating or merely starting.
func TroubleOf(pod *corev1.Pod) (Trouble, bool) {
	since := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		switch {
		case pod.DeletionTimestamp != nil, condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return Trouble{}, false
		case condition.Type == corev1.PodReady:
			since = condition.LastTransitionTime.Time
		case condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable:
			return Trouble{
				condition.Reason,
				fmt.Sprintf("pod %s cannot be scheduled: %s", pod.Name, condition.Message),
				since,
			}, true
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := ptr.Deref(container.State.Waiting, corev1.ContainerStateWaiting{})
		at := fmt.Sprintf("container %s of pod %s on %s", container.Name, pod.Name, pod.Spec.NodeName)
		switch last := container.LastTerminationState.Terminated; {
		case waiting.Reason == imagePull, waiting.Reason == "ErrImagePull":
			return Trouble{imagePull, at + " cannot pull " + container.Image, since}, true
		case waiting.Reason == crashLoop,
			!container.Ready && container.RestartCount > 1 && last != nil && last.FinishedAt.After(since):
			return Trouble{crashLoop, at + " keeps crashing; see its log", since}, true
		case slices.Contains(startFailures, waiting.Reason):
			return Trouble{waiting.Reason, at + " cannot start: " + waiting.Message, since}, true
		}
	}
	return Trouble{}, false
}
