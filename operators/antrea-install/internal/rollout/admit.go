package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// maxMinors is how far agents may lag behind the controller.
const maxMinors = 4

// Change is a new target, and what it is judged with.
type Change struct {
	To        render.Profile
	Overrides []v1.Override
	Link      config.Link
	// Serving is whether any agent is ready.
	Serving bool
	// StaleVersions describes the stored versions that the release's CRDs lack.
	StaleVersions []string
	// Dropped describes the running settings that a takeover would lose.
	Dropped []string
}

// Admit refuses a change that would harm the running network. It returns the refusals that were overridden.
func (s *State) Admit(c Change) (overridden []string, err error) {
	refuse := func(override v1.Override, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); slices.Contains(c.Overrides, override) {
			overridden = append(overridden, text)
		} else if err == nil {
			err = reconcile.NeedsUser(string(override), "%s, or add %s to spec.overrides", text, override)
		}
	}
	base, to := s.ActiveProfile(c.Serving), c.To.Version
	// Going back to what is settled, or on to what has been accepted, is always allowed.
	known := base != nil && to == base.Version || s.Target != "" && to == s.TargetProfile.Version
	switch {
	case base == nil || known:
	case !base.Version.Known():
		refuse(v1.VersionJump, "the running Antrea's version cannot be told from its images; give its own release first")
	case to.MinorsAfter(base.Version) > maxMinors:
		refuse(v1.VersionJump, "%s is more than %d minors after the running %s; upgrade in steps", to, maxMinors, base.Version)
	case to.MinorsAfter(s.Newest) < 0:
		refuse(v1.Downgrade, "%s is older than the running %s, and Antrea does not support downgrades; keep the version", to, s.Newest)
	}
	if ranAs := s.conflictingVersion(c.To, c.Serving); ranAs.Known() {
		refuse(v1.ReusedManifest, "the manifest has already run as Antrea %s, so its roles and CRDs are not known to suit %s; "+
			"give spec.release the manifest of %[2]s", ranAs, to)
	}
	// Agents that were found cannot be rendered at the levels of gossip between.
	if err == nil && s.Agents == "" && s.Gossip != config.GossipUnaware && c.To.Network.Agent.Gossip() == config.GossipUnaware {
		err = reconcile.NeedsUser(string(v1.Downgrade), "the running agents encrypt their gossip, and %s cannot; give their own release first", to)
	}
	if len(c.StaleVersions) > 0 && !known && !to.Before(s.Newest) {
		refuse(v1.StoredVersions, "Antrea %s drops versions at which objects may be stored: %s; rewrite those objects and trim the CRDs' status.storedVersions", to, strings.Join(c.StaleVersions, ", "))
	}
	if base != nil {
		if changes := disruptiveChanges(*base, c.To, c.Link); len(changes) > 0 && (s.Target == "" || len(disruptiveChanges(s.TargetProfile, c.To, c.Link)) > 0) {
			refuse(v1.DisruptiveChange, "changing %s would break traffic until every agent, and perhaps every pod, has restarted; undo that", strings.Join(changes, ", "))
		}
	}
	if len(c.Dropped) > 0 {
		// This list is given beside any other refusal, so that fixing that one does not look like enough.
		first := err
		err = nil
		refuse(v1.DroppedSettings, "taking over would change settings that the spec does not give: [%s]; "+
			"put them in the spec or in the release's manifest", strings.Join(c.Dropped, "] ["))
		err = JoinErrors(first, err)
	}
	return overridden, err
}

// Both joins two refusals in one message, with the first one's reason. Either may be nil.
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

// StaleVersions returns the versions that a live CRD has stored and a manifest's lacks, and whether it still stores one of them.
// The API server refuses such a manifest.
func StaleVersions(desired, live *unstructured.Unstructured) (stale []string, inUse bool) {
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	kept := versionsOf(desired)
	stale = slices.DeleteFunc(stored, func(name string) bool {
		return slices.ContainsFunc(kept, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name })
	})
	return stale, slices.ContainsFunc(versionsOf(live), func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Storage && slices.Contains(stale, v.Name)
	})
}

// versionsOf leaves out the schemas, which are large.
func versionsOf(crd *unstructured.Unstructured) (versions []apiextensionsv1.CustomResourceDefinitionVersion) {
	raw, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	list, _ := raw.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		versions = append(versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: name, Storage: fields["storage"] == true})
	}
	return versions
}
