package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

const defaultProgressDeadline = 10 * time.Minute

// AgentInfo is what an agent says of itself in its node's AntreaAgentInfo.
type AgentInfo struct {
	// Pod is "" until an agent has written the object.
	Pod string
	// NotTrue names the conditions that are not true.
	NotTrue []string
}

// Input is what Observe needs. It changes none of it.
type Input struct {
	// DaemonSet has no UID if it does not exist.
	DaemonSet *appsv1.DaemonSet
	// Template is the hash of the DaemonSet's current revision, or "" until its controller has observed it.
	Template string
	// Pods holds the pods that the DaemonSet owns.
	Pods  []corev1.Pod
	Nodes []corev1.Node
	// AgentInfos holds the AntreaAgentInfos by the names of their nodes.
	AgentInfos map[string]AgentInfo
	Settings   v1.Rollout
	// IsFirstInstall is true while nodes may be NotReady only because they have never had a network.
	IsFirstInstall bool
	Now            time.Time
}

// Fleet is the agents at one moment.
type Fleet struct {
	// Live holds the Ready nodes that should run an agent, and Down the others. Both are in order of name.
	Live, Down Nodes
	// Stranded holds the nodes that keep a pod, but whose taints would keep a new one from being created.
	Stranded Nodes
	// Unseen is how many more unready agents the DaemonSet's status counts than the pods show.
	// The pods come from a cache, so those count as unavailable too.
	Unseen int
	// Limit is how many agents on Ready nodes may be unavailable.
	Limit int
	// Workload is the DaemonSet's progress, on the Ready nodes alone.
	Workload status.Workload

	template string
	settings v1.Rollout
	now      time.Time
}

// ProgressDeadline returns the setting, or its default.
func ProgressDeadline(settings v1.Rollout) time.Duration {
	return cmp.Or(time.Duration(settings.ProgressDeadlineSeconds)*time.Second, defaultProgressDeadline)
}

// MaxUnavailable returns the setting, or its default.
func MaxUnavailable(settings v1.Rollout) intstr.IntOrString {
	return ptr.Deref(settings.MaxUnavailable, intstr.FromInt32(1))
}

// CanarySelector returns the selector of the canary nodes. It matches none if there is no canary, or with an error.
func CanarySelector(settings v1.Rollout) (labels.Selector, error) {
	if settings.Canary == nil {
		return labels.Nothing(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&settings.Canary.NodeSelector)
	if err != nil {
		return labels.Nothing(), err
	}
	return selector, nil
}

// storable returns the form of a revision's hash that a Pass may hold. With IPsec, the hash may cover the chart's
// checksum of the key, and would confirm a guess of the key. It is then salted with the DaemonSet's UID.
func (in Input) storable(hash string) string {
	isIPsec := func(container corev1.Container) bool { return container.Name == release.IPsecName }
	if hash == "" || !slices.ContainsFunc(in.DaemonSet.Spec.Template.Spec.Containers, isIPsec) {
		return hash
	}
	return release.ShortDigest([]string{string(in.DaemonSet.UID), hash})
}

// Observe joins the DaemonSet's pods with their nodes.
func Observe(in Input) Fleet {
	f := Fleet{template: in.storable(in.Template), settings: in.Settings, now: in.Now}
	pods := podsByNode(in.Pods)
	placement := placementOf(in.DaemonSet)
	// A spec with an invalid selector is never accepted.
	canaries, _ := CanarySelector(in.Settings)
	unready := 0
	f.Live = make(Nodes, 0, len(in.Nodes))
	for i := range in.Nodes {
		object := &in.Nodes[i]
		pod := pods[object.Name]
		isEligible := in.DaemonSet.UID != "" && placement.allows(object)
		if !isEligible && pod == nil {
			continue
		}
		node := in.observeNode(object, pod)
		node.IsCanary = canaries.Matches(labels.Set(object.Labels))
		if isEligible && node.Health < Warming {
			unready++
		}
		switch {
		case node.IsDown:
			f.Down = append(f.Down, node)
		case !isEligible:
			f.Stranded = append(f.Stranded, node)
		default:
			f.Live = append(f.Live, node)
		}
	}
	for _, nodes := range []Nodes{f.Live, f.Down, f.Stranded} {
		slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	}

	counts := in.DaemonSet.Status
	f.Unseen = max(int(counts.DesiredNumberScheduled-counts.NumberReady)-unready, 0)
	// The CRD's schema has checked the limit's form.
	limit, _ := intstr.GetScaledValueFromIntOrPercent(new(MaxUnavailable(in.Settings)), len(f.Live), true)
	f.Limit = max(limit, 1)
	f.Workload = f.summarize(in.DaemonSet, pods)
	return f
}

func (f Fleet) summarize(set *appsv1.DaemonSet, pods map[string]*corev1.Pod) status.Workload {
	var unready []corev1.Pod
	for _, node := range f.Live {
		if node.isBroken() {
			unready = append(unready, *pods[node.Name])
		}
	}
	workload := status.OfDaemonSet(set, unready)
	workload.Observed = workload.Observed && f.template != ""
	workload.Desired = int32(len(f.Live))
	workload.Updated = int32(f.Live.count(func(n Node) bool { return n.IsUpdated }))
	workload.Outdated = int32(f.Live.count(Node.isOutdated))
	workload.Available = int32(max(f.Live.count(Node.isAvailable)-f.Unseen, 0))
	return workload
}

// podsByNode leaves out terminating pods. Of two pods on one node, the DaemonSet keeps the older.
func podsByNode(pods []corev1.Pod) map[string]*corev1.Pod {
	byNode := make(map[string]*corev1.Pod, len(pods))
	for i := range pods {
		pod := &pods[i]
		name := NodeNameOf(pod)
		other := byNode[name]
		if pod.DeletionTimestamp == nil && (other == nil || pod.CreationTimestamp.Before(&other.CreationTimestamp)) {
			byNode[name] = pod
		}
	}
	return byNode
}

func (in Input) observeNode(object *corev1.Node, pod *corev1.Pod) Node {
	ready := ReadyConditionOf(object)
	// This is how the kubelet says that the node has no CNI.
	awaitsNetwork := ready.Status == corev1.ConditionFalse && strings.Contains(ready.Message, "NetworkReady=false")
	node := Node{
		Name:          object.Name,
		Zone:          object.Labels[corev1.LabelTopologyZone],
		IsDown:        ready.Status != corev1.ConditionTrue && (!in.IsFirstInstall || !awaitsNetwork),
		IsUnreachable: ready.Status == corev1.ConditionUnknown,
	}
	if pod == nil {
		return node
	}

	template := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	node.Pod = Pod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
		Template: in.storable(template),
	}
	node.IsUpdated = in.Template != "" && template == in.Template
	in.observeHealth(&node, pod)
	if node.IsDown && node.IsUpdated && pod.CreationTimestamp.Before(&ready.LastTransitionTime) {
		node.IsLost, node.Since = true, ready.LastTransitionTime.Time
	}
	return node
}

