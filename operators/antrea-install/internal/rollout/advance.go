package rollout

import (
	"cmp"
	"fmt"

	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Component is the controller's or the agents' workload, compared with what the state asks for.
type Component struct {
	status.Workload
	// Current is true if the workload has the desired pod template, or if the state leaves it alone.
	Current bool
}

func (c Component) replaced() bool { return c.Current && c.Replaced() }
func (c Component) done() bool     { return c.Current && c.Done() }

// Observed is what Advance needs to know of the cluster. It leaves out the agents of nodes that are down.
type Observed struct {
	Controller, Agents Component
	// BecameUnready counts the agents that were ready and no longer are.
	BecameUnready int
	// MaxUnavailable is how many agents may be down.
	MaxUnavailable int
	// ControllerStable is true once the controller has been ready for so long that it cannot be why agents are not.
	ControllerStable bool
	// AgentsServe is true if some agent works, and no more than the limit do not.
	AgentsServe bool
	// AgentsAreStuck is true if replaced agents that will not become available use up the limit.
	AgentsAreStuck bool
	// IgnoreUnready is true under the override UnreadyAgents.
	IgnoreUnready bool
}

// agentsBlockedBy says why agents must not be replaced now, or returns "". Nothing blocks a revert.
func (s *State) agentsBlockedBy(o Observed) string {
	switch {
	// The controller cannot be repaired until every agent is downgraded, and no canary gets ready without it.
	case s.Limits.Canary != nil && !s.IsReverting() && s.controllerIsLost(o):
		return "the canaries of a downgrade wait for the controller to be ready; " +
			"if it cannot be, revert the spec or remove spec.rollout.canary"
	case o.IgnoreUnready || s.isRollingBack():
		return ""
	case !o.Controller.done():
		return "agents wait for the controller to be ready"
	case o.BecameUnready > o.MaxUnavailable:
		return fmt.Sprintf("agents wait until no more than %d of them are unready, or for the override UnreadyAgents",
			o.MaxUnavailable)
	default:
		return ""
	}
}

// isRollingBack is true on the way back to the settled revision or to an older version. Agents then go first.
func (s *State) isRollingBack() bool {
	return s.IsReverting() || s.TargetProfile.Version.Before(s.Newest)
}

// IsReverting is true on the way back to the settled revision, or to the version and config that were adopted.
func (s *State) IsReverting() bool {
	if s.Settled != "" {
		return s.Target == s.Settled && !s.IsComplete()
	}
	adopted, target := s.Baseline, s.TargetProfile
	return adopted != nil && target.Version == adopted.Version && adopted.Version.Before(s.Newest) &&
		len(config.Differences(adopted.Network.Agent, target.Network.Agent)) == 0
}

// controllerMustWait reports whether the controller's version is to fall, which it may only after the agents'.
func (s *State) controllerMustWait() bool {
	return s.TargetProfile.Version.Before(s.controllerVersion())
}

// controllerIsLost reports whether the controller is down, and stays so until the agents have been replaced.
func (s *State) controllerIsLost(o Observed) bool {
	return s.controllerMustWait() && !o.Controller.done()
}

// controllerIsSuspect reports whether reverting the controller first may make unready agents ready.
func (s *State) controllerIsSuspect(o Observed) bool {
	agentsAreUnready := o.BecameUnready > o.MaxUnavailable && !o.ControllerStable && !o.IgnoreUnready
	return (agentsAreUnready || !o.Controller.done()) && !s.controllerMustWait()
}

func (s *State) controllerVersion() release.Version { return s.versionOf(s.Controller, s.Newest) }

// agentVersion returns the zero Version for adopted agents.
func (s *State) agentVersion() release.Version { return s.versionOf(s.Agents, release.Version{}) }

func (s *State) versionOf(id string, fallback release.Version) release.Version {
	if revision, known := s.Revisions[id]; known {
		return release.ParseVersion(revision.Spec.Release.Version)
	}
	return fallback
}

// WaitingFor says what the next step waits for. It returns "" once the rollout is complete.
func (s *State) WaitingFor(o Observed) string {
	switch {
	case s.IsComplete():
		return ""
	case s.agentsBlockedBy(o) != "" && (!s.agentsAtTarget() || o.Agents.Outdated > 0):
		return s.agentsBlockedBy(o)
	case s.Gossip != s.targetGossip():
		return fmt.Sprintf(
			"restarting agents to change gossip encryption in steps; after this step they %s, and after the last they %s",
			describeGossip(s.Gossip), describeGossip(s.targetGossip()))
	default:
		return "rolling out Antrea " + s.TargetProfile.Version.String()
	}
}

func describeGossip(level config.Gossip) string {
	switch level {
	case config.GossipAccepts:
		return "accept it"
	case config.GossipSends:
		return "send it"
	case config.GossipRequires:
		return "require it"
	default:
		return "run without it"
	}
}

// Advance takes at most one step, and reports whether it did. The next call needs a new Observed.
func (s *State) Advance(o Observed) (moved bool) {
	defer s.pruneRevisions()
	switch {
	case s.Target == "" || s.IsComplete():
		return false
	case s.IsFirstInstall() && o.AgentsServe:
		s.Served = true
		return true
	case s.Returning && s.Controller == s.Target && s.agentsAtTarget() && o.Agents.replaced():
		s.Returning = false
		return true
	case s.Controller == s.Target && s.agentsAtTarget():
		return s.settle(o)
	// With no workloads there is no network to keep up, so both start at the target.
	case o.Agents.Revision == "" && o.Controller.Revision == "":
		s.Agents, s.Gossip, s.GossipFrom = s.Target, s.targetGossip(), s.targetGossip()
		return s.advanceController()
	case s.Controller == s.Target:
		// Agents are never newer than the controller, whatever the override.
		needsController := !s.isRollingBack() || s.agentVersion().Before(s.TargetProfile.Version)
		if needsController && !o.Controller.replaced() || s.agentsBlockedBy(o) != "" {
			return false
		}
		return s.advanceAgents(o)
	// Even in a rollback, the controller goes first if its version must rise, or if it may be why agents are unready.
	case !s.isRollingBack(), s.controllerVersion().Before(s.TargetProfile.Version), s.controllerIsSuspect(o):
		return s.advanceController()
	case !s.agentsAtTarget():
		return s.advanceAgents(o)
	case o.Agents.replaced():
		return s.advanceController()
	default:
		return false
	}
}

// settle makes the target the settled revision, once both workloads have rolled out.
func (s *State) settle(o Observed) (moved bool) {
	if !o.Controller.done() || !o.Agents.done() {
		return false
	}
	s.Settled, s.Baseline, s.Served = s.Target, new(s.TargetProfile), false
	s.Newest, s.GossipFrom = s.TargetProfile.Version, s.Gossip
	s.Adopted.Agent, s.Adopted.Controller, s.Adopted.CNI = "", "", ""
	return true
}

func (s *State) advanceController() (moved bool) {
	s.Controller, s.Newest = s.Target, newer(s.Newest, s.TargetProfile.Version)
	return true
}

// advanceAgents gives agents the target. It changes their gossip by one level, if the last change is over or is
// being undone.
func (s *State) advanceAgents(o Observed) (moved bool) {
	agents, gossip, want := s.Agents, s.Gossip, s.targetGossip()
	next := s.Gossip + config.Gossip(cmp.Compare(want, s.Gossip))
	if next != s.Gossip && (s.gossipStepIsOver(o) || next == s.GossipFrom || s.Gossip == config.GossipUnaware) {
		s.Gossip, s.GossipFrom = next, s.Gossip
	}
	// A release before 2.7 cannot run at any other level, and a later one cannot run at that level.
	if (s.Gossip == config.GossipUnaware) == (want == config.GossipUnaware) {
		s.Agents = s.Target
	}
	return s.Agents != agents || s.Gossip != gossip
}

// gossipStepIsOver reports whether agents may leave their level. A rollback may leave one at which they are stuck.
func (s *State) gossipStepIsOver(o Observed) bool {
	if !s.isRollingBack() {
		return o.Agents.done()
	}
	isStuck := o.Agents.Current && o.Agents.Observed && o.AgentsAreStuck
	return o.Agents.replaced() || isStuck
}
