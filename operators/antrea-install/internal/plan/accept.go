package plan

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// The reasons for which this package refuses a spec, beside those of render and rollout.
const (
	// ReasonKeyNeeded is for IPsec without a key of the user's own.
	ReasonKeyNeeded = "PreSharedKeyNeeded"
	// ReasonOtherInstall is for a cluster whose Antrea runs outside the spec's namespace.
	ReasonOtherInstall = "AntreaInOtherNamespace"
	// ReasonHelmRelease is for objects that a Helm release still lists. Helm 3 deletes whatever a release's stored
	// manifest lists, whoever has taken it over, so only removing the release's record is safe.
	ReasonHelmRelease = "HelmReleaseExists"
)

// Candidate is the spec, rendered, with the observations that are needed to judge it.
type Candidate struct {
	Spec     v1.AntreaInstallSpec
	Revision rollout.Revision
	Install  *render.Install
	// HelmErr names a Helm release that lists Antrea's objects, or says why that could not be found out.
	HelmErr error

	// IsNew is false for the target and for the settled revision. The fields below are set only for a new revision.
	IsNew bool
	// Existing holds those of the release's objects that are in the cluster. Once a spec has been accepted, only the
	// CRDs are looked for.
	Existing []*unstructured.Unstructured
	// Placement tells where the pods can run.
	Placement Placement
	// RunningFiles is the config that the agents mount, in a takeover.
	RunningFiles map[string]string
}

// accept makes the candidate the target, or says why not. A spec that is refused leaves the state as it was.
func (p Planner) accept(cluster Cluster, candidate Candidate) Step {
	var step Step
	if candidate.IsNew {
		step = p.admit(cluster, candidate)
	} else {
		step = p.resume(cluster, candidate)
	}
	if step.SpecErr != nil {
		return step
	}
	spec := candidate.Spec
	step.State.Limits = spec.Rollout
	step.State.Options = rollout.Options{LinkMTU: spec.LinkMTU, PruneCRDs: spec.PruneCRDs, Overrides: spec.Overrides}
	// The operator's first release took installs over without waiting for Helm. Such an install is only reported.
	step.SpecErr = candidate.HelmErr
	step.AwaitsHelm = isHelmRelease(candidate.HelmErr)
	return step
}

// resume keeps the target, or returns to the settled revision. That is never refused, but its problems are reported.
func (p Planner) resume(cluster Cluster, candidate Candidate) Step {
	state := cluster.State.Clone()
	if candidate.Revision.ID() != state.Target {
		state.SetTarget(candidate.Revision, candidate.Install.Profile())
	}
	overlayErr := p.checkOverlay(&state, nil)
	mtuErr := checkMTU(cluster, candidate)
	return Step{State: state, SpecErr: rollout.JoinErrors(overlayErr, mtuErr)}
}

// admit makes a new revision the target, unless it cannot work or would harm the running network.
func (p Planner) admit(cluster Cluster, candidate Candidate) Step {
	refuse := func(err error) Step { return Step{State: cluster.State, SpecErr: err} }
	// Every check runs, so that the user sees all refusals at once.
	invalidErr := p.validate(cluster, candidate)

	install := candidate.Install
	state := cluster.State.Clone()
	change := rollout.Change{
		To:            install.Profile(),
		Overrides:     candidate.Spec.Overrides,
		Link:          cluster.Link(candidate.Spec.LinkMTU, install.Platform),
		Serving:       cluster.Workloads.IsServing(),
		StaleVersions: describeStaleVersions(candidate),
	}
	if cluster.IsTakeover() {
		var err error
		state, change.Dropped, err = p.adopt(cluster, candidate)
		if err != nil {
			return refuse(rollout.JoinErrors(invalidErr, err))
		}
	}

	overridden, changeErr := state.Admit(change)
	removed, placementErr := checkPlacement(cluster.Workloads, candidate)
	overridden, changeErr = append(overridden, removed...), rollout.JoinErrors(changeErr, placementErr)
	specErr := rollout.JoinErrors(invalidErr, rollout.JoinErrors(checkMTU(cluster, candidate), changeErr))
	var helmErr error
	if cluster.State.Target == "" {
		helmErr = candidate.HelmErr
	}
	if specErr != nil || helmErr != nil {
		step := refuse(rollout.JoinErrors(specErr, helmErr))
		step.AwaitsHelm = isHelmRelease(helmErr)
		return step
	}

	running, err := p.phaseOf(&state)
	if err != nil {
		return refuse(err)
	}
	state.Adopted = install.InheritAliases(running)
	if err := p.forgetAdoptedPods(&state); err != nil {
		return refuse(err)
	}
	state.SetTarget(candidate.Revision, change.To)
	return Step{State: state, Overridden: overridden}
}

// validate refuses an install that cannot work, or that is not what its spec meant when it was written.
func (p Planner) validate(cluster Cluster, candidate Candidate) error {
	overlayErr := p.checkOverlay(&cluster.State, candidate.Install)
	configErr := candidate.Install.Validate(candidate.Spec.Overrides)
	var keyErr error
	if candidate.Install.NeedsPreSharedKey() && !cluster.Key.Exists {
		keyErr = keyNeeded(candidate.Install.Namespace())
	}
	return rollout.JoinErrors(overlayErr, rollout.JoinErrors(configErr, keyErr))
}

func checkMTU(cluster Cluster, candidate Candidate) error {
	install, linkMTU := candidate.Install, candidate.Spec.LinkMTU
	agent := install.Network.Agent
	// With a transport interface of its own, Antrea does not use the interface that has the node's address.
	if agent["transportInterface"] != "" || agent["transportInterfaceCIDRs"] != "" {
		return install.CheckMTU(int(linkMTU))
	}
	return install.CheckMTU(cluster.Link(linkMTU, install.Platform).MTU)
}

// describeStaleVersions lists the CRDs that have stored a version which the candidate's release lacks.
func describeStaleVersions(candidate Candidate) []string {
	existing := Objects{}
	for _, object := range candidate.Existing {
		existing[apply.KeyOf(object)] = object
	}
	var descriptions []string
	for _, desired := range candidate.Install.CRDs() {
		live := existing[apply.KeyOf(desired)]
		if live == nil {
			continue
		}
		if stale, _ := rollout.StaleVersions(desired, live); len(stale) > 0 {
			descriptions = append(descriptions, desired.GetName()+" "+strings.Join(stale, " and "))
		}
	}
	return descriptions
}

func isHelmRelease(err error) bool { return reconcile.Classify(err).Reason == ReasonHelmRelease }
