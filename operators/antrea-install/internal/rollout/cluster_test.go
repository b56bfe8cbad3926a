package rollout

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// This file models Kubernetes: the workloads' controllers, the nodes and their kubelets. Each acts only when told to.

type template struct {
	version release.Version
	gossip  config.Gossip
	config  int
}

func (t template) hash() string { return fmt.Sprint(t.version, t.gossip, t.config) }

type pod struct {
	template
	// id is the pod's UID, and version rises with each change to it.
	id, resourceVersion          int
	created, started, since      time.Time
	ready, wasReady, terminating bool
	// isLate is true if the operator could not replace the pod in time, because its node was down or not yet seen.
	isLate bool
}

func (p *pod) isCrashing() bool { return p.config == broken && !p.started.IsZero() }
func (p *pod) name() string     { return fmt.Sprint("pod-", p.id) }

// run starts the containers, or probes them.
func (p *pod) run(now time.Time, isConnected bool) {
	if p.started.IsZero() {
		p.started = now
		p.resourceVersion++
		return
	}
	p.setReady(now, isConnected && !p.isCrashing())
}

func (p *pod) setReady(now time.Time, ready bool) {
	if p.ready != ready {
		p.ready, p.wasReady, p.since = ready, true, now
		p.resourceVersion++
	}
}

func (p *pod) object(node string) corev1.Pod {
	container := corev1.ContainerStatus{}
	switch {
	case p.isCrashing():
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	case !p.started.IsZero():
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.started)}
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: "False", LastTransitionTime: metav1.NewTime(p.since)}
	if p.ready {
		ready.Status = "True"
	}
	object := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: p.name(), UID: types.UID(p.name()), ResourceVersion: fmt.Sprint(p.resourceVersion),
			CreationTimestamp: metav1.NewTime(p.created),
			Labels:            map[string]string{appsv1.ControllerRevisionHashLabelKey: p.hash()},
		},
		Spec: corev1.PodSpec{NodeName: node},
		Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{ready}, ContainerStatuses: []corev1.ContainerStatus{container},
		},
	}
	if p.terminating {
		object.DeletionTimestamp = &metav1.Time{}
	}
	return object
}

type node struct {
	name, zone       string
	isCanary, isDown bool
	since            time.Time
	pod              *pod
	info             fleet.AgentInfo
	// isUnseen is true if something other than the operator has changed the node since the cache was filled.
	isUnseen bool
}

func (n *node) isConfirmed() bool { return n.info.Pod == n.pod.name() && len(n.info.NotTrue) == 0 }

func (n *node) object() corev1.Node {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: "True", LastTransitionTime: metav1.NewTime(n.since)}
	if n.isDown {
		ready.Status = "Unknown"
	}
	labels := map[string]string{corev1.LabelTopologyZone: n.zone, "canary": fmt.Sprint(n.isCanary)}
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: labels},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}},
	}
}

// workload has a generation of 0 until it is created.
type workload struct {
	template             template
	generation, observed int64
}

func (w *workload) apply(to template) {
	if w.template != to {
		w.template = to
		w.generation++
	}
}

type kubernetes struct {
	now                time.Time
	nodes              []*node
	agents, controller workload
	// The statuses are as the workloads' controllers last wrote them.
	agentStatus      appsv1.DaemonSetStatus
	controllerStatus status.Workload
	controllerPod    *pod
	pods             int
}

// tick gives each event its own time.
func (k *kubernetes) tick() time.Time {
	k.now = k.now.Add(10 * time.Millisecond)
	return k.now
}

func (k *kubernetes) newPod(from template) *pod {
	k.pods++
	return &pod{template: from, id: k.pods, created: k.tick(), since: k.now}
}

func (k *kubernetes) join(zone string, isCanary bool) {
	name := fmt.Sprintf("node-%02d", len(k.nodes))
	k.nodes = append(k.nodes, &node{name: name, zone: zone, isCanary: isCanary, since: k.tick(), isUnseen: true})
}

func (k *kubernetes) setDown(n *node, isDown bool) {
	if n.isDown == isDown {
		return
	}
	n.isDown, n.since, n.isUnseen = isDown, k.tick(), true
	if n.pod != nil {
		n.pod.isLate = true
		n.pod.setReady(k.now, false)
	}
}

func (k *kubernetes) liveNodes() []*node {
	return slices.DeleteFunc(slices.Clone(k.nodes), func(n *node) bool { return n.isDown })
}

// syncAgents is the controller of a DaemonSet with the strategy OnDelete.
func (k *kubernetes) syncAgents() {
	if k.agents.generation == 0 {
		return
	}
	k.agents.observed = k.agents.generation
	k.agentStatus = appsv1.DaemonSetStatus{
		ObservedGeneration: k.agents.observed, DesiredNumberScheduled: int32(len(k.nodes)),
	}
	for _, n := range k.nodes {
		if n.pod == nil {
			n.pod = k.newPod(k.agents.template)
			n.pod.isLate = n.isDown || n.isUnseen
		}
		if n.pod.ready {
			k.agentStatus.NumberReady++
		}
	}
}

// syncController is the controller of a Deployment with the strategy Recreate.
func (k *kubernetes) syncController() {
	if k.controller.generation == 0 {
		return
	}
	if k.controllerPod == nil || k.controllerPod.template != k.controller.template {
		k.controllerPod = k.newPod(k.controller.template)
	}
	k.controller.observed = k.controller.generation
	k.controllerStatus = status.Workload{Desired: 1, Updated: 1}
	if k.controllerPod.ready {
		k.controllerStatus.Available = 1
	}
}

func (k *kubernetes) runController() {
	if k.controllerPod != nil {
		k.controllerPod.run(k.tick(), true)
	}
}

// runAgent is a node's kubelet, and its agent. An agent is ready only while the controller is.
func (k *kubernetes) runAgent(n *node) {
	p := n.pod
	switch {
	case n.isDown || p == nil:
	case p.terminating:
		n.pod = nil
	case p.ready && n.info.Pod != p.name():
		n.info, n.isUnseen = fleet.AgentInfo{Pod: p.name()}, true
		if p.config == unconfirmed {
			n.info.NotTrue = []string{"OpenflowConnectionUp"}
		}
	default:
		wasReady := p.ready
		p.run(k.tick(), k.controllerPod != nil && k.controllerPod.ready)
		n.isUnseen = n.isUnseen || wasReady && !p.ready
	}
}
