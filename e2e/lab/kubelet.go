package lab

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// NodeNameField selects pods by their node.
const NodeNameField = "spec.nodeName"

// retryPeriod is how often the kubelet tries again to start containers that have failed.
const retryPeriod = time.Second

// kubelet stands in for the scheduler, the kubelets of a cluster's nodes, and the collector of pods that have no node.
type kubelet struct {
	client  client.Client
	cluster *Cluster
}

// Node returns the name of the cluster's first node, which gets every pod that asks for no other.
// The name is the same in every lab cluster, as it often is in kind clusters.
func (c *Cluster) Node() string { return nodeName(0) }

// Zone returns the zone of the cluster's nodes.
func (c *Cluster) Zone() string { return fmt.Sprintf("zone-%d", c.number) }

// NewNode returns a ready Linux node.
func NewNode(name, zone string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: map[string]string{
				corev1.LabelHostname:     name,
				corev1.LabelOSStable:     "linux",
				corev1.LabelTopologyZone: zone,
			},
		},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// NodeReadiness returns the status of a node's Ready condition, or "" if it has none.
// Unknown means that the node's kubelet does not report. False comes from a kubelet that runs.
func NodeReadiness(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return ""
}

// IndexPodsByNode lets a manager's cache list pods by NodeNameField.
func IndexPodsByNode(ctx context.Context, mgr manager.Manager) error {
	return mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, NodeNameField, func(pod client.Object) []string {
		return []string{pod.(*corev1.Pod).Spec.NodeName}
	})
}

func (c *Cluster) startKubelet(ctx context.Context) error {
	if !c.Nodeless {
		for i := range max(c.Nodes, 1) {
			if err := c.Create(ctx, NewNode(nodeName(i), c.Zone())); err != nil {
				return err
			}
		}
	}
	return c.RunControllers(ctx, func(mgr manager.Manager) error {
		if err := touchTerminatingCRDs(mgr); err != nil {
			return err
		}
		if err := IndexPodsByNode(ctx, mgr); err != nil {
			return err
		}
		k := &kubelet{client: mgr.GetClient(), cluster: c}
		return builder.ControllerManagedBy(mgr).
			For(&corev1.Pod{}).
			Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(k.podsOn)).
			Complete(reconcile.AsReconciler(mgr.GetClient(), k))
	})
}

func (k *kubelet) podsOn(ctx context.Context, node client.Object) (requests []reconcile.Request) {
	var pods corev1.PodList
	// The cache fails only while the manager stops.
	_ = k.client.List(ctx, &pods, client.MatchingFields{NodeNameField: node.GetName()})
	for _, pod := range pods.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&pod)})
	}
	return requests
}

func (k *kubelet) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	node, err := k.nodeOf(ctx, pod)
	isOrphan := apierrors.IsNotFound(err)
	if err != nil && !isOrphan {
		return reconcile.Result{}, err
	}
	isDown := NodeReadiness(node) == corev1.ConditionUnknown
	switch {
	case isOrphan, !pod.DeletionTimestamp.IsZero() && !isDown:
		err = k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case pod.Spec.NodeName == "":
		err = k.client.SubResource("binding").Create(ctx, pod, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
			Target:     corev1.ObjectReference{Kind: "Node", Name: k.nodeFor(ctx, pod)},
		})
	default:
		return k.reconcileStatus(ctx, pod, isDown)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// nodeOf returns an empty node for a pod that has none yet, and in a cluster whose nodes are the caller's.
func (k *kubelet) nodeOf(ctx context.Context, pod *corev1.Pod) (*corev1.Node, error) {
	node := &corev1.Node{}
	if k.cluster.Nodeless || pod.Spec.NodeName == "" {
		return node, nil
	}
	key := client.ObjectKey{Name: pod.Spec.NodeName}
	err := k.client.Get(ctx, key, node)
	if apierrors.IsNotFound(err) {
		// The cache may not have a new node yet.
		err = k.cluster.Get(ctx, key, node)
	}
	return node, err
}

func (k *kubelet) reconcileStatus(ctx context.Context, pod *corev1.Pod, nodeIsDown bool) (reconcile.Result, error) {
	status, retry, err := k.cluster.PodStatus(ctx, pod, nodeIsDown)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !equality.Semantic.DeepEqual(status, pod.Status) {
		pod.Status = status
		err = k.client.Status().Update(ctx, pod)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if retry {
		return reconcile.Result{RequeueAfter: retryPeriod}, nil
	}
	return reconcile.Result{}, nil
}

// nodeFor schedules a pod. The only affinity that it understands is the one that a DaemonSet gives to its pods.
// Any other pod goes to the first node, or to the next that is ready while that one is not.
func (k *kubelet) nodeFor(ctx context.Context, pod *corev1.Pod) string {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				return field.Values[0]
			}
		}
	}
	for i := range k.cluster.Nodes {
		var node corev1.Node
		err := k.client.Get(ctx, client.ObjectKey{Name: nodeName(i)}, &node)
		if err == nil && NodeReadiness(&node) == corev1.ConditionTrue {
			return node.Name
		}
	}
	return k.cluster.Node()
}

func nodeName(index int) string { return fmt.Sprint("node-", index+1) }
