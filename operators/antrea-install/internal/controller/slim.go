package controller

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// The cache holds a pod and a Node for every node, so these transforms drop what the operator does not read.

// slimPod keeps a pod's owner, its node, the config that it mounts, and what tells why it is not ready.
func slimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	spec := corev1.PodSpec{NodeName: fleet.NodeNameOf(pod), Volumes: render.ConfigVolumes(pod.Spec)}
	status := corev1.PodStatus{
		InitContainerStatuses: slimContainers(pod.Status.InitContainerStatuses),
		ContainerStatuses:     slimContainers(pod.Status.ContainerStatuses),
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady || condition.Type == corev1.PodScheduled {
			status.Conditions = append(status.Conditions, condition)
		}
	}
	pod.ManagedFields, pod.Annotations, pod.Spec, pod.Status = nil, nil, spec, status
	return pod, nil
}

func slimContainers(containers []corev1.ContainerStatus) []corev1.ContainerStatus {
	var slim []corev1.ContainerStatus
	for _, container := range containers {
		slim = append(slim, corev1.ContainerStatus{
			Name:                 container.Name,
			Image:                container.Image,
			Ready:                container.Ready,
			RestartCount:         container.RestartCount,
			State:                container.State,
			LastTerminationState: container.LastTerminationState,
		})
	}
	return slim
}

// slimNode keeps a node's labels, its taints and its condition Ready, without the heartbeat.
func slimNode(object any) (any, error) {
	node, ok := object.(*corev1.Node)
	if !ok {
		return object, nil
	}
	ready := fleet.ReadyConditionOf(node)
	ready.LastHeartbeatTime = metav1.Time{}
	node.ManagedFields, node.Annotations = nil, nil
	node.Spec = corev1.NodeSpec{Taints: node.Spec.Taints}
	node.Status = corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}}
	return node, nil
}
