package rollout

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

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

// Observed is what Advance needs to know of the cluster.
type Observed struct {
	Controller, Agents Component
	// BecameUnready counts the agents that were ready and no longer are.
	BecameUnready int
	// MaxUnavailable is how many agents may be down.
	MaxUnavailable int
	// ControllerStable is true once the controller has been ready for so long that it cannot be why agents are not.
	ControllerStable bool
	// IgnoreUnready is true under the override UnreadyAgents.
	IgnoreUnready bool
}

// BecameUnready reports whether a pod is still running, but is no longer ready.
// An agent becomes unready when it loses the controller, although it still carries traffic.
func BecameUnready(pod corev1.Pod) bool {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue
	})
	if i < 0 || pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 {
		return false
	}
	unreadySince := &pod.Status.Conditions[i].LastTransitionTime
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Running == nil || !c.State.Running.StartedAt.Before(unreadySince)
	})
}

// agentsBlockedBy says why agents must not be replaced now, or returns "".
// A DaemonSet replaces all of its unready pods at once, whatever its limit.
// A rollback waits only for what is sure to end, so that it never needs an override.
func (s *State) agentsBlockedBy(o Observed) string {
	switch {
	case o.IgnoreUnready:
		return ""
	case s.isRollingBack() && (o.ControllerStable || s.TargetProfile.Version.Before(s.controllerVersion())):
		return ""
	case !s.isRollingBack() && !o.Controller.done():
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
	return s.Target == s.Settled || s.TargetProfile.Version.Before(s.Newest)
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

// ShouldHold reports whether a rollout of agents that has begun must pause.
func (s *State) ShouldHold(o Observed) bool {
	// The DaemonSet's counts lag behind a change, and the controller may be about to restart.
	mayHaveBegun := o.Agents.Revision != "" && !o.Agents.Observed && !o.Controller.Current
	return (o.Agents.Outdated > 0 || mayHaveBegun) && s.agentsBlockedBy(o) != ""
}

// WaitingFor says what the next step waits for. It returns "" once the rollout is complete.
func (s *State) WaitingFor(o Observed) string {
	switch {
	case s.IsComplete():
		return ""
	case s.agentsBlockedBy(o) != "" && (!s.agentsAtTarget() || s.ShouldHold(o)):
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
	case !s.isRollingBack(), s.controllerVersion().Before(s.TargetProfile.Version), s.agentsBlockedBy(o) != "":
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
	s.Settled, s.Baseline = s.Target, new(s.TargetProfile)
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
	isStuck := o.Agents.Current && o.Agents.Observed && len(o.Agents.Troubles) >= max(o.MaxUnavailable, 1)
	return o.Agents.replaced() || isStuck
}
