package lab

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// UnreadyAnnotation on a pod makes the stand-in kubelet report it as not ready.
const UnreadyAnnotation = "lab.microoperators.io/unready"

// PhaseAnnotation on a pod makes it end in that phase, Succeeded or Failed.
const PhaseAnnotation = "lab.microoperators.io/phase"

// kubelet stands in for the scheduler and the kubelets of a cluster's nodes. It runs no container.
type kubelet struct {
	client  client.Client
	cluster *Cluster
	// hosts holds the last part of each pod's addresses, none of which is used twice.
	hosts map[types.UID]int
	// stuck holds the reason why a pod's containers wait.
	stuck map[types.UID]string
}

// Node returns the name of the cluster's first node, which gets every pod that asks for no other. Every lab cluster's has the same, as kind's often do.
func (c *Cluster) Node() string { return "node-1" }

// Zone returns the zone of that node.
func (c *Cluster) Zone() string { return fmt.Sprintf("zone-%d", c.number) }

// AddNode makes a ready node join.
func (c *Cluster) AddNode(ctx context.Context) error {
	c.nodes++
	return c.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", c.nodes), Labels: map[string]string{corev1.LabelTopologyZone: c.Zone(), corev1.LabelOSStable: "linux"}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	})
}

// OnPodStart has the kubelet ask rule about each pod as it starts. An answer such as CrashLoopBackOff is why its containers wait for ever. nil lets all start.
func (c *Cluster) OnPodStart(rule func(*corev1.Pod) string) { c.startRule.Store(&rule) }

func (c *Cluster) startKubelet(ctx context.Context) error {
	for !c.Nodeless && c.nodes < max(c.Nodes, 1) {
		if err := c.AddNode(ctx); err != nil {
			return err
		}
	}
	return c.RunControllers(ctx, func(mgr manager.Manager) error {
		if err := nudgeDeletedCRDs(mgr); err != nil {
			return err
		}
		return builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(
			reconcile.AsReconciler(mgr.GetClient(), &kubelet{client: mgr.GetClient(), cluster: c, hosts: map[types.UID]int{}, stuck: map[types.UID]string{}}))
	})
}

func (k *kubelet) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	var err error
	switch status := k.status(pod); {
	case !pod.DeletionTimestamp.IsZero():
		err = k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case pod.Spec.NodeName == "":
		err = k.client.SubResource("binding").Create(ctx, pod, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: k.nodeFor(pod)},
		})
	case !equality.Semantic.DeepEqual(status, pod.Status):
		pod.Status = status
		err = k.client.Status().Update(ctx, pod)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// nodeFor knows only the affinity that a DaemonSet gives to its pods.
func (k *kubelet) nodeFor(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				return field.Values[0]
			}
		}
	}
	return k.cluster.Node()
}

func (k *kubelet) status(pod *corev1.Pod) corev1.PodStatus {
	if k.hosts[pod.UID] == 0 {
		k.hosts[pod.UID] = len(k.hosts) + 1
		if rule := k.cluster.startRule.Load(); rule != nil && *rule != nil {
			k.stuck[pod.UID] = (*rule)(pod)
		}
	}
	host, network := k.hosts[pod.UID], 100+k.cluster.number
	status := *pod.Status.DeepCopy()
	status.Phase, status.PodIP = corev1.PodRunning, fmt.Sprintf("10.%d.%d.%d", network, host/256, host%256)
	status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	if k.cluster.DualStack {
		status.PodIPs = append(status.PodIPs, corev1.PodIP{IP: fmt.Sprintf("fd00:%d::%x", network, host)})
	}
	ready := corev1.ConditionTrue
	if metav1.HasAnnotation(pod.ObjectMeta, UnreadyAnnotation) || k.stuck[pod.UID] != "" {
		ready = corev1.ConditionFalse
	}
	if phase, ends := pod.Annotations[PhaseAnnotation]; ends {
		status.Phase, ready = corev1.PodPhase(phase), corev1.ConditionFalse
	}
	started := metav1.NewTime(pod.CreationTimestamp.Truncate(time.Second))
	if len(status.Conditions) == 0 || status.Conditions[0].Type != corev1.PodReady {
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: started}}
	} else if condition := &status.Conditions[0]; condition.Status != ready {
		// Times are stored in seconds, and a change must still come after the start.
		condition.Status, condition.LastTransitionTime = ready, metav1.NewTime(condition.LastTransitionTime.Add(time.Second))
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	if reason := k.stuck[pod.UID]; reason != "" {
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready == corev1.ConditionTrue, State: state})
	}
	return status
}
