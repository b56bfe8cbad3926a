package plan

import (
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// beforeAdvance records what the agents' pod template depends on beside its revision: the IPsec key and the mounts.
func (p Planner) beforeAdvance(step *Step, cluster Cluster) error {
	target, err := p.render(step.State.Revisions[step.State.Target])
	if err != nil {
		return err
	}
	step.trackKey(cluster, target)
	return p.trackMounts(&step.State, cluster, target)
}

// afterAdvance completes a step whose objects have been composed.
func (p Planner) afterAdvance(step *Step, cluster Cluster) error {
	target, err := p.render(step.State.Revisions[step.State.Target])
	if err != nil {
		return err
	}
	step.recordMount()
	if step.State.IsComplete() {
		step.SpecErr = rollout.JoinErrors(step.SpecErr, checkStrandedCRDs(cluster, target, step.SpecErr != nil))
	}
	return step.addSalt(cluster, target)
}
