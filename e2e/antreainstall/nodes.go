package antreainstall

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// These functions do to a Node what its kubelet and the node lifecycle controller would. Neither runs in a test.

// Node returns an object that names a node.
func Node(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }

// JoinNode adds a ready node with extra labels.
func JoinNode(ctx context.Context, cluster client.Client, name string, labels map[string]string) error {
	node := lab.NewNode(name, "zone-1")
	maps.Copy(node.Labels, labels)
	if err := cluster.Create(ctx, node); err != nil {
		return err
	}
	// The API server taints every new node as not ready.
	return setTaints(ctx, cluster, name, "null")
}

// KillNode makes a node unreachable. Its pods become unready, new ones stay Pending, and deleted ones stay Terminating.
func KillNode(ctx context.Context, cluster client.Client, name string) error {
	if err := setReadiness(ctx, cluster, name, corev1.ConditionUnknown); err != nil {
		return err
	}
	const taints = "[{key: %[1]s, effect: NoSchedule}, {key: %[1]s, effect: NoExecute}]"
	return setTaints(ctx, cluster, name, fmt.Sprintf(taints, corev1.TaintNodeUnreachable))
}

// ReviveNode undoes KillNode. The node has rebooted, so its containers start again.
func ReviveNode(ctx context.Context, cluster client.Client, name string) error {
	if err := setReadiness(ctx, cluster, name, corev1.ConditionTrue); err != nil {
		return err
	}
	return setTaints(ctx, cluster, name, "null")
}

func setReadiness(ctx context.Context, cluster client.Client, name string, status corev1.ConditionStatus) error {
	patch := fmt.Sprintf("status: {conditions: [{type: Ready, status: '%s', lastTransitionTime: '%s'}]}",
		status, time.Now().UTC().Format(time.RFC3339))
	return cluster.Status().Patch(ctx, Node(name), lab.MergePatch(patch))
}

func setTaints(ctx context.Context, cluster client.Client, name, taints string) error {
	return cluster.Patch(ctx, Node(name), lab.MergePatch("spec: {taints: "+taints+"}"))
}
