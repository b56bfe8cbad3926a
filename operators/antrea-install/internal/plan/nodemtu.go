package plan

import (
	"cmp"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// NodeMTUOf works the MTU of the operator's node back from status.podMTU, for a program that runs elsewhere.
// It returns 0 if the status does not depend on that node.
func NodeMTUOf(state rollout.State, podMTU int) int {
	agent := cmp.Or(state.Baseline, &state.TargetProfile).Network.Agent
	if podMTU == 0 || state.Target == "" || state.Options.LinkMTU != 0 || agent.Int(config.KeyMTU) != 0 {
		return 0
	}
	return podMTU + agent.Overhead(state.Revisions[state.Target].Platform.HasIPv6())
}

// NeedsNodeMTU reports whether a new candidate's checks depend on a NodeMTU that is not known.
func (c Cluster) NeedsNodeMTU(candidate Candidate) bool {
	isKnown := c.NodeMTU != 0 || candidate.Spec.LinkMTU != 0
	if isKnown || !candidate.IsNew {
		return false
	}
	return candidate.Install.Network.Agent.Int(config.KeyMTU) != c.FixedMTU(candidate.RunningFiles)
}
