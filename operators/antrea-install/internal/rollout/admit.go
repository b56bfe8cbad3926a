package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// maxMinors is how far agents may lag behind the controller.
const maxMinors = 4

// Change is a proposed target, with the facts that Admit needs to judge it.
type Change struct {
	To        render.Profile
	Overrides []v1.Override
	Link      config.Link
	// Serving is true if any agent is ready.
	Serving bool
	// StaleVersions describes the stored versions that the release's CRDs lack.
	StaleVersions []string
	// Dropped describes the running settings that a takeover would lose.
	Dropped []string
}

// violation is one check that a change fails.
type violation struct {
	override v1.Override
	// message says what is wrong and, after a semicolon, what to do.
	message string
	// isFinal is true if the override does not help.
	isFinal bool
}

func violationf(override v1.Override, format string, args ...any) violation {
	return violation{override: override, message: fmt.Sprintf(format, args...)}
}

func (v violation) err() error {
	if v.isFinal {
		return reconcile.NeedsUser(string(v.override), "%s", v.message)
	}
	return reconcile.NeedsUser(string(v.override), "%s, or add %s to spec.overrides", v.message, v.override)
}

// Admit refuses a change that would harm the running network. The error lists every check that fails, under the
// first one's reason. Admit also returns the messages of the overridden checks.
func (s *State) Admit(change Change) (overridden []string, err error) {
	for _, v := range slices.Concat(s.checkVersion(change), s.checkUpgrade(change), s.checkSettings(change)) {
		if !v.isFinal && slices.Contains(change.Overrides, v.override) {
			overridden = append(overridden, v.message)
		} else {
			err = JoinErrors(err, v.err())
		}
	}
	return overridden, err
}

// isAcceptedVersion reports whether a change keeps the version in force or the target's. Both are always allowed.
func (s *State) isAcceptedVersion(change Change) bool {
	active, to := s.ActiveProfile(change.Serving), change.To.Version
	return active != nil && to == active.Version || s.Target != "" && to == s.TargetProfile.Version
}

// checkVersion checks the step from the running version.
func (s *State) checkVersion(change Change) []violation {
	active, to := s.ActiveProfile(change.Serving), change.To.Version
	switch {
	case active == nil || s.isAcceptedVersion(change):
		return nil
	case !active.Version.Known():
		return []violation{violationf(v1.VersionJump,
			"the running Antrea's version cannot be told from its images; give its own release first")}
	case to.MinorsAfter(active.Version) > maxMinors:
		return []violation{violationf(v1.VersionJump,
			"%s is more than %d minors after the running %s; upgrade in steps", to, maxMinors, active.Version)}
	case to.MinorsAfter(s.Newest) < 0:
		return []violation{violationf(v1.Downgrade,
			"%s is older than the running %s, and Antrea does not support downgrades; keep the version", to, s.Newest)}
	default:
		return nil
	}
}

// checkUpgrade checks that the release's manifest can follow what has run before.
func (s *State) checkUpgrade(change Change) (violations []violation) {
	to := change.To.Version
	if ranAs := s.conflictingVersion(change.To, change.Serving); ranAs.Known() {
		violations = append(violations, violationf(v1.ReusedManifest,
			"the manifest has already run as Antrea %s, so its roles and CRDs are not known to suit %s; "+
				"give spec.release the manifest of %[2]s", ranAs, to))
	}
	// Adopted agents have no revision, so they cannot be rendered at the gossip levels in between.
	leavesGossip := s.Gossip != config.GossipUnaware && change.To.Network.Agent.Gossip() == config.GossipUnaware
	if s.Agents == "" && leavesGossip {
		final := violationf(v1.Downgrade,
			"the running agents encrypt their gossip, and %s cannot; give their own release first", to)
		final.isFinal = true
		violations = append(violations, final)
	}
	if len(change.StaleVersions) > 0 && !s.isAcceptedVersion(change) && !to.Before(s.Newest) {
		violations = append(violations, violationf(v1.StoredVersions,
			"Antrea %s drops versions at which objects may be stored: %s; "+
				"rewrite those objects and trim the CRDs' status.storedVersions",
			to, strings.Join(change.StaleVersions, ", ")))
	}
	return violations
}

// checkSettings checks the changes to the config and the pods.
func (s *State) checkSettings(change Change) (violations []violation) {
	if active := s.ActiveProfile(change.Serving); active != nil {
		changes := disruptiveChanges(*active, change.To, change.Link)
		wasAccepted := s.Target != "" && len(disruptiveChanges(s.TargetProfile, change.To, change.Link)) == 0
		if len(changes) > 0 && !wasAccepted {
			violations = append(violations, violationf(v1.DisruptiveChange,
				"changing %s would break traffic until every agent, and perhaps every pod, has restarted; undo that",
				strings.Join(changes, ", ")))
		}
	}
	if len(change.Dropped) > 0 {
		violations = append(violations, violationf(v1.DroppedSettings,
			"taking over would change settings that the spec does not give: [%s]; "+
				"put them in the spec, which antrea-install import does for you", strings.Join(change.Dropped, "] [")))
	}
	return violations
}

// JoinErrors joins two errors in one message, which keeps the first one's reason. Either may be nil.
func JoinErrors(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w. Also, %w", first, second)
}

func disruptiveChanges(from, to render.Profile, link config.Link) []string {
	changes := config.DisruptiveChanges(from.Network, to.Network, link)
	if from.CNIDirs != to.CNIDirs {
		changes = append(changes, fmt.Sprintf("the CNI folders from %v to %v", from.CNIDirs, to.CNIDirs))
	}
	return changes
}

// StaleVersions returns the versions that a live CRD has stored and that the desired CRD lacks.
// The API server refuses such an update. inUse is true if one of them is the live CRD's storage version.
func StaleVersions(desired, live *unstructured.Unstructured) (stale []string, inUse bool) {
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	kept, _ := versionsOf(desired)
	stale = slices.DeleteFunc(stored, func(name string) bool { return slices.Contains(kept, name) })
	_, storage := versionsOf(live)
	return stale, slices.Contains(stale, storage)
}

// versionsOf reads a CRD's versions without converting it, because its schemas are large.
func versionsOf(crd *unstructured.Unstructured) (names []string, storage string) {
	raw, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	list, _ := raw.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		names = append(names, name)
		if fields["storage"] == true {
			storage = name
		}
	}
	return names, storage
}
