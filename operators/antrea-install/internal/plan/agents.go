package plan

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// notReadyPatience is how long the kubelet of a NotReady node gets to stop a pod, beyond the pod's grace period.
// By default, Kubernetes too replaces the pods of such a node after this time.
const notReadyPatience = 5 * time.Minute

// Eviction removes a terminating pod of the controller from a node that is down, without waiting for the kubelet.
// The Deployment has the strategy Recreate, so it would otherwise start no controller until the node returns.
type Eviction struct {
	Node, Namespace, Name string
	UID                   types.UID
}

// String describes the action to a user.
func (e Eviction) String() string {
	return fmt.Sprintf("force-delete pod %s/%s, which cannot finish terminating on %s", e.Namespace, e.Name, e.Node)
}

// judge refuses a candidate that the rollout cannot use, and passes any other to accept.
func (p Planner) judge(cluster Cluster, candidate Candidate) Step {
	settings := candidate.Spec.Rollout
	if _, err := fleet.CanarySelector(settings); err != nil {
		err = reconcile.NeedsUser(render.ReasonInvalidSpec, "spec.rollout.canary.nodeSelector: %w", err)
		return Step{State: cluster.State, SpecErr: err}
	}
	hasFailed := cluster.State.HasFailed(candidate.Revision)
	if hasFailed && settings.Canary != nil && settings.Canary.AutoRevert {
		return Step{State: cluster.State, SpecErr: cluster.State.Failure.Err()}
	}

	step := p.accept(cluster, candidate)
	if step.State.Target == candidate.Revision.ID() {
		step.State.Failure = rollout.Failure{}
	}
	return step
}

// planPods fills in the step's deletions of pods.
func (p Planner) planPods(cluster Cluster, step *Step, observed rollout.Observed) {
	workloads, state := cluster.Workloads, &step.State
	agents := workloads.Fleet(state)
	// A new agent could not talk to the others with a wrong IPsec key.
	observed.Agents.Current = observed.Agents.Current && p.agentsAreInSync(cluster, step) && step.KeyErr == nil
	step.Agents = state.PlanAgents(agents, observed)
	step.RecheckAt = []time.Time{agents.Recheck(), step.Agents.RecheckAt}
	if state.IsReverting() && !observed.ControllerStable {
		step.RecheckAt = append(step.RecheckAt, workloads.controllerStableAt())
	}

	step.Evictions = nil
	if step.Desired.Controller == nil || observed.Controller.Replaced() {
		return
	}
	for _, pod := range workloads.ControllerPods {
		ready := workloads.nodeReadiness(pod)
		// Once the grace period is 0, only a finalizer holds the pod.
		if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 || ready == corev1.ConditionTrue {
			continue
		}
		due := pod.DeletionTimestamp.Time
		if ready == corev1.ConditionFalse {
			due = due.Add(notReadyPatience)
		}
		if workloads.ReadAt.Before(due) {
			step.RecheckAt = append(step.RecheckAt, due)
			continue
		}
		eviction := Eviction{Node: pod.Spec.NodeName, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
		step.Evictions = append(step.Evictions, eviction)
	}
}

// agentsAreInSync reports whether the live DaemonSet is the desired one.
// A template that somebody has edited makes every pod look outdated, and must be repaired rather than rolled out.
func (p Planner) agentsAreInSync(cluster Cluster, step *Step) bool {
	live, cached := cluster.Workloads.Agents, cluster.Labelled[release.AgentKey(cluster.Namespace)]
	if step.Desired.Agent == nil || cached == nil || live.DeletionTimestamp != nil {
		return false
	}
	isSameSpec := cached.GetUID() == live.UID && cached.GetGeneration() == live.Generation
	return isSameSpec && p.managerFor(&step.State).InSync(step.Desired.Agent, cached)
}
