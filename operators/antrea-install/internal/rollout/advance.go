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

// Component is one workload, seen against what the state asks of it.
type Component struct {
	status.Workload
	// Current is true if it has the pod template that is asked for, or if none is.
	Current bool
}

func (p Component) replaced() bool { return p.Current && p.Replaced() }
func (p Component) done() bool     { return p.Current && p.Done() }

// Observed is the cluster as it is.
type Observed struct {
	Controller, Agents Component
	// BecameUnready counts the agents that were ready and no longer are, and Limit how many may be down.
	BecameUnready, MaxUnavailable int
	// ControllerStable is true once the controller has been ready for so long that it cannot be why agents are not.
	ControllerStable bool
	// IgnoreUnready is the override UnreadyAgents.
	IgnoreUnready bool
}

// BecameUnready reports whether a pod runs, and has been ready. An agent lapses when it loses the controller, though it still carries traffic.
func BecameUnready(pod corev1.Pod) bool {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue })
	if i < 0 || pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 {
		return false
	}
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Running == nil || !c.State.Running.StartedAt.Before(&pod.Status.Conditions[i].LastTransitionTime)
	})
}

// agentsBlockedBy says why agents must not be replaced now: a DaemonSet replaces all of its unready pods at once, whatever its limit.
// A retreat waits only for what is sure to pass, so that it never needs an override.
func (s *State) agentsBlockedBy(o Observed) string {
	switch {
	case o.IgnoreUnready, s.isRollingBack() && (o.ControllerStable || s.TargetProfile.Version.Before(s.controllerVersion())):
		return ""
	case !s.isRollingBack() && !o.Controller.done():
		return "agents wait for the controller to be ready"
	case o.BecameUnready > o.MaxUnavailable:
		return fmt.Sprintf("agents wait until no more than %d of them are unready, or for the override UnreadyAgents", o.MaxUnavailable)
	default:
		return ""
	}
}

// isRollingBack is true on the way back to the settled revision or to an older version. Agents then go first.
func (s *State) isRollingBack() bool {
	return s.Target == s.Settled || s.TargetProfile.Version.Before(s.Newest)
}

func (s *State) controllerVersion() release.Version { return s.versionOf(s.Controller, s.Newest) }

func (s *State) versionOf(id string, found release.Version) release.Version {
	if revision, known := s.Revisions[id]; known {
		return release.ParseVersion(revision.Spec.Release.Version)
	}
	return found
}

// Hold reports whether a rollout of agents that has begun must stand still.
func (s *State) ShouldHold(o Observed) bool {
	// The counts lag behind a change, and the controller may be about to restart.
	begun := o.Agents.Outdated > 0 || o.Agents.Revision != "" && !o.Agents.Observed && !o.Controller.Current
	return begun && s.agentsBlockedBy(o) != ""
}

// Waiting says what the next step waits for, or is "" at rest.
func (s *State) WaitingFor(o Observed) string {
	switch {
	case s.IsComplete():
		return ""
	case s.agentsBlockedBy(o) != "" && (!s.agentsAtTarget() || s.ShouldHold(o)):
		return s.agentsBlockedBy(o)
	case s.Gossip != s.TargetProfile.Network.Agent.Gossip():
		return fmt.Sprintf("agents change their gossip one level at a time, and are going to %d on the way to %d", s.Gossip, s.TargetProfile.Network.Agent.Gossip())
	default:
		return "rolling out Antrea " + s.TargetProfile.Version.String()
	}
}

// Advance takes at most one step, and reports whether it did. Observe again before the next.
func (s *State) Advance(o Observed) (moved bool) {
	defer s.pruneRevisions()
	switch {
	case s.Target == "" || s.IsComplete():
		return false
	case s.Controller == s.Target && s.agentsAtTarget():
		if moved = o.Controller.done() && o.Agents.done(); moved {
			s.Settled, s.Baseline, s.Newest, s.GossipFrom = s.Target, new(s.TargetProfile), s.TargetProfile.Version, s.Gossip
			s.Adopted.Agent, s.Adopted.Controller, s.Adopted.CNI = "", "", ""
		}
		return moved
	// With no agents there is no network to keep up.
	case o.Agents.Revision == "" && o.Controller.Revision == "":
		s.Agents, s.Gossip, s.GossipFrom = s.Target, s.TargetProfile.Network.Agent.Gossip(), s.TargetProfile.Network.Agent.Gossip()
	case s.Controller == s.Target:
		// Agents are never newer than the controller, whatever the override.
		if !o.Controller.replaced() && (!s.isRollingBack() || s.versionOf(s.Agents, release.Version{}).Before(s.TargetProfile.Version)) {
			return false
		}
		return s.agentsBlockedBy(o) == "" && s.advanceAgents(s.gossipStepIsOver(o))
	// Even in a retreat the controller goes first if it must be raised, or may be why agents are not ready.
	case !s.isRollingBack(), s.controllerVersion().Before(s.TargetProfile.Version), s.agentsBlockedBy(o) != "":
	case !s.agentsAtTarget():
		return s.advanceAgents(s.gossipStepIsOver(o))
	case !o.Agents.replaced():
		return false
	}
	s.Controller, s.Newest = s.Target, newer(s.Newest, s.TargetProfile.Version)
	return true
}

// gossipStepIsOver lets a retreat pass a level at which the rollout is stuck.
func (s *State) gossipStepIsOver(o Observed) bool {
	if !s.isRollingBack() {
		return o.Agents.done()
	}
	return o.Agents.replaced() || o.Agents.Current && o.Agents.Observed && len(o.Agents.Troubles) >= max(o.MaxUnavailable, 1)
}

// advanceAgents changes the gossip by one level if the last change is over, or is being undone.
func (s *State) advanceAgents(over bool) (moved bool) {
	agents, gossip, want := s.Agents, s.Gossip, s.TargetProfile.Network.Agent.Gossip()
	next := s.Gossip + config.Gossip(cmp.Compare(want, s.Gossip))
	if next != s.Gossip && (over || next == s.GossipFrom || s.Gossip == config.GossipUnaware) {
		s.Gossip, s.GossipFrom = next, s.Gossip
	}
	if (s.Gossip == config.GossipUnaware) == (want == config.GossipUnaware) {
		s.Agents = s.Target
	}
	return s.Agents != agents || s.Gossip != gossip
}
