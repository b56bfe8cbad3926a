package plan

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestControllerIsEvictedOnlyFromADeadNodeThatBlocksItsRollout(t *testing.T) {
	p, digest := newPlanner()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		node        corev1.ConditionStatus
		gracePeriod int64
		graceLeft   time.Duration
		isRolledOut bool
		evicted     bool
	}{
		"an unreachable node":          {node: corev1.ConditionUnknown, gracePeriod: 30, evicted: true},
		"a node whose kubelet reports": {node: corev1.ConditionFalse, gracePeriod: 30},
		"which never stops the pod":    {node: corev1.ConditionFalse, gracePeriod: 30, graceLeft: -time.Hour, evicted: true},
		"a Ready node":                 {node: corev1.ConditionTrue, gracePeriod: 30, graceLeft: -time.Hour},
		"within the grace period":      {node: corev1.ConditionUnknown, gracePeriod: 30, graceLeft: time.Second},
		"a pod that a finalizer holds": {node: corev1.ConditionUnknown},
		"no rollout":                   {node: corev1.ConditionUnknown, gracePeriod: 30, isRolledOut: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := settledCluster(p, digest)
			w := &cluster.Workloads
			w.ReadAt = now
			w.Nodes = append(w.Nodes, corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: "down"},
				Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: c.node}}},
			})
			w.ControllerPods = []corev1.Pod{{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: "kube-system", Name: "old", UID: "uid",
					DeletionTimestamp: new(metav1.NewTime(now.Add(c.graceLeft))), DeletionGracePeriodSeconds: &c.gracePeriod,
				},
				Spec: corev1.PodSpec{NodeName: "down"},
			}}
			if !c.isRolledOut {
				w.Controller.Status.UpdatedReplicas = 0
			}

			step := must(p.NextStep(cluster, nil))
			if c.evicted {
				g.Expect(step.Evictions).To(ConsistOf(Eviction{Node: "down", Namespace: "kube-system", Name: "old", UID: "uid"}))
			} else {
				g.Expect(step.Evictions).To(BeEmpty())
			}
			if c.graceLeft > 0 {
				g.Expect(step.RecheckAt).To(ContainElement(now.Add(c.graceLeft)))
			}
		})
	}
}
