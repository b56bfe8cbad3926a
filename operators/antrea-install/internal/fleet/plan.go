package fleet

import (
	"fmt"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// The reasons for a rollout that has stopped.
const (
	ReasonCanaryFailed  = "CanaryFailed"
	ReasonNoCanaryNodes = "NoCanaryNodes"
	ReasonNodesLost     = "NodesLost"
)

// namesInMessage is how many nodes a message names.
const namesInMessage = 5

// Pass is what must be remembered while the agents get one pod template. It is stored.
type Pass struct {
	// Template is the hash of the DaemonSet's revision. Previous is that of the gossip step before, or "".
	Template string `json:"template,omitempty"`
	Previous string `json:"previous,omitempty"`
	// Change is the name that an approval must give. The gossip steps of one change share it.
	Change     string `json:"change,omitempty"`
	IsApproved bool   `json:"approved,omitempty"`
	// HealthySince is when every canary was first seen healthy, and UnhealthySince when one was first seen not to be.
	HealthySince   time.Time `json:"healthySince,omitzero"`
	UnhealthySince time.Time `json:"unhealthySince,omitzero"`
	IsSoaked       bool      `json:"soaked,omitempty"`
	// Vacant names a canary that has had no pod since VacantSince, or is "".
	Vacant      string    `json:"vacant,omitempty"`
	VacantSince time.Time `json:"vacantSince,omitzero"`
	// IsProven is true once the template needs no canary. A node that returns later then simply gets it.
	IsProven bool `json:"proven,omitempty"`
}

// Policy is what the rollout as a whole allows.
type Policy struct {
	// Hold keeps every agent.
	Hold bool
	// IsRevert is true on the way back to a template that has worked.
	IsRevert bool
	// IsRollback is true in a revert, and in the gossip steps that come before a downgrade.
	IsRollback bool
	// SkipCanary is true if canaries would prove nothing, or protect nothing.
	SkipCanary bool
	// ControllerRuledOut is true if waiting for the controller would not make unready agents ready.
	ControllerRuledOut bool
	// IgnoreUnready is true under the override UnreadyAgents.
	IgnoreUnready bool
}

// Replacement deletes an outdated agent, so that the DaemonSet creates a new one.
type Replacement struct {
	Node string
	Pod  Pod
}

// String describes the action to a user.
func (r Replacement) String() string {
	return fmt.Sprintf("replace the agent on %s (pod %s/%s)", r.Node, r.Pod.Namespace, r.Pod.Name)
}

// Plan is what to do about the agents now.
type Plan struct {
	// Pass is to be stored before any pod is deleted.
	Pass    Pass
	Replace []Replacement
	// Canary is nil unless canaries guard the pass.
	Canary *v1.CanaryStatus
	// Waiting says what the remaining agents wait for, or is "".
	Waiting string
	// IsPlannedWait is true if the spec asks for that wait, which is therefore no lack of progress.
	IsPlannedWait bool
	// Err says why the rollout has stopped.
	Err error
	// CanaryFailure says how a canary has failed, or is "".
	CanaryFailure string
	// RecheckAt is when the plan would change with no event, or zero.
	RecheckAt time.Time
}

// NewPass returns the pass of a template that the DaemonSet has just got, under a name for approvals.
func (f Fleet) NewPass(change string) Pass {
	hasNothingToReplace := f.Live.count(Node.isOutdated) == 0 && f.Down.count(Node.isOutdated) == 0
	return Pass{Template: f.template, Change: change, IsProven: hasNothingToReplace}
}

// NextPass returns the pass of a change's next gossip step.
func (f Fleet) NextPass(before Pass) Pass {
	pass := f.NewPass(before.Change)
	pass.Previous, pass.IsApproved = before.Template, before.IsApproved
	return pass
}

// planner builds one Plan.
type planner struct {
	fleet  Fleet
	policy Policy
	plan   Plan
	// isTemplateFaulty is true if agents of the current template have stopped the rollout.
	isTemplateFaulty bool
}

// Plan chooses the agents to replace. The DaemonSet controller must have observed the template that pass is about.
func (f Fleet) Plan(pass Pass, policy Policy) Plan {
	p := &planner{fleet: f, policy: policy, plan: Plan{Pass: pass}}
	if f.Workload.Done() || policy.SkipCanary {
		p.plan.Pass.IsProven = true
	}
	if policy.Hold {
		return p.plan
	}
	if f.settings.Strategy == v1.StrategyOnDelete {
		p.waitForUser()
		return p.plan
	}

	canariesOnly := p.checkCanaries()
	p.checkLostNodes()
	p.choose(canariesOnly)
	return p.plan
}

// Recheck returns when the next agent will have been ready for minReadySeconds, or the zero time.
func (f Fleet) Recheck() time.Time {
	var first time.Time
	for _, node := range f.Live {
		if node.Health == Warming {
			first = earlier(first, node.Since.Add(minReadyOf(f.settings)))
		}
	}
	return first
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// hasPassed reports whether a time has come. If not, it asks for a recheck then.
func (p *planner) hasPassed(deadline time.Time) bool {
	if !p.fleet.now.Before(deadline) {
		return true
	}
	p.plan.RecheckAt = earlier(p.plan.RecheckAt, deadline)
	return false
}

func (p *planner) waitForUser() {
	if outdated := p.fleet.Live.where(Node.isOutdated); len(outdated) > 0 {
		p.plan.IsPlannedWait = true
		p.plan.Waiting = "the strategy is OnDelete, so delete the agents' pods on " + joinNames(outdated)
	}
}

// checkLostNodes stops a template that takes its nodes down. Such nodes would otherwise not count against the limit.
func (p *planner) checkLostNodes() {
	if p.plan.Pass.IsProven || p.policy.IgnoreUnready || p.plan.Err != nil {
		return
	}
	lost := p.fleet.Down.where(func(n Node) bool { return n.IsLost })
	healthy := p.fleet.Live.count(func(n Node) bool { return n.IsUpdated && n.isAvailable() })
	if len(lost) > max(p.fleet.Limit, healthy) {
		p.plan.Err = reconcile.NeedsUser(ReasonNodesLost,
			"the rollout has stopped, because these nodes went down after their agents were replaced: %s; "+
				"revert the spec, or add %s to spec.overrides if the change is not the cause",
			joinNames(lost), v1.UnreadyAgents)
	}
}

func joinNames(nodes Nodes) string { return status.JoinNames(nodes.Names(), namesInMessage) }
