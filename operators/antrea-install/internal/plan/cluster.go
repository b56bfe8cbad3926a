package plan

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// stableAfter is how long the controller must have been ready before it is ruled out as the cause of unready agents.
const stableAfter = 2 * time.Minute

// Objects holds objects by their keys.
type Objects map[apply.Key]*unstructured.Unstructured

// Cluster is what every reconcile observes, whatever the spec says. The planners do not change it.
type Cluster struct {
	// State is the stored state of the rollout. It is empty before the first spec is accepted.
	State rollout.State
	// Namespace is Antrea's. It is the spec's until one has been accepted, and then it never changes.
	Namespace string
	// Labelled holds the cached objects that have the operator's label, in Namespace or in none.
	Labelled  Objects
	Workloads Workloads
	// NodeMTU is the MTU of the operator's node, or 0 if it is not known.
	NodeMTU int

	// Key is zero unless Planner.NeedsKey is true.
	Key ObservedKey
	// Stranded holds the listings of Planner.StrandedKinds, by the names of their CRDs.
	Stranded map[string]Listing
	// CA is the one that Antrea's controller has published. It is read only if there are objects in LackingCA.
	CA string
}

// IsTakeover reports whether agents run that no accepted spec has installed.
func (c Cluster) IsTakeover() bool { return c.State.Target == "" && c.Workloads.Agents.UID != "" }

// FixedMTU returns the defaultMTU that is in force, or 0. runningFiles is the agents' config in a takeover.
func (c Cluster) FixedMTU(runningFiles map[string]string) int {
	if c.IsTakeover() {
		return render.MTUOf(runningFiles)
	}
	if active := c.State.ActiveProfile(c.Workloads.IsServing()); active != nil {
		return active.Network.Agent.Int(config.KeyMTU)
	}
	return 0
}

// Link returns the nodes' link. linkMTU is the spec's field, which is 0 by default.
func (c Cluster) Link(linkMTU int32, platform render.Platform) config.Link {
	return config.Link{MTU: cmp.Or(int(linkMTU), c.NodeMTU), IPv6: platform.HasIPv6()}
}

// Workloads holds Antrea's two workloads, their pods and the nodes. A workload that does not exist has a name but no
// UID.
type Workloads struct {
	Agents     *appsv1.DaemonSet
	Controller *appsv1.Deployment
	// AgentPods and ControllerPods hold the pods that the workloads own, terminating ones included.
	AgentPods, ControllerPods []corev1.Pod
	// AgentTemplate is the hash of the DaemonSet's current revision, or "" until its controller has observed it.
	AgentTemplate string
	Nodes         []corev1.Node
	// AgentInfos holds the AntreaAgentInfos by name. AgentInfosErr says why they cannot be read.
	AgentInfos    map[string]fleet.AgentInfo
	AgentInfosErr error
	ReadAt        time.Time
}

// IsServing reports whether any agent is ready.
func (w Workloads) IsServing() bool { return w.Agents.Status.NumberReady > 0 }

// Fleet returns the agents by node, under the state's limits.
func (w Workloads) Fleet(state *rollout.State) fleet.Fleet {
	return fleet.Observe(fleet.Input{
		DaemonSet:      w.Agents,
		Template:       w.AgentTemplate,
		Pods:           w.AgentPods,
		Nodes:          w.Nodes,
		AgentInfos:     w.AgentInfos,
		Settings:       state.Limits,
		IsFirstInstall: state.IsFirstInstall(),
		Now:            w.ReadAt,
	})
}

// Compare returns how far the workloads are from the desired objects, under the state's limits and overrides.
func (w Workloads) Compare(state *rollout.State, desired render.Objects) rollout.Observed {
	agents := w.Fleet(state)
	// Without their reports, no agent is known to be healthy.
	agents.Workload.Observed = agents.Workload.Observed && w.AgentInfosErr == nil
	controllerPods := slices.DeleteFunc(slices.Clone(w.ControllerPods), w.isOnUnreachableNode)
	stableAt := w.controllerStableAt()
	return rollout.Observed{
		Controller: rollout.Component{
			Workload: status.OfDeployment(w.Controller, controllerPods),
			Current:  hasTemplate(w.Controller, desired.Controller),
		},
		Agents:           rollout.Component{Workload: agents.Workload, Current: hasTemplate(w.Agents, desired.Agent)},
		BecameUnready:    agents.BecameUnready(),
		MaxUnavailable:   agents.Limit,
		ControllerStable: !stableAt.IsZero() && !w.ReadAt.Before(stableAt),
		AgentsServe:      agents.IsServing(),
		AgentsAreStuck:   agents.IsStuck(),
		IgnoreUnready:    state.HasOverride(v1.UnreadyAgents),
	}
}

// controllerStableAt returns when the controller will have been ready for stableAfter, or zero if it is not ready.
func (w Workloads) controllerStableAt() time.Time {
	for _, pod := range w.ControllerPods {
		for _, condition := range pod.Status.Conditions {
			isReady := condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
			if isReady && pod.DeletionTimestamp == nil {
				return condition.LastTransitionTime.Add(stableAfter)
			}
		}
	}
	return time.Time{}
}

func (w Workloads) isOnUnreachableNode(pod corev1.Pod) bool {
	return w.nodeReadiness(pod) == corev1.ConditionUnknown
}

// nodeReadiness is true if the pod has no node, or if its Node is gone. Kubernetes removes such pods itself.
func (w Workloads) nodeReadiness(pod corev1.Pod) corev1.ConditionStatus {
	for i := range w.Nodes {
		if w.Nodes[i].Name == pod.Spec.NodeName {
			return fleet.ReadyConditionOf(&w.Nodes[i]).Status
		}
	}
	return corev1.ConditionTrue
}

// hasTemplate reports whether a workload has the desired pod template. It is true if the rollout leaves it alone.
func hasTemplate(live metav1.Object, desired *unstructured.Unstructured) bool {
	const key = render.TemplateAnnotation
	return desired == nil || live.GetAnnotations()[key] == desired.GetAnnotations()[key]
}