func (in Input) observeHealth(node *Node, pod *corev1.Pod) {
	isReady := false
	node.Since = pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			isReady, node.Since = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	node.IsRunning = len(pod.Status.ContainerStatuses) > 0
	hasRestarted := false
	for _, container := range pod.Status.ContainerStatuses {
		running := container.State.Running
		node.IsRunning = node.IsRunning && running != nil
		hasRestarted = hasRestarted || running != nil && !running.StartedAt.Time.Before(node.Since)
	}

	trouble, isFailing := status.TroubleOf(pod)
	minReady := minReadyOf(in.Settings)
	switch {
	case isReady && minReady > 0 && in.Now.Before(node.Since.Add(minReady)):
		node.Health = Warming
	case isReady:
		node.Health = Available
	// A pod that waits for room often gets it.
	case isFailing && trouble.Reason != corev1.PodReasonUnschedulable:
		node.Health, node.Trouble = Failing, trouble.Message
	case node.IsRunning && !hasRestarted:
		node.Health = Unready
	default:
		node.Health = Starting
	}
	if info, exists := in.AgentInfos[node.Name]; exists && isReady {
		node.Report = info.problem(node.Name, pod.Name)
	}
}

func (info AgentInfo) problem(node, pod string) string {
	switch {
	case info.Pod != pod:
		return fmt.Sprintf("the AntreaAgentInfo %s does not name pod %s yet", node, pod)
	case len(info.NotTrue) > 0:
		return fmt.Sprintf("the AntreaAgentInfo %s does not report %s as true", node, strings.Join(info.NotTrue, " or "))
	default:
		return ""
	}
}

func minReadyOf(settings v1.Rollout) time.Duration {
	return time.Duration(settings.MinReadySeconds) * time.Second
}

// ReadyConditionOf returns a node's condition Ready. It is Unknown for a node that has never reported.
func ReadyConditionOf(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}
}

// Template returns the hash of the DaemonSet's current revision, or "" if that is not known yet.
func (f Fleet) Template() string { return f.template }

// Unavailable returns the Ready nodes whose agents are not available.
func (f Fleet) Unavailable() Nodes {
	return f.Live.where(func(n Node) bool { return !n.isAvailable() })
}

// DescribeUnavailable names the Ready nodes whose agents are not available, and the first cause. It is "" for none.
func (f Fleet) DescribeUnavailable() string {
	unavailable := f.Unavailable()
	if len(unavailable) == 0 {
		return ""
	}
	return fmt.Sprintf("no agent is available on %s (%s)", joinNames(unavailable), unavailable[0].describe())
}

// Skipped returns the nodes that keep an outdated agent for now.
func (f Fleet) Skipped() Nodes { return slices.Concat(f.Down, f.Stranded).where(Node.isOutdated) }

// BecameUnready counts the agents on Ready nodes that were ready, still run, and are no longer ready.
func (f Fleet) BecameUnready() int {
	return f.Live.count(func(n Node) bool { return n.Health == Unready })
}

// IsServing reports whether some agent works, and no more than the limit do not.
func (f Fleet) IsServing() bool {
	return f.Workload.Available > 0 && int(f.Workload.Desired-f.Workload.Available) <= f.Limit
}

// IsStuck reports whether replaced agents that will not become available use up the limit.
func (f Fleet) IsStuck() bool { return f.Live.count(f.isStuck) >= f.Limit }

func (f Fleet) isStuck(n Node) bool {
	isOverdue := f.now.Sub(n.Since) >= ProgressDeadline(f.settings)
	return n.IsUpdated && (n.Health == Failing || n.isUnhealthy() && isOverdue)
}
