package plan

import (
	"fmt"
	"maps"

	"k8s.io/utils/lru"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// ReasonUnreadableState is the reason for a stored state that is damaged, or that a newer operator wrote.
const ReasonUnreadableState = "UnreadableState"

// StateName is the name of the ConfigMap that holds the state.
const StateName = "antrea-install-state"

// UnreadableState returns the error for a stored state that cannot be used.
func UnreadableState(cause error) error {
	return reconcile.NeedsUser(ReasonUnreadableState,
		"the ConfigMap %s cannot be read: %w; delete it, and the operator adopts the running install again",
		StateName, cause)
}

// Manifests holds compressed manifests by the digests of their content.
type Manifests map[string][]byte

// With returns the manifests and one more, and the digest of that one.
func (m Manifests) With(content []byte) (Manifests, string) {
	digest := release.Digest(content)
	if m[digest] != nil {
		return m, digest
	}
	extended := Manifests{digest: release.Pack(content)}
	maps.Copy(extended, m)
	return extended, digest
}

// Renderer renders revisions. It caches the last few, because every reconcile needs them and manifests are large.
type Renderer struct {
	installs *lru.Cache
}

// NewRenderer returns a Renderer with an empty cache.
func NewRenderer() *Renderer {
	// One reconcile needs at most the state's four revisions, the spec's, and the target's as an overlay.
	return &Renderer{installs: lru.New(6)}
}

// Render returns a revision's install, which the caller must not change.
func (r *Renderer) Render(revision rollout.Revision, manifests Manifests) (*render.Install, error) {
	id := revision.ID()
	if cached, found := r.installs.Get(id); found {
		return cached.(*render.Install), nil
	}
	content, err := release.Unpack(manifests[revision.Manifest])
	if err != nil || release.Digest(content) != revision.Manifest {
		return nil, UnreadableState(fmt.Errorf("its manifest %s is damaged", revision.Manifest))
	}
	parsed, err := release.Parse(content)
	if err != nil {
		return nil, reconcile.NeedsUser(release.ReasonInvalid, "%w", err)
	}
	options := render.Options{KeptMTU: revision.KeptMTU, WholeFiles: !revision.Overlay}
	install, err := render.Render(revision.Spec, parsed, revision.Platform, options)
	if err != nil {
		return nil, err
	}
	r.installs.Add(id, install)
	return install, nil
}
