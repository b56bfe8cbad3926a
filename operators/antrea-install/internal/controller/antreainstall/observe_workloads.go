package antreainstall

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list

// antreaLabels are on every pod of Antrea's, and on the revisions of its DaemonSets.
var antreaLabels = client.MatchingLabels{"app": "antrea"}

// observeWorkloads reads the workloads from the API server, because just after a change a cache could show them as
// rolled out. Pods and nodes come from the cache, and must not be changed.
func (r *Reconciler) observeWorkloads(
	ctx context.Context, namespace string, labelled plan.Objects,
) (plan.Workloads, error) {
	w := plan.Workloads{
		Agents:     &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: release.AgentName}},
		Controller: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: release.ControllerName}},
	}
	for _, object := range []client.Object{w.Agents, w.Controller} {
		err := r.live.Get(ctx, client.ObjectKeyFromObject(object), object)
		if client.IgnoreNotFound(err) != nil {
			return plan.Workloads{}, err
		}
	}
	var err error
	w.AgentTemplate, err = r.currentTemplate(ctx, w.Agents)
	if err != nil {
		return plan.Workloads{}, err
	}
	if w.Agents.UID != "" && labelled[agentInfoCRD] != nil {
		w.AgentInfos, w.AgentInfosErr = r.observeAgentInfos(ctx)
	}

	var nodes corev1.NodeList
	if err := r.cached.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return plan.Workloads{}, err
	}
	var pods corev1.PodList
	err = r.cached.List(ctx, &pods, client.InNamespace(namespace), antreaLabels, client.UnsafeDisableDeepCopy)
	if err != nil {
		return plan.Workloads{}, err
	}
	w.Nodes, w.ReadAt = nodes.Items, time.Now()
	// The list is large and is this reconcile's own, so it is filtered in place.
	w.AgentPods = pods.Items[:0]
	for i := range pods.Items {
		switch pod := &pods.Items[i]; {
		case metav1.IsControlledBy(pod, w.Agents):
			w.AgentPods = append(w.AgentPods, *pod)
		case isControllerPod(pod):
			w.ControllerPods = append(w.ControllerPods, *pod)
		}
	}
	if err := r.markDeleted(ctx, w.AgentPods); err != nil {
		return plan.Workloads{}, err
	}
	return w, nil
}

// isControllerPod reports whether a pod belongs to one of the Deployment's ReplicaSets, which are named after it.
func isControllerPod(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	name := release.ControllerName + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	return owner != nil && owner.Kind == "ReplicaSet" && owner.Name == name
}

// currentTemplate returns the hash that the DaemonSet gives to new pods, or "" if its controller is behind.
// That controller makes the current revision the highest before it reports a generation as observed.
func (r *Reconciler) currentTemplate(ctx context.Context, set *appsv1.DaemonSet) (string, error) {
	if set.UID == "" || set.Status.ObservedGeneration < set.Generation {
		return "", nil
	}
	var revisions appsv1.ControllerRevisionList
	if err := r.live.List(ctx, &revisions, client.InNamespace(set.Namespace), antreaLabels); err != nil {
		return "", fmt.Errorf("listing the revisions of DaemonSet %s: %w", set.Name, err)
	}
	var current appsv1.ControllerRevision
	for _, revision := range revisions.Items {
		if metav1.IsControlledBy(&revision, set) && revision.Revision > current.Revision {
			current = revision
		}
	}
	return current.Labels[appsv1.ControllerRevisionHashLabelKey], nil
}
