package plan

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// An agent reads the IPsec key when its container starts, and uses that one key with every peer. Two nodes with
// different keys cannot set up a tunnel, so a rolling change splits the cluster until it ends. A changed key is
// therefore only reported, and no agent is replaced, until the spec has the override DisruptiveChange.

// ReasonKeyChanged is the reason for an IPsec key that differs from the one that the agents were started with.
const ReasonKeyChanged = "PreSharedKeyChanged"

// stockPreSharedKey is the key in Antrea's own manifest.
const stockPreSharedKey = "changeme"

// ObservedKey is what a reconcile knows of the IPsec key. It does not hold the key.
type ObservedKey struct {
	// Exists is true if the user has created a key of their own.
	Exists bool
	// Salt is the content of the salt's Secret, or a new salt if there is none.
	Salt []byte
	// saltID and digest are "" while the key or the salt's Secret is missing.
	saltID, digest string
}

// NewObservedKey reduces a key to its digest. storedSalt is empty if its Secret is missing.
func NewObservedKey(key, storedSalt, newSalt []byte) ObservedKey {
	observed := ObservedKey{Exists: len(key) > 0 && string(key) != stockPreSharedKey, Salt: storedSalt}
	switch {
	case len(storedSalt) == 0:
		observed.Salt = newSalt
	case observed.Exists:
		observed.saltID, observed.digest = saltedDigest(storedSalt, nil), saltedDigest(storedSalt, key)
	}
	return observed
}

func saltedDigest(salt, content []byte) string {
	mac := hmac.New(sha256.New, salt)
	mac.Write(content)
	return hex.EncodeToString(mac.Sum(nil))[:16]
}

// NeedsKey reports whether the target or the candidate needs the IPsec key, which must then be observed.
func (p Planner) NeedsKey(state rollout.State, candidate *Candidate) (bool, error) {
	if candidate != nil && candidate.Install.NeedsPreSharedKey() {
		return true, nil
	}
	if state.Target == "" {
		return false, nil
	}
	target, err := p.render(state.Revisions[state.Target])
	if err != nil {
		return false, err
	}
	return target.NeedsPreSharedKey(), nil
}

// trackKey records the key that the agents are to have, or sets the step's KeyErr.
func (s *Step) trackKey(cluster Cluster, target *render.Install) {
	// A step advances twice if it reverts a failed canary.
	isReported := s.KeyErr != nil
	s.KeyErr = nil
	state, observed := &s.State, cluster.Key
	switch {
	case !target.UsesPreSharedKey() && state.IsComplete():
		state.Key = rollout.Key{}
	case target.UsesPreSharedKey() && state.Key == rollout.Key{}:
		state.Key.FirstAnnotation = cluster.Workloads.Agents.Spec.Template.Annotations[render.KeyAnnotation]
	}

	switch {
	case target.NeedsPreSharedKey() && !observed.Exists:
		s.KeyErr = keyNeeded(target.Namespace())
	case !target.UsesPreSharedKey() || observed.digest == "" || observed.digest == state.Key.Digest:
	// With nothing to compare the key with, it is taken to be the one that the agents have.
	case observed.saltID != state.Key.Salt:
		state.Key = rollout.Key{
			Salt:            observed.saltID,
			Digest:          observed.digest,
			First:           observed.digest,
			FirstAnnotation: state.Key.Annotation(),
		}
	case state.ActiveProfile(cluster.Workloads.IsServing()) == nil:
		state.Key.Digest = observed.digest
	case state.HasOverride(v1.DisruptiveChange):
		state.Key.Digest = observed.digest
		s.Overridden = append(s.Overridden, describeKeyChange(target.Namespace()))
	default:
		s.KeyErr = reconcile.NeedsUser(ReasonKeyChanged,
			"%s; no agent is replaced until you restore the previous key, "+
				"or add %s to spec.overrides to restart them all with the new one",
			describeKeyChange(target.Namespace()), v1.DisruptiveChange)
	}
	if !isReported && reconcile.Classify(s.SpecErr).Reason != ReasonKeyNeeded {
		s.SpecErr = rollout.JoinErrors(s.SpecErr, s.KeyErr)
	}
}

// addSalt adds the salt's Secret to the desired objects, if the target uses the key.
func (s *Step) addSalt(cluster Cluster, target *render.Install) error {
	if !target.UsesPreSharedKey() {
		return nil
	}
	secret, err := target.SaltSecret(cluster.Key.Salt)
	if err != nil {
		return err
	}
	// The slice belongs to a cached install.
	s.Desired.Others = append(slices.Clip(s.Desired.Others), secret)
	return nil
}

func describeKeyChange(namespace string) string {
	return fmt.Sprintf("the IPsec key in the Secret %s/%s has changed, and a node whose agent restarts with it "+
		"cannot reach the nodes that still have the previous key", namespace, release.IPsecName)
}

func keyNeeded(namespace string) error {
	return reconcile.NeedsUser(ReasonKeyNeeded,
		"IPsec needs a key of your own as psk in the Secret %s/%s; the manifest's key is never applied",
		namespace, release.IPsecName)
}
