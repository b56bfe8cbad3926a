package plan

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// simulated is the UID of a workload that only a simulation has created.
const simulated = "simulated"

// RolledOut returns the cluster as it would be once a step's workloads have been applied, and every pod on a Ready
// node has been replaced and is healthy. It leaves Labelled as it is.
func (c Cluster) RolledOut(step Step) (Cluster, error) {
	c.State = step.State
	w := &c.Workloads
	if step.Desired.Controller != nil {
		deployment, err := release.Convert[*appsv1.Deployment](step.Desired.Controller)
		if err != nil {
			return c, err
		}
		replicas := ptr.Deref(deployment.Spec.Replicas, 1)
		deployment.UID = cmp.Or(w.Controller.UID, simulated)
		deployment.Status = appsv1.DeploymentStatus{
			Replicas: replicas, UpdatedReplicas: replicas, AvailableReplicas: replicas,
		}
		w.Controller, w.ControllerPods = deployment, nil
	}
	if step.Desired.Agent == nil {
		return c, nil
	}

	set, err := release.Convert[*appsv1.DaemonSet](step.Desired.Agent)
	if err != nil {
		return c, err
	}
	set.UID = cmp.Or(w.Agents.UID, simulated)
	w.Agents, w.AgentTemplate = set, release.ShortDigest(set.Spec.Template)
	w.AgentInfos, w.AgentInfosErr = nil, nil
	live := w.Fleet(&c.State).Live.Names()
	set.Status = appsv1.DaemonSetStatus{DesiredNumberScheduled: int32(len(live)), NumberReady: int32(len(live))}
	isLive := func(node string) bool {
		_, found := slices.BinarySearch(live, node)
		return found
	}

	w.AgentPods = slices.DeleteFunc(slices.Clone(w.AgentPods), func(pod corev1.Pod) bool {
		return isLive(pod.Spec.NodeName)
	})
	readySince := w.ReadAt.Add(-time.Duration(c.State.Limits.MinReadySeconds) * time.Second)
	for _, node := range live {
		w.AgentPods = append(w.AgentPods, readyAgent(set, w.AgentTemplate, node, readySince))
	}
	// In a first install, the nodes become Ready with their agents.
	w.Nodes = slices.Clone(w.Nodes)
	for i := range w.Nodes {
		if isLive(w.Nodes[i].Name) {
			w.Nodes[i].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
	}
	return c, nil
}

func readyAgent(set *appsv1.DaemonSet, template, node string, since time.Time) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace,
			Name:      set.Name + "-" + node,
			Labels:    map[string]string{appsv1.ControllerRevisionHashLabelKey: template},
		},
		Spec: corev1.PodSpec{NodeName: node, Volumes: set.Spec.Template.Spec.Volumes},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(since)},
		}},
	}
}
