package plan

import (
	"cmp"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// CorrectProfiles replaces the profiles in a state that the operator's first release stored. Those give the manifest's
// value to a key that a whole file leaves out, although Antrea uses the default in its code.
func (p Planner) CorrectProfiles(state rollout.State) (rollout.State, error) {
	if state.Format != rollout.FormatWholeFiles {
		return state, nil
	}
	target, err := p.render(state.Revisions[state.Target])
	if err != nil {
		return state, err
	}
	stored, actual := state.TargetProfile.Network.Agent.Gossip(), target.Network.Agent.Gossip()
	if stored != actual && state.Agents == state.Target && state.Gossip == stored {
		state.Gossip, state.GossipFrom = actual, actual
	}
	state.TargetProfile = target.Profile()

	switch {
	case state.Settled != "":
		settled, err := p.render(state.Revisions[state.Settled])
		if err != nil {
			return state, err
		}
		state.Baseline = new(settled.Profile())
	case state.Baseline != nil && state.Adopted.Agent != "":
		baseline := *state.Baseline
		baseline.Network, err = target.NetworkOf(state.Adopted, baseline.Version)
		state.Baseline = &baseline
	}
	return state, err
}

// checkOverlay refuses an install that would change keys in force only because files are now overlays.
// A nil install stands for the spec that is in force.
func (p Planner) checkOverlay(state *rollout.State, install *render.Install) error {
	revision, exists := state.Revisions[state.Target]
	if !exists || revision.Overlay {
		return nil
	}
	whole, err := p.render(revision)
	if err != nil {
		return err
	}
	revision.Overlay, revision.KeptMTU = true, whole.Network.Agent.Int(config.KeyMTU)
	overlaid, err := p.render(revision)
	if err != nil {
		return err
	}
	return cmp.Or(install, overlaid).CheckOverlay(whole, overlaid)
}
