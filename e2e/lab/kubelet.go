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
	// hosts holds the host part of each pod's addresses. No number is reused.
	hosts map[types.UID]int
	// waitReasons holds the reason why a pod's containers wait.
	waitReasons map[types.UID]string
}

// Node returns the name of the cluster's first node, which gets every pod that asks for no other.
// The name is the same in every lab cluster, as it often is in kind clusters.
func (c *Cluster) Node() string { return "node-1" }

// Zone returns the zone of the cluster's nodes.
func (c *Cluster) Zone() string { return fmt.Sprintf("zone-%d", c.number) }

// AddNode creates a ready node.
func (c *Cluster) AddNode(ctx context.Context) error {
	c.nodes++
	return c.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprint("node-", c.nodes),
			Labels: map[string]string{corev1.LabelTopologyZone: c.Zone(), corev1.LabelOSStable: "linux"},
		},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	})
}

// OnPodStart sets a rule that the kubelet calls for each new pod. If the rule returns a reason, such as
// CrashLoopBackOff, the pod's containers wait for ever with that reason. A nil rule lets every pod start.
func (c *Cluster) OnPodStart(rule func(*corev1.Pod) string) { c.startRule.Store(&rule) }

func (c *Cluster) startKubelet(ctx context.Context) error {
	for !c.Nodeless && c.nodes < max(c.Nodes, 1) {
		if err := c.AddNode(ctx); err != nil {
			return err
		}
	}
	return c.RunControllers(ctx, func(mgr manager.Manager) error {
		if err := touchTerminatingCRDs(mgr); err != nil {
			return err
		}
		k := &kubelet{
			client:      mgr.GetClient(),
			cluster:     c,
			hosts:       map[types.UID]int{},
			waitReasons: map[types.UID]string{},
		}
		return builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(mgr.GetClient(), k))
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

// nodeFor schedules a pod. The only affinity that it understands is the one that a DaemonSet gives to its pods.
func (k *kubelet) nodeFor(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil {
		return k.cluster.Node()
	}
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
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
			k.waitReasons[pod.UID] = (*rule)(pod)
		}
	}
	host := k.hosts[pod.UID]
	network := 100 + k.cluster.number
	status := *pod.Status.DeepCopy()
	status.Phase = corev1.PodRunning
	status.PodIP = fmt.Sprintf("10.%d.%d.%d", network, host/256, host%256)
	status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	if k.cluster.DualStack {
		status.PodIPs = append(status.PodIPs, corev1.PodIP{IP: fmt.Sprintf("fd00:%d::%x", network, host)})
	}
	ready := corev1.ConditionTrue
	if metav1.HasAnnotation(pod.ObjectMeta, UnreadyAnnotation) || k.waitReasons[pod.UID] != "" {
		ready = corev1.ConditionFalse
	}
	if phase, ends := pod.Annotations[PhaseAnnotation]; ends {
		status.Phase = corev1.PodPhase(phase)
		ready = corev1.ConditionFalse
	}
	started := metav1.NewTime(pod.CreationTimestamp.Truncate(time.Second))
	if len(status.Conditions) == 0 || status.Conditions[0].Type != corev1.PodReady {
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: started}}
	} else if condition := &status.Conditions[0]; condition.Status != ready {
		// Times are stored in seconds, and a change must still come after the start.
		condition.Status = ready
		condition.LastTransitionTime = metav1.NewTime(condition.LastTransitionTime.Add(time.Second))
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	if reason := k.waitReasons[pod.UID]; reason != "" {
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name:  container.Name,
			Image: container.Image,
			Ready: ready == corev1.ConditionTrue,
			State: state,
		})
	}
	return status
}
