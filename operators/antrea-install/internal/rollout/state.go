// Package rollout decides whether a change is safe, and which step of it comes next. It does no I/O.
//
// A Revision is a spec with its platform and manifest. The stored State names four of them: the Target, the last one
// that Settled, and those that the Controller and the Agents are to run now. Admit checks a new target against the
// profile that is in force. Advance then moves the State towards the target, one step at a time:
//
//  1. The controller gets the target, and with it the CRDs, roles and webhooks.
//  2. Once the controller is ready and few enough agents are unready, the agents get the target.
//  3. If gossip encryption changes, the agents are rolled once for each level, because only neighbouring levels work
//     together.
//  4. When both workloads have rolled out, the target becomes the settled revision.
//
// A rollback moves the agents first, so that no agent is ever newer than the controller.
// Package fleet replaces the agents within each step, as far as State.Policy allows.
package rollout

import (
	"maps"
	"slices"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// The versions of State's stored form. A stored field may be added, but never changed.
const (
	// FormatWholeFiles is that of the operator's first release. A state keeps it until a new spec is accepted.
	FormatWholeFiles = 1
	// Format may hold overlays. The first release refuses it, and so cannot write an overlay as a whole file.
	Format = 2
)

// Revision is everything that is needed to render a spec again, except the manifest's content.
type Revision struct {
	Spec     v1.AntreaInstallSpec `json:"spec"`
	Platform render.Platform      `json:"platform"`
	// Manifest is the manifest's digest.
	Manifest string `json:"manifest"`
	// Overlay is false in a revision of the first release, whose config is whole files.
	Overlay bool `json:"overlay,omitempty"`
	// KeptMTU is the defaultMTU that was in force when a spec without one was accepted.
	KeptMTU int `json:"keptMTU,omitempty"`
}

// NewRevision leaves out the fields that change no object, so that a revert need not restore those.
func NewRevision(spec v1.AntreaInstallSpec, platform render.Platform, manifest string) Revision {
	spec.Release = &v1.Release{Version: release.ParseVersion(spec.Release.Version).String()}
	spec.AntreaPlatform, spec.Rollout = "", v1.Rollout{}
	spec.LinkMTU, spec.PruneCRDs, spec.Overrides = 0, false, nil
	if spec.Namespace == release.DefaultNamespace {
		spec.Namespace = ""
	}
	return Revision{Spec: spec, Platform: platform, Manifest: manifest, Overlay: true}
}

// ID names a revision.
func (r Revision) ID() string {
	return release.ShortDigest(r)
}

// Options are the fields of a spec that change no object.
type Options struct {
	LinkMTU   int32         `json:"linkMTU,omitempty"`
	PruneCRDs bool          `json:"pruneCRDs,omitempty"`
	Overrides []v1.Override `json:"overrides,omitempty"`
}

// State is the progress of a rollout. It is stored first, and the objects are then made to match it.
type State struct {
	Format    int                 `json:"format"`
	Revisions map[string]Revision `json:"revisions,omitempty"`

	// Target is the last revision that was accepted, and TargetProfile its profile.
	Target        string         `json:"target,omitempty"`
	TargetProfile render.Profile `json:"goal,omitzero"`
	Limits        v1.Rollout     `json:"limits,omitzero"`
	// Options come from the last accepted spec, so that a refused spec cannot act through its own.
	Options Options `json:"choices,omitzero"`
	// Controller and Agents are the revisions that the workloads are to run now, or "" for an adopted workload.
	Controller string         `json:"controller,omitempty"`
	Agents     string         `json:"agents,omitempty"`
	Adopted    render.Adopted `json:"found,omitzero"`
	// Gossip is the level that agents are to have now. Some may still have GossipFrom.
	Gossip     config.Gossip `json:"gossip,omitempty"`
	GossipFrom config.Gossip `json:"gossipFrom,omitempty"`

	// Settled is the last revision that was rolled out in full.
	// Baseline is its profile, or the profile of the install that was adopted.
	Settled  string          `json:"settled,omitempty"`
	Baseline *render.Profile `json:"baseline,omitempty"`
	// Newest is the newest version that any pod may run.
	Newest release.Version `json:"newest,omitzero"`
	// Manifests holds the versions that earlier manifests ran as.
	Manifests []ManifestUse `json:"manifests,omitempty"`

	// Pass is the progress of the DaemonSet's current template. It began under PassTarget, at the level PassGossip.
	Pass       fleet.Pass    `json:"pass,omitzero"`
	PassTarget string        `json:"passTarget,omitempty"`
	PassGossip config.Gossip `json:"passGossip,omitempty"`
	// Returning is true from a revert until the agents have been replaced.
	Returning bool `json:"returning,omitempty"`
	// Served is true once enough agents of a first install have worked. The baseline then takes its place.
	Served bool `json:"served,omitempty"`
	// Failure is the spec that the operator has reverted by itself, until another is accepted.
	Failure Failure `json:"failure,omitzero"`

	// Mounts and Key are what the agents' pod template depends on beside its revision and Gossip.
	Mounts render.Mounts `json:"mounts,omitzero"`
	Key    Key           `json:"ipsecKey,omitzero"`
}

// Clone returns a copy that the methods of State can change without changing the original.
func (s *State) Clone() State {
	clone := *s
	clone.Revisions = maps.Clone(s.Revisions)
	return clone
}

// Namespace returns the namespace that Antrea runs in, or "" before a spec has been accepted.
func (s *State) Namespace() string {
	target, exists := s.Revisions[s.Target]
	if !exists {
		return ""
	}
	return target.Spec.AntreaNamespace()
}

// HasOverride reports whether the last accepted spec has an override.
func (s *State) HasOverride(override v1.Override) bool {
	return slices.Contains(s.Options.Overrides, override)
}

// FindRevision returns the target or the settled revision, if it is of the same spec, platform and manifest.
func (s *State) FindRevision(candidate Revision) (Revision, bool) {
	for _, id := range []string{s.Target, s.Settled} {
		known, exists := s.Revisions[id]
		candidate.Overlay, candidate.KeptMTU = known.Overlay, known.KeptMTU
		candidate.Platform.Needs = known.Platform.Needs
		if exists && candidate.ID() == id {
			return known, true
		}
	}
	return Revision{}, false
}

// ActiveProfile returns the profile that changes are judged against, or nil. serving is whether any agent is ready.
func (s *State) ActiveProfile(serving bool) *render.Profile {
	if s.Baseline == nil && s.Target != "" && serving {
		return &s.TargetProfile
	}
	return s.Baseline
}

// Adopt makes a running install the baseline.
func (s *State) Adopt(adopted render.Adopted, agents render.Profile, controller release.Version) {
	s.Adopted, s.Baseline, s.Newest = adopted, &agents, newer(agents.Version, controller)
	s.Gossip, s.GossipFrom = agents.Network.Agent.Gossip(), agents.Network.Agent.Gossip()
}

// SetTarget makes a revision the target.
func (s *State) SetTarget(revision Revision, profile render.Profile) {
	// A rollback may skip the canaries, and its pass must not let the next change skip them too.
	if s.isRollingBack() {
		s.Pass, s.PassTarget = fleet.Pass{}, ""
	}
	s.Returning = revision.ID() == s.Settled
	s.Manifests = withUse(s.Manifests, s.Baseline)
	s.Format, s.Target, s.TargetProfile = Format, revision.ID(), profile
	if s.Revisions == nil {
		s.Revisions = map[string]Revision{}
	}
	s.Revisions[s.Target] = revision
	s.pruneRevisions()
}

func (s *State) pruneRevisions() {
	maps.DeleteFunc(s.Revisions, func(id string, _ Revision) bool {
		return !slices.Contains([]string{s.Target, s.Controller, s.Agents, s.Settled}, id)
	})
}

// IsComplete reports whether the target has been rolled out, and nothing has moved since.
func (s *State) IsComplete() bool {
	isSettled := s.Target != "" && s.Settled == s.Target && !s.Returning
	return isSettled && s.Controller == s.Target && s.agentsAtTarget() && s.Newest == s.TargetProfile.Version
}

func (s *State) agentsAtTarget() bool {
	return s.Agents == s.Target && s.Gossip == s.targetGossip()
}

func (s *State) targetGossip() config.Gossip {
	return s.TargetProfile.Network.Agent.Gossip()
}

func newer(a, b release.Version) release.Version {
	if a.Before(b) {
		return b
	}
	return a
}
