package plan

import (
	"slices"
	"time"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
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
	// Agents holds the agents to replace. Evictions holds the controller's pods to remove from nodes that are down.
	// Both follow the applies, and only if every apply has succeeded.
	Agents    fleet.Plan
	Evictions []Eviction
	// RecheckAt holds the times at which the step may change with no event.
	RecheckAt []time.Time
}

// NextStep judges the candidate, and advances the rollout. A nil candidate leaves the target as it is.
// With an error, the Step describes the state but must not be executed.
func (p Planner) NextStep(cluster Cluster, candidate *Candidate) (Step, error) {
	step := Step{State: cluster.State}
	if candidate != nil {
		step = p.judge(cluster, *candidate)
	}
	if step.State.Target == "" {
		return step, nil
	}

	step.State = step.State.Clone()
	err := p.advance(cluster, &step)
	if err == nil && step.State.RevertFailedCanary(step.Agents) {
		step.SpecErr = rollout.JoinErrors(step.State.Failure.Err(), step.SpecErr)
		err = p.advance(cluster, &step)
	}
	return step, err
}

// advance takes every step that the workloads allow, and then plans the deletions of pods.
func (p Planner) advance(cluster Cluster, step *Step) error {
	if err := p.beforeAdvance(step, cluster); err != nil {
		return err
	}
	state := &step.State
	var observed rollout.Observed
	var err error
	for moved := true; moved; moved = state.Advance(observed) {
		step.Desired, err = p.compose(state)
		if err != nil {
			return err
		}
		observed = cluster.Workloads.Compare(state, step.Desired)
	}
	p.planPods(cluster, step, observed)
	return p.afterAdvance(step, cluster)
}

func (p Planner) compose(state *rollout.State) (render.Objects, error) {
	phase, err := p.phaseOf(state)
	if err != nil {
		return render.Objects{}, err
	}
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
