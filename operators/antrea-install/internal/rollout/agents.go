package rollout

import (
	"strings"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// ReasonRolledBack is the reason for a spec that the operator has reverted, because a canary failed.
const ReasonRolledBack = "RolledBack"

// Failure is a spec that has failed on a canary.
type Failure struct {
	// Spec is the digest of its spec and manifest.
	Spec    string `json:"spec"`
	Message string `json:"message"`
}

// IsFirstInstall is true until the agents of an install that was not adopted have served.
func (s *State) IsFirstInstall() bool { return s.Baseline == nil && !s.Served }

// Policy returns what the rollout allows to be done to the agents.
func (s *State) Policy(o Observed) fleet.Policy {
	// On the way to a release without gossip encryption, the agents keep their revision until the last step.
	leavesGossip := s.Gossip != config.GossipUnaware && s.targetGossip() == config.GossipUnaware
	return fleet.Policy{
		Hold:               s.agentsBlockedBy(o) != "" || s.Agents != s.Target && !leavesGossip,
		IsRevert:           s.IsReverting(),
		IsRollback:         s.IsReverting() || leavesGossip,
		SkipCanary:         s.IsReverting() || s.IsFirstInstall() || leavesGossip,
		ControllerRuledOut: s.controllerIsLost(o) || s.IsReverting() && o.ControllerStable,
		IgnoreUnready:      o.IgnoreUnready,
	}
}

// PlanAgents chooses the agents to replace, and records the pass.
// It replaces none until the DaemonSet has the desired template, and its controller has observed that.
func (s *State) PlanAgents(agents fleet.Fleet, o Observed) fleet.Plan {
	if s.Agents == "" || !o.Agents.Current || !o.Agents.Observed {
		return fleet.Plan{}
	}
	if s.Pass.Template != agents.Template() {
		if s.PassTarget == s.Target && s.PassGossip != s.Gossip {
			s.Pass = agents.NextPass(s.Pass)
		} else {
			// The DaemonSet's generation never repeats, so neither does the name.
			s.Pass = agents.NewPass(s.TargetProfile.Version.String() + "-" + release.ShortDigest(o.Agents.Revision)[:8])
		}
		s.PassTarget, s.PassGossip = s.Target, s.Gossip
	}
	plan := agents.Plan(s.Pass, s.Policy(o))
	s.Pass = plan.Pass
	return plan
}

// RevertFailedCanary makes the settled revision the target again, if a canary has failed and the spec asks for that.
func (s *State) RevertFailedCanary(plan fleet.Plan) (reverted bool) {
	if plan.CanaryFailure == "" || !s.Limits.Canary.AutoRevert || s.Settled == "" || s.Settled == s.Target {
		return false
	}
	s.Failure = Failure{Spec: s.Revisions[s.Target].specDigest(), Message: plan.CanaryFailure}
	s.SetTarget(s.Revisions[s.Settled], *s.Baseline)
	return true
}

// HasFailed reports whether a revision is of the spec that the operator has reverted.
func (s *State) HasFailed(revision Revision) bool { return s.Failure.Spec == revision.specDigest() }

// Err returns the error that the failed spec is refused with.
func (f Failure) Err() error {
	return reconcile.NeedsUser(ReasonRolledBack,
		"the operator has gone back to the previous spec, because a canary failed: %s. The revert replaces that pod. "+
			"Fix or revert the spec, or turn spec.rollout.canary.autoRevert off to try it again and keep the pod",
		strings.TrimSuffix(f.Message, "; see its log"))
}

// specDigest leaves out what the cluster adds to a revision, because that may change while the spec does not.
func (r Revision) specDigest() string {
	return release.ShortDigest(Revision{Spec: r.Spec, Manifest: r.Manifest})
}
