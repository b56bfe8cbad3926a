package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// Actions are the writes that make the cluster's objects match a Step.
type Actions struct {
	// Applies are executed in order. One that fails does not stop the rest, except those that replace pods.
	Applies []Apply
	// Prunes are executed only if every apply has succeeded.
	Prunes []Prune
	// KeptCRDs names the CRDs that stay as they are, because they have stored a version which the release lacks.
	KeptCRDs []string
}

// Apply creates or updates one object by server-side apply.
type Apply struct {
	Desired *unstructured.Unstructured
	// Live is nil if the object does not exist.
	Live *unstructured.Unstructured
	// TakesOver names the field managers whose fields become the operator's.
	TakesOver []string
	// TrimVersions names the versions to remove from a CRD's status.storedVersions first.
	TrimVersions []string
	// ReplacesPods is true for a new pod template. It is skipped after any failure, because the new pods might lack
	// their roles or their config.
	ReplacesPods bool
	// PrecedesPods is true for antrea-config while the controller is to be replaced. It is skipped whenever that is, or
	// would be refused, because the running controller would read the new file if it restarted.
	PrecedesPods bool
	// AddsCA is true if Desired is Live with the CA of Antrea's controller. It is then a patch, and not an apply.
	AddsCA bool
}

// IsWorkload reports whether the object is the agents' DaemonSet or the controller's Deployment.
func (a Apply) IsWorkload() bool { return isWorkload(apply.KeyOf(a.Desired)) }

// String describes the action to a user.
func (a Apply) String() string {
	key := apply.KeyOf(a.Desired).String()
	switch {
	case a.Live == nil:
		return "create " + key
	case a.AddsCA:
		return "update " + key + " with the CA of " + release.ControllerName
	case a.ReplacesPods:
		return "update " + key + ", which replaces its pods"
	case len(a.TrimVersions) > 0:
		return "update " + key + ", and remove " + strings.Join(a.TrimVersions, " and ") + " from its stored versions"
	default:
		return "update " + key
	}
}

// Prune deletes an object that the operator applied for an earlier spec.
type Prune struct {
	Live *unstructured.Unstructured
}

// String describes the action to a user.
func (p Prune) String() string {
	return "delete " + apply.KeyOf(p.Live).String() + ", " + p.Cause()
}

// Cause says why the object goes, as a clause that follows its name.
func (p Prune) Cause() string {
	switch name := p.Live.GetName(); {
	case render.IsCopy(name):
		return "which no agent mounts"
	case name == render.SaltName:
		return "which only IPsec with a pre-shared key needs"
	default:
		return "which the release does not have"
	}
}

// Suspects returns the desired objects that the cache does not prove to be in sync. An idle install has none.
func (p Planner) Suspects(cluster Cluster, step Step) []*unstructured.Unstructured {
	applier := p.managerFor(&step.State)
	return slices.DeleteFunc(step.Desired.InOrder(), func(desired *unstructured.Unstructured) bool {
		key := apply.KeyOf(desired)
		// In a rollout, a cache that is behind must not hide a workload that has to change back.
		if isWorkload(key) && !step.State.IsComplete() {
			return false
		}
		cached := cluster.Labelled[key]
		return cached != nil && applier.InSync(desired, cached)
	})
}

// Actions plans the writes of a step. live holds the suspects as the API server has them, with nil for one that does
// not exist. An object that is not in live is left alone.
func (p Planner) Actions(cluster Cluster, step Step, live Objects) Actions {
	applier := p.managerFor(&step.State)
	desired := step.Desired.InOrder()
	var actions Actions
	for _, object := range desired {
		key := apply.KeyOf(object)
		current, isSuspect := live[key]
		if !isSuspect || current != nil && (current.GetDeletionTimestamp() != nil || applier.InSync(object, current)) {
			continue
		}
		action := Apply{Desired: object, Live: current, TakesOver: applier.Replaces}
		if current != nil && isWorkload(key) {
			action.ReplacesPods = !hasTemplate(current, object)
		}
		if current != nil && release.IsConfig(key) {
			action.PrecedesPods = !hasTemplate(cluster.Workloads.Controller, step.Desired.Controller)
		}
		if current != nil && key.GroupKind == apply.CRD {
			var isKept bool
			action, isKept = planCRD(action, cluster, &step.State, applier)
			if isKept {
				actions.KeptCRDs = append(actions.KeptCRDs, key.Name)
			}
		}
		if action.Desired != nil && !isAbandoned(action, &step.State) {
			actions.Applies = append(actions.Applies, action)
		}
	}
	actions.Applies = append(actions.Applies, caWrites(cluster, actions.Applies)...)
	if step.State.IsComplete() {
		actions.Prunes = p.prunes(cluster.Labelled, desired, step.State.Options.PruneCRDs)
	}
	return actions
}

// isAbandoned reports whether an update is part of a revision that a rollback is leaving, and could be why.
// The controller keeps that revision until the agents have left it. A patch that the API server refuses would
// otherwise fail in every reconcile, and so keep the agents from being replaced.
func isAbandoned(action Apply, state *rollout.State) bool {
	if state.Controller == state.Target || action.Live == nil {
		return false
	}
	key := apply.KeyOf(action.Desired)
	isPatched := slices.ContainsFunc(state.Revisions[state.Controller].Spec.Patches, func(patch v1.Patch) bool {
		return patch.Kind == key.Kind && patch.Name == key.Name
	})
	return isPatched || action.PrecedesPods || action.ReplacesPods && release.IsController(key)
}

// planCRD adapts the update of a CRD to its stored versions. It returns the zero Apply if the CRD is to stay as it is.
// isKept is true if the CRD keeps a version that the release lacks, which is usual after a revert.
func planCRD(action Apply, cluster Cluster, state *rollout.State, applier apply.Manager) (_ Apply, isKept bool) {
	desired, live := action.Desired, action.Live
	stale, inUse := rollout.StaleVersions(desired, live)
	switch {
	case isStranded(desired, live) && (inUse || !cluster.isKnownEmpty(live.GetName())):
		action.Desired = withUnservedVersions(desired, live, stale)
		if !state.IsComplete() || applier.InSync(action.Desired, live) {
			return Apply{}, true
		}
		return action, true
	// The API server would refuse the manifest.
	case !isStranded(desired, live) && len(stale) > 0 && (inUse || !state.HasOverride(v1.StoredVersions)):
		return Apply{}, true
	default:
		action.TrimVersions = stale
		action.TakesOver = slices.Concat(action.TakesOver, staleConversionOwners(desired, live, applier.Name))
		return action, false
	}
}

func (p Planner) prunes(labelled Objects, desired []*unstructured.Unstructured, pruneCRDs bool) []Prune {
	surplus := maps.Clone(labelled)
	for _, object := range desired {
		delete(surplus, apply.KeyOf(object))
	}
	var prunes []Prune
	for key, live := range surplus {
		isKeptCRD := key.GroupKind == apply.CRD && !pruneCRDs
		// The label does not prove that an object is the operator's, because controllers copy labels.
		if p.Manager.Applied(live) && live.GetDeletionTimestamp() == nil && !isKeptCRD {
			prunes = append(prunes, Prune{Live: live})
		}
	}
	slices.SortFunc(prunes, func(a, b Prune) int { return cmp.Compare(a.String(), b.String()) })
	return prunes
}

func isWorkload(key apply.Key) bool { return release.IsAgent(key) || release.IsController(key) }
