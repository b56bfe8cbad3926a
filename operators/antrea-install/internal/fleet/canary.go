package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// checkCanaries moves the pass through the canary's phases. It reports whether the other nodes must still wait.
// The canaries' health is checked until the pass ends, so that one which fails late still stops it.
func (p *planner) checkCanaries() (canariesOnly bool) {
	pass := &p.plan.Pass
	if p.fleet.settings.Canary == nil || pass.IsProven {
		return false
	}
	p.plan.Canary = &v1.CanaryStatus{Change: pass.Change, Phase: v1.CanaryUpdating}
	canaries := p.fleet.Live.where(func(n Node) bool { return n.IsCanary })
	lost := p.fleet.Down.where(func(n Node) bool { return n.IsCanary && n.IsLost })
	unhealthy := append(canaries.where(func(n Node) bool { return n.IsUpdated && n.isUnhealthy() }), lost...)
	pending := append(canaries.where(func(n Node) bool { return !n.IsUpdated || !n.isAvailable() }), lost...)
	pass.UnhealthySince = p.since(pass.UnhealthySince, len(unhealthy) > 0)
	pass.HealthySince = p.since(pass.HealthySince, len(canaries) > 0 && len(pending) == 0)

	switch failure := cmp.Or(p.findFailure(unhealthy), p.checkVacancy(canaries)); {
	case failure != "":
		pass.IsSoaked = false
		p.plan.Canary.Phase, p.plan.CanaryFailure = v1.CanaryFailed, failure
		p.plan.Err = reconcile.NeedsUser(ReasonCanaryFailed,
			"the rollout has stopped, because a canary has failed: %s; fix or revert the spec", failure)
	case len(unhealthy) > 0:
		p.plan.Waiting = "waiting for a canary: " + unhealthy[0].describe()
	case len(pending) > 0:
		p.plan.Waiting = "updating the canaries on " + joinNames(pending)
	case len(canaries) == 0 && !pass.IsSoaked:
		p.plan.Err = reconcile.NeedsUser(ReasonNoCanaryNodes,
			"spec.rollout.canary.nodeSelector matches no Ready node that runs an agent; "+
				"label a node, or change the selector")
	case p.checkSoak(canaries) && p.checkApproval():
		p.plan.Canary.Phase = v1.CanaryPassed
		return false
	}
	return true
}

// since returns when a state began, or the zero time if it does not hold. Stored times have whole seconds.
func (p *planner) since(began time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return p.fleet.now.Add(time.Second - 1).Truncate(time.Second).UTC()
	default:
		return began
	}
}

// findFailure describes a canary that cannot run, or that has been unhealthy for the progress deadline.
func (p *planner) findFailure(unhealthy Nodes) string {
	deadline := ProgressDeadline(p.fleet.settings)
	for _, node := range unhealthy {
		if node.Health == Failing {
			return node.Trouble
		}
		if p.hasPassed(later(node.Since, p.plan.Pass.UnhealthySince).Add(deadline)) {
			return fmt.Sprintf("after %s, %s", deadline, node.describe())
		}
	}
	return ""
}

// checkVacancy describes a canary that has had no pod for the progress deadline, as when admission refuses the pod.
// No object records since when, so the pass follows one such canary at a time.
func (p *planner) checkVacancy(canaries Nodes) (failure string) {
	pass, deadline := &p.plan.Pass, ProgressDeadline(p.fleet.settings)
	vacant := canaries.where(func(n Node) bool { return n.Health == Absent }).Names()
	if len(vacant) == 0 {
		pass.Vacant, pass.VacantSince = "", time.Time{}
		return ""
	}
	if !slices.Contains(vacant, pass.Vacant) {
		pass.Vacant, pass.VacantSince = vacant[0], p.since(time.Time{}, true)
	}
	if !p.hasPassed(pass.VacantSince.Add(deadline)) {
		return ""
	}
	return fmt.Sprintf("after %s, node %s has no agent (see the DaemonSet's events)", deadline, pass.Vacant)
}

// checkSoak reports whether the canaries have been healthy for long enough.
func (p *planner) checkSoak(canaries Nodes) bool {
	pass, soak := &p.plan.Pass, time.Duration(p.fleet.settings.Canary.SoakSeconds)*time.Second
	// A canary may have been unready for a while between two observations.
	began := pass.HealthySince
	for _, node := range canaries {
		began = later(began, node.Since)
	}
	ends := began.Add(soak)
	pass.IsSoaked = pass.IsSoaked || soak == 0 || p.hasPassed(ends)
	if !pass.IsSoaked {
		p.plan.Canary.Phase, p.plan.Canary.SoakEnds = v1.CanarySoaking, new(metav1.NewTime(ends))
		p.plan.Waiting = "the canaries soak until " + ends.UTC().Format(time.RFC3339)
		p.plan.IsPlannedWait = true
	}
	return pass.IsSoaked
}

// checkApproval reports whether the change needs no approval, or has it.
func (p *planner) checkApproval() bool {
	pass, canary := &p.plan.Pass, p.fleet.settings.Canary
	pass.IsApproved = pass.IsApproved || canary.Approved == pass.Change
	if pass.IsApproved || !canary.ManualApproval {
		return true
	}
	p.plan.Canary.Phase = v1.CanaryAwaitingApproval
	p.plan.Waiting = "the canaries are healthy; to go on, set spec.rollout.canary.approved to " + pass.Change
	p.plan.IsPlannedWait = true
	return false
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
