package forecast

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

const namesInWarning = 5

// describeController lists the controller's restart. before is its template ahead of the step's applies.
func (s *simulation) describeController(step plan.Step, before corev1.PodTemplateSpec) {
	for _, eviction := range step.Evictions {
		s.add(preview.Action{
			Verb:        preview.Delete,
			Object:      "Pod " + eviction.Namespace + "/" + eviction.Name,
			Description: eviction.String(),
		})
	}
	live := s.Cluster.Workloads.Controller
	if live.UID == "" || step.Desired.Controller == nil {
		return
	}
	if status.OfDeployment(live, nil).Outdated > 0 || !sameTemplate(before, s.controller.current) {
		s.add(preview.Action{
			Verb:        preview.Replace,
			Object:      release.ControllerKey(s.Cluster.Namespace).String(),
			Description: "restart the controller; traffic goes on, but changes to policies wait until it is ready",
			Disruptive:  true,
		})
	}
}

// rollOut describes the agents that a step replaces, and moves the workloads to the end of the step.
func (s *simulation) rollOut(step plan.Step) (isStopped bool, err error) {
	before := s.Cluster.Workloads
	s.Cluster, err = s.Cluster.RolledOut(step)
	if err != nil || step.Desired.Agent == nil {
		return false, err
	}
	after := &s.Cluster.Workloads
	s.nameTemplate(after, before.AgentTemplate)

	// This is the moment at which the controller is ready and the DaemonSet has its template, but no agent has it yet.
	applied := *after
	applied.AgentPods, applied.Nodes = before.AgentPods, before.Nodes
	if applied.AgentTemplate == before.AgentTemplate {
		applied.AgentInfos = before.AgentInfos
	}
	state := step.State.Clone()
	agents, observed := applied.Fleet(&state), applied.Compare(&state, step.Desired)
	removed := s.describePlacement(before.Fleet(&state), agents)
	policy := state.Policy(observed)
	order := agents.Order(policy)
	s.skipped = without(order.Skipped, removed)
	isRemoved := func(pod corev1.Pod) bool { return slices.Contains(removed, pod.Spec.NodeName) }
	after.AgentPods = slices.DeleteFunc(after.AgentPods, isRemoved)

	if step.KeyErr != nil {
		return true, nil //nolint:nilerr // The plan lists this error as a refusal, and the forecast ends here.
	}
	if policy.Hold {
		after.AgentPods = slices.DeleteFunc(slices.Clone(before.AgentPods), isRemoved)
		return false, nil
	}
	next := state.PlanAgents(agents, observed)
	if next.Err != nil {
		return true, s.refuse(next.Err)
	}
	s.describeRepairs(next.Replace)
	s.describeRestarts(&state, agents, order, next.Canary != nil)
	return false, nil
}

// describeRepairs lists the broken agents that are replaced although their nodes are NotReady.
func (s *simulation) describeRepairs(replacements []fleet.Replacement) {
	var nodes []string
	for _, replacement := range replacements {
		if slices.Contains(s.skipped, replacement.Node) && !slices.Contains(s.repaired, replacement.Node) {
			nodes = append(nodes, replacement.Node)
		}
	}
	if len(nodes) > 0 {
		s.add(s.agentAction(preview.Replace, nodes, "replace the broken agents on "+countNodes(nodes)+" (NotReady)"))
		s.repaired = append(s.repaired, nodes...)
	}
}

// nameTemplate gives the agents' new pods the hash of an earlier revision, if the template has returned to that.
// The pods which still have that revision are then not replaced, as after a revert.
func (s *simulation) nameTemplate(workloads *plan.Workloads, current string) {
	simulated := workloads.AgentTemplate
	for _, hash := range slices.Concat([]string{current}, slices.Sorted(maps.Keys(s.Revisions))) {
		if template, exists := s.Revisions[hash]; exists && sameTemplate(template, s.agent.current) {
			workloads.AgentTemplate = hash
			break
		}
	}
	s.Revisions[workloads.AgentTemplate] = s.agent.current
	for i := range workloads.AgentPods {
		if pod := &workloads.AgentPods[i]; pod.Labels[appsv1.ControllerRevisionHashLabelKey] == simulated {
			pod.Labels = map[string]string{appsv1.ControllerRevisionHashLabelKey: workloads.AgentTemplate}
		}
	}
}

// describePlacement lists the nodes that get their first agent, and returns those that lose theirs.
func (s *simulation) describePlacement(before, after fleet.Fleet) (removed []string) {
	added := without(after.Live.Names(), slices.Concat(before.Live, before.Down, before.Stranded).Names())
	if len(added) > 0 {
		s.add(s.agentAction(preview.Create, added, "start an agent on "+countNodes(added)))
	}
	removed = without(after.Stranded.Names(), before.Stranded.Names())
	if len(removed) > 0 {
		action := s.agentAction(preview.Delete, removed,
			"take the agent off "+countNodes(removed)+", which its new placement excludes")
		action.Disruptive = true
		s.add(action)
	}
	return removed
}

