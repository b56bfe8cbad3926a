package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

// overdueAfter is how long an outdated agent may be unavailable before it is replaced ahead of its turn.
// It is longer than an agent takes to start, or to find a new controller.
const overdueAfter = 2 * time.Minute

// choose fills in the replacements.
func (p *planner) choose(canariesOnly bool) {
	isInStage := func(n Node) bool { return n.IsCanary || !canariesOnly }
	hasStopped := p.plan.Err != nil && reconcile.Classify(p.plan.Err).Reason != ReasonNoCanaryNodes
	p.isTemplateFaulty = !p.policy.IsRollback && (hasStopped || p.fleet.IsStuck())

	// A node may be NotReady because its agent is broken. Its kubelet can still start another.
	for _, node := range p.fleet.Down {
		needsAgent := p.hasNothingToLose(node) || p.policy.IsRevert && node.Health == Unready
		if node.isOutdated() && !node.IsUnreachable && needsAgent && isInStage(node) {
			p.replace(node)
		}
	}

	outdated := p.fleet.Live.where(Node.isOutdated)
	slices.SortStableFunc(outdated, p.compare)
	stage := outdated.where(isInStage)
	if len(stage) == 0 || p.plan.Err != nil {
		return
	}
	zone, unfinished := p.currentZone(stage)
	budget := p.newBudget()
	due := stage.where(func(n Node) bool {
		isInZone := !p.fleet.settings.OneZoneAtATime || n.Zone == zone && len(unfinished) == 0
		return isInZone || p.isUrgent(n)
	})
	if p.replaceWithin(budget, due) {
		return
	}

	// Outdated agents whose turn has not come may use up the limit. The rollout could then never reach them.
	blocking := outdated.where(func(n Node) bool {
		mayJump := isInStage(n) || p.policy.IgnoreUnready
		return n.Health == Failing || mayJump && n.Health < Warming && p.hasPassed(n.Since.Add(overdueAfter))
	})
	if p.fleet.Live.count(p.isAwaited) == 0 && p.replaceWithin(budget, blocking) {
		return
	}
	if len(unfinished) > 0 && p.plan.Waiting == "" {
		p.plan.Waiting = fmt.Sprintf("%s waits for the agents on %s", describeZone(zone), joinNames(unfinished))
	}
}

// hasNothingToLose reports whether an outdated agent may be replaced whatever the limit.
// One that is starting, as after a reboot, has a better chance than a pod of a faulty template.
func (p *planner) hasNothingToLose(n Node) bool {
	return n.Health == Failing || n.Health == Starting && !p.isTemplateFaulty
}

// compare puts urgent agents first, and then those that are not healthy.
func (p *planner) compare(a, b Node) int {
	rank := func(n Node) int {
		switch {
		case p.isUrgent(n):
			return 0
		case n.Health != Available || n.Report != "":
			return 1
		default:
			return 2
		}
	}
	return cmp.Compare(rank(a), rank(b))
}

// isUrgent reports whether an outdated agent need not wait for its zone.
// One that has missed a gossip step cannot talk to the agents of this step.
func (p *planner) isUrgent(n Node) bool {
	previous := p.plan.Pass.Previous
	hasMissedStep := previous != "" && n.Pod.Template != previous
	isRescue := p.policy.IsRevert || p.policy.ControllerRuledOut
	return n.Health == Failing || hasMissedStep || isRescue && n.Health < Warming
}

// currentZone returns the first zone with outdated agents, and the nodes of other zones that it has to wait for.
func (p *planner) currentZone(stage Nodes) (zone string, unfinished Nodes) {
	if !p.fleet.settings.OneZoneAtATime {
		return "", nil
	}
	zone = slices.MinFunc(stage, func(a, b Node) int { return cmp.Compare(a.Zone, b.Zone) }).Zone
	return zone, p.fleet.Live.where(func(n Node) bool { return n.Zone != zone && p.isAwaited(n) })
}

// isAwaited reports whether a node's new agent has yet to become available. A rollback does not wait for a faulty one.
func (p *planner) isAwaited(n Node) bool {
	isExcused := p.policy.IsRollback && (p.fleet.isStuck(n) || n.Health == Unready)
	return !n.isOutdated() && !n.isAvailable() && !isExcused
}

func describeZone(zone string) string {
	if zone == "" {
		return "the group of nodes without a zone"
	}
	return "zone " + zone
}

// budget counts what the limit applies to.
type budget struct {
	// unavailable counts the agents on Ready nodes that are not available.
	unavailable int
	// restarting counts the agents that do not run yet. It paces the replacement of suspects.
	restarting int
	// suspectsAreFree is true if suspects may be replaced however many agents are unavailable.
	suspectsAreFree bool
}

func (p *planner) newBudget() *budget {
	live, policy := p.fleet.Live, p.policy
	suspects := live.count(func(n Node) bool {
		return n.isOutdated() && n.isSuspect() || n.IsUpdated && n.Health == Starting
	})
	return &budget{
		unavailable: len(live) - live.count(Node.isAvailable) + p.fleet.Unseen,
		restarting: live.count(func(n Node) bool {
			// A template that crashes must not spread, unless it is the way back. Its pods run between crashes.
			if n.Health == Failing {
				return n.IsUpdated && !policy.IsRevert
			}
			return !n.isOutdated() && !n.IsRunning
		}),
		// Many agents that turn unhealthy together have probably lost the controller, and will recover.
		suspectsAreFree: policy.IgnoreUnready || policy.ControllerRuledOut || policy.IsRevert && suspects <= p.fleet.Limit,
	}
}

// replaceWithin replaces the candidates that the limit allows, and reports whether there was any.
func (p *planner) replaceWithin(b *budget, candidates Nodes) bool {
	before, limit := len(p.plan.Replace), p.fleet.Limit
	for _, node := range candidates {
		after := b.unavailable
		if node.isAvailable() {
			after++
		}
		// Only a revert takes AntreaAgentInfo's word against a pod that is ready.
		isSuspect := node.Health == Unready || p.policy.IsRevert && node.isSuspect()
		if p.hasNothingToLose(node) || after <= limit || isSuspect && b.suspectsAreFree && b.restarting < limit {
			b.unavailable = after
			b.restarting++
			p.replace(node)
		}
	}
	return len(p.plan.Replace) > before
}

func (p *planner) replace(node Node) {
	p.plan.Replace = append(p.plan.Replace, Replacement{Node: node.Name, Pod: node.Pod})
}
