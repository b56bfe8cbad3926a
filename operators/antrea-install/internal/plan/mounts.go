package plan

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// This file keeps render.Mounts in step with the agents. Every ConfigMap in it is a desired object, so it is repaired
// and is not pruned.

// trackMounts brings the state's mounts up to date, before the rollout advances.
func (p Planner) trackMounts(state *rollout.State, cluster Cluster, target *render.Install) error {
	if !state.Mounts.Tracked {
		if err := p.startTracking(state, cluster); err != nil {
			return err
		}
	}
	if hasAdoptedConfig(state, target) {
		if err := keepMount(state, target.FinalPhase(state.Limits), state.Mounts.Adopted); err != nil {
			return err
		}
	}
	state.Mounts.Files = mountedFiles(state, cluster)
	return nil
}

// startTracking lets the agents that already run keep their mount.
func (p Planner) startTracking(state *rollout.State, cluster Cluster) error {
	state.Mounts.Tracked = true
	stored := cluster.State
	if stored.Target == "" {
		state.Mounts.Adopted = render.MountOf(cluster.Workloads.Agents.Spec.Template.Spec)
		return nil
	}

	// An earlier operator gave antrea-config to all agents. In a rollout, some still run the settled revision.
	state.Mounts.Adopted = release.ConfigName
	current, err := p.render(stored.Revisions[cmp.Or(stored.Agents, stored.Target)])
	if err != nil {
		return err
	}
	phase := current.FinalPhase(stored.Limits)
	if stored.Agents != "" {
		phase.Gossip = stored.Gossip
	}
	if err := keepMount(state, phase, release.ConfigName); err != nil || stored.Settled == "" {
		return err
	}
	settled, err := p.render(stored.Revisions[stored.Settled])
	if err != nil {
		return err
	}
	return keepMount(state, settled.FinalPhase(stored.Limits), release.ConfigName)
}

// hasAdoptedConfig reports whether adopted agents may still run, and the target has their version and their config.
func hasAdoptedConfig(state *rollout.State, target *render.Install) bool {
	if state.Mounts.Adopted == "" || state.Settled != "" || state.Baseline == nil {
		return false
	}
	running := state.Baseline.Version
	return (!running.Known() || running == target.Version) && target.HasConfigOf(state.Adopted)
}

// keepMount makes the agents of a phase mount a ConfigMap in place of their own copy.
func keepMount(state *rollout.State, phase render.Phase, name string) error {
	phase.Adopted, phase.KeyAnnotation = state.Adopted, state.Key.Annotation()
	mount, err := phase.Mount()
	if err != nil {
		return err
	}
	state.Mounts.Kept = with(state.Mounts.Kept, mount.Template, name)
	return nil
}

// mountedFiles returns the content of each ConfigMap that the DaemonSet or one of its pods mounts.
func mountedFiles(state *rollout.State, cluster Cluster) map[string]render.AgentFiles {
	agents := cluster.Workloads.Agents
	names := sets.New(render.MountOf(agents.Spec.Template.Spec))
	for i := range cluster.Workloads.AgentPods {
		pod := &cluster.Workloads.AgentPods[i]
		// A pod that is being deleted starts no container, so it does not hold antrea-config back, even on a dead node.
		if name := render.MountOf(pod.Spec); name != release.ConfigName || pod.DeletionTimestamp == nil {
			names.Insert(name)
		}
	}
	// The DaemonSet's controller may still create pods from the previous template.
	if agents.Status.ObservedGeneration < agents.Generation {
		names = names.Union(sets.KeySet(state.Mounts.Files))
	}

	mounted := map[string]render.AgentFiles{}
	for name := range names.Delete("") {
		key := release.ConfigKey(cluster.Namespace)
		key.Name = name
		files, isKnown := state.Mounts.Files[name]
		switch live := cluster.Labelled[key]; {
		case isKnown:
			mounted[name] = files
		case live != nil:
			data, _, _ := unstructured.NestedStringMap(live.Object, "data")
			mounted[name] = render.AgentFilesOf(data)
		case name == state.Mounts.Adopted && state.Settled == "":
			mounted[name] = render.AgentFiles{Agent: state.Adopted.Agent, CNI: state.Adopted.CNI}
		}
	}
	return mounted
}

// recordMount stores the files of the desired pod template, which its pods need once the template has changed again.
// After a rollout, it forgets the mounts that no revert can keep.
func (s *Step) recordMount() {
	mounts, desired := &s.State.Mounts, s.Desired.Mount
	if desired.Name != "" {
		mounts.Files = with(mounts.Files, desired.Name, desired.Files)
	}
	if s.State.IsComplete() {
		mounts.Adopted, mounts.Kept = "", maps.Clone(mounts.Kept)
		maps.DeleteFunc(mounts.Kept, func(_, name string) bool {
			_, isMounted := mounts.Files[name]
			return !isMounted
		})
	}
}

// with returns a copy of a map in which a key has a value.
func with[V any](original map[string]V, key string, value V) map[string]V {
	changed := map[string]V{}
	maps.Copy(changed, original)
	changed[key] = value
	return changed
}