func (s *simulation) describeRestarts(state *rollout.State, agents fleet.Fleet, order fleet.Order, hasCanary bool) {
	if state.Limits.Strategy == v1.StrategyOnDelete {
		for _, group := range order.Groups {
			s.add(s.agentAction(preview.Wait, group.Nodes,
				"wait until you delete the agents on "+countNodes(group.Nodes)+", because the strategy is OnDelete"))
		}
		return
	}
	if unavailable := outdatedNames(agents.Unavailable()); len(unavailable) > 0 && len(order.Groups) > 0 {
		s.warn("the agents on %s are not available, and count against the limit of %d, so the rollout may wait for them",
			status.JoinNames(unavailable, namesInWarning), order.Limit)
	}
	for _, group := range order.Groups {
		if hasCanary && !group.Canary {
			s.describeCanaryWaits(state)
			hasCanary = false
		}
		action := s.agentAction(preview.Replace, group.Nodes, describeGroup(state, group, order.Limit))
		action.Disruptive = true
		s.add(action)
	}
}

func describeGroup(state *rollout.State, group fleet.Group, limit int) string {
	text := "restart the agents on " + countNodes(group.Nodes)
	if group.Canary {
		text = "restart the canaries on " + countNodes(group.Nodes)
	}
	if group.Zone != "" {
		text += " in zone " + group.Zone
	}
	if len(group.Nodes) > 1 {
		text += fmt.Sprintf(", %d at a time", min(limit, len(group.Nodes)))
	}
	if state.Gossip != state.GossipFrom {
		text += ", for one step of a change to gossip encryption"
	}
	return text
}

// describeCanaryWaits lists what the other nodes wait for. One approval covers all the gossip steps of a change.
func (s *simulation) describeCanaryWaits(state *rollout.State) {
	canary, pass := state.Limits.Canary, state.Pass
	if soak := time.Duration(canary.SoakSeconds) * time.Second; soak > 0 && !pass.IsSoaked {
		s.add(s.agentAction(preview.Wait, nil, "wait until the canaries have been healthy for "+soak.String()))
	}
	if canary.ManualApproval && !pass.IsApproved && !s.isApproved && canary.Approved != pass.Change {
		s.add(s.agentAction(preview.Wait, nil, "wait until you set spec.rollout.canary.approved to status.canary.change"))
	}
	s.isApproved = true
}

func (s *simulation) describeSkipped() {
	if skipped := without(s.skipped, s.repaired); len(skipped) > 0 {
		s.add(s.agentAction(preview.Skip, skipped,
			"skip "+countNodes(skipped)+" for now; a node that is down or tainted gets its new agent when it returns"))
	}
}

func (s *simulation) hasOutdatedAgents() bool {
	return s.Cluster.Workloads.Fleet(&s.Cluster.State).Workload.Outdated > 0
}

// awaitUnreadyAgents lists the wait for the agents that hold the rollout up, and makes them ready.
func (s *simulation) awaitUnreadyAgents() {
	workloads := &s.Cluster.Workloads
	agents := workloads.Fleet(&s.Cluster.State)
	if agents.BecameUnready() <= agents.Limit {
		return
	}
	s.add(s.agentAction(preview.Wait, agents.Unavailable().Names(), fmt.Sprintf(
		"wait until no more than %d of the agents are unready, or for the override %s", agents.Limit, v1.UnreadyAgents)))
	workloads.AgentPods = slices.Clone(workloads.AgentPods)
	for i := range workloads.AgentPods {
		workloads.AgentPods[i].Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue},
		}
	}
}

func (s *simulation) agentAction(verb preview.Verb, nodes []string, description string) preview.Action {
	object := release.AgentKey(s.Cluster.Namespace).String()
	return preview.Action{Verb: verb, Object: object, Description: description, Affects: nodes}
}

// outdatedNames leaves out the nodes whose agents are absent or have just been replaced, which is no fault.
func outdatedNames(nodes fleet.Nodes) []string {
	return slices.DeleteFunc(nodes, func(n fleet.Node) bool { return n.IsUpdated || n.Health == fleet.Absent }).Names()
}

func without(names, excluded []string) []string {
	isExcluded := sets.New(excluded...)
	return slices.DeleteFunc(slices.Clone(names), isExcluded.Has)
}

func countNodes(names []string) string {
	if len(names) == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", len(names))
}
