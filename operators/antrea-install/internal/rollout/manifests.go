package rollout

import (
	"slices"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// ManifestUse records that a manifest has run as a version. One whose images say latest has no version of its own.
type ManifestUse struct {
	Manifest release.Fingerprint `json:"manifest"`
	Version  release.Version     `json:"version"`
}

// conflictingVersion returns another version that the manifest of a profile has run as, or the zero Version.
// serving is whether any agent is ready.
func (s *State) conflictingVersion(to render.Profile, serving bool) release.Version {
	uses := withUse(s.Manifests, s.Baseline)
	// A version that never reached a working agent does not count, so that a mistyped one can be corrected.
	if serving && s.agentVersion() == s.TargetProfile.Version {
		uses = withUse(uses, &s.TargetProfile)
	}
	var sameContent, sameOutline []release.Version
	for _, use := range uses {
		if use.Manifest.Content == to.Manifest.Content {
			sameContent = append(sameContent, use.Version)
		}
		if use.Manifest.Outline == to.Manifest.Outline {
			sameOutline = append(sameOutline, use.Version)
		}
	}
	sameMinor := func(version release.Version) bool { return to.Version.MinorsAfter(version) == 0 }
	switch {
	case len(sameContent) > 0 && !slices.Contains(sameContent, to.Version):
		return slices.MaxFunc(sameContent, release.Version.Compare)
	case len(sameOutline) > 0 && !slices.ContainsFunc(sameOutline, sameMinor):
		return slices.MaxFunc(sameOutline, release.Version.Compare)
	default:
		return release.Version{}
	}
}

// withUse adds a profile's manifest and version, if both are known. It does not change the slice that it is given.
func withUse(uses []ManifestUse, profile *render.Profile) []ManifestUse {
	if profile == nil || !profile.Version.Known() || profile.Manifest == (release.Fingerprint{}) {
		return uses
	}
	use := ManifestUse{Manifest: profile.Manifest, Version: profile.Version}
	if slices.Contains(uses, use) {
		return uses
	}
	return append(slices.Clone(uses), use)
}
