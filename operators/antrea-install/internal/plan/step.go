package plan

import (
	"slices"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// Planner holds what the planners need beside an observation.
type Planner struct {
	Renderer *Renderer
	// Manifests holds those of the stored revisions, and the spec's.
	Manifests Manifests
	// Manager tells which fields are the operator's. The planners do not use its client.
	Manager apply.Manager
}

// Step is where the rollout is to stand after this reconcile.
type Step struct {
	// State is to be stored before any object is changed. Its Target is "" until a spec has been accepted.
	State rollout.State
	// SpecErr says why the spec was refused, or what is wrong with a spec that is already in force.
	SpecErr error
	// KeyErr says that the IPsec key is missing or has changed. No working agent may then be replaced.
	// SpecErr reports it too.
	KeyErr error
	// Overridden describes the checks that the spec has failed, and that spec.overrides has skipped.
	Overridden []string
	// AwaitsHelm is true while a Helm release still lists Antrea's objects.
	AwaitsHelm bool
	// Desired holds the objects that State asks for.
	Desired render.Objects
	// Hold is true while no agent may be replaced.
	Hold bool
}

// NextStep judges the candidate, and advances the rollout. A nil candidate leaves the target as it is.
// With an error, the Step describes the state but must not be executed.
func (p Planner) NextStep(cluster Cluster, candidate *Candidate) (Step, error) {
	step := Step{State: cluster.State}
	if candidate != nil {
		step = p.accept(cluster, *candidate)
	}
	if step.State.Target == "" {
		return step, nil
	}

	step.State = step.State.Clone()
	if err := p.beforeAdvance(&step, cluster); err != nil {
		return step, err
	}
	state := &step.State
	var observed rollout.Observed
	var err error
	for moved := true; moved; moved = state.Advance(observed) {
		step.Desired, err = p.compose(state, false)
		if err != nil {
			return step, err
		}
		observed = cluster.Workloads.Compare(state, step.Desired)
	}
	step.Hold = state.ShouldHold(observed) || step.KeyErr != nil
	if step.Hold {
		step.Desired, err = p.compose(state, step.Hold)
		if err != nil {
			return step, err
		}
	}
	err = p.afterAdvance(&step, cluster)
	return step, err
}

func (p Planner) compose(state *rollout.State, hold bool) (render.Objects, error) {
	phase, err := p.phaseOf(state)
	if err != nil {
		return render.Objects{}, err
	}
	phase.Hold = hold
	return phase.Compose()
}

// phaseOf renders the revisions that the state gives to the controller and to the agents.
func (p Planner) phaseOf(state *rollout.State) (render.Phase, error) {
	phase := render.Phase{Adopted: state.Adopted, Gossip: state.Gossip, Limits: state.Limits}
	phase.Mounts, phase.KeyAnnotation = state.Mounts, state.Key.Annotation()
	var err error
	if state.Controller != "" {
		phase.Controller, err = p.render(state.Revisions[state.Controller])
		if err != nil {
			return render.Phase{}, err
		}
	}
	if state.Agents != "" {
		phase.Agents, err = p.render(state.Revisions[state.Agents])
	}
	return phase, err
}

func (p Planner) render(revision rollout.Revision) (*render.Install, error) {
	return p.Renderer.Render(revision, p.Manifests)
}

// managerFor returns a manager that also replaces the field managers of the install that was taken over.
func (p Planner) managerFor(state *rollout.State) apply.Manager {
	applier := p.Manager
	applier.Replaces = slices.Concat(applier.Replaces, state.Adopted.Managers)
	return applier
}
