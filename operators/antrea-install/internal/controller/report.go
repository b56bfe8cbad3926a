package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// The conditions beside those of common/status. The last two are present only while true.
const (
	ConditionUpgradeable     = "Upgradeable"
	ConditionAPIServicesDown = "APIServicesDown"
	ConditionCRDsKept        = "CRDsKept"
)

// The reasons that are about the AntreaInstall itself.
const (
	ReasonIgnored   = "Ignored"
	ReasonNoInstall = "NoAntreaInstallCR"
)

func conditionsOf(object *v1.AntreaInstall) []metav1.Condition {
	return convertAll(object.Status.Conditions, func(c v1.Condition) metav1.Condition { return metav1.Condition(c) })
}

func convertAll[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func (p *pass) writeStatus(ctx context.Context, mark func(*status.Conditions)) error {
	list := conditionsOf(p.object)
	conditions := status.For(p.object, &list)
	if err := reconcile.WriteStatus(ctx, p.client, p.object, func() {
		mark(conditions)
		p.object.Status.Conditions = convertAll(list, func(c metav1.Condition) v1.Condition { return v1.Condition(c) })
	}); err != nil {
		return err
	}
	conditions.Announce(p.recorder)
	return nil
}

func (p *pass) reportPaused(ctx context.Context) error {
	return p.writeStatus(ctx, (*status.Conditions).MarkPaused)
}

func (p *pass) reportIgnored(ctx context.Context) error {
	return p.writeStatus(ctx, func(c *status.Conditions) {
		c.MarkNotReady(reconcile.NeedsUser(ReasonIgnored, "only the AntreaInstall %s is acted on; the chart's value watchNamespace (--namespace) sets its namespace", p.key))
	})
}

// reportBlind keeps what was last known of the workloads.
func (p *pass) reportBlind(ctx context.Context, cause error) error {
	return p.writeStatus(ctx, func(c *status.Conditions) {
		c.Set(status.Degraded, metav1.ConditionTrue, reconcile.Classify(cause).Reason, cause.Error())
		c.MarkNotReady(cause)
	})
}

func (r *AntreaInstallReconciler) reportAbsence(ctx context.Context) error {
	degraded := metav1.Condition{Type: status.Degraded, Status: metav1.ConditionTrue, Reason: ReasonNoInstall, Message: "create the AntreaInstall " + r.key.String()}
	return r.detectedAdaptor().Publish(ctx, Report{Conditions: []metav1.Condition{degraded}})
}

// report returns how soon time alone would change the status, or 0.
func (p *pass) report(ctx context.Context, fault error) (time.Duration, error) {
	state, s := p.state, &p.object.Status
	verdict := p.judge()
	summary := Report{Install: p.key, Related: p.desired.InOrder(false)}
	if state.Baseline != nil {
		summary.Version = state.Baseline.Version.String()
	}
	summary.RolledOut = state.AtRest() && verdict.Waiting == ""
	podMTU, platform := 0, state.Revisions[state.Target].Platform
	if state.Target != "" {
		// Until a change is everywhere, only the old MTU is known to be safe.
		podMTU = cmp.Or(state.Baseline, &state.Goal).Network.Agent.PodMTU(p.link(state.Choices.LinkMTU, platform))
	}
	adaptor := cmp.Or(p.adaptor, p.detectedAdaptor())
	failure := adaptor.PublishNetwork(ctx, platform, podMTU)
	if err := p.writeStatus(ctx, func(c *status.Conditions) {
		s.ObservedGeneration, s.Version, s.TargetVersion, s.PodMTU = p.object.Generation, summary.Version, state.Goal.Version.String(), int32(podMTU)
		s.Workloads = convertAll(verdict.Progress, func(w status.Progress) v1.WorkloadProgress { return v1.WorkloadProgress(w) })
		serving := state.Baseline != nil || state.Target == "" && p.agents.Status.NumberReady > 0
		c.MarkRollout(verdict, serving, cmp.Or(fault, failure), "Antrea "+summary.Version+" is rolled out")
		c.Set(ConditionUpgradeable, metav1.ConditionTrue, status.ReasonAsExpected, "")
		p.markNotes(c, verdict)
	}); err != nil {
		return 0, err
	}
	summary.Conditions = conditionsOf(p.object)
	return verdict.Recheck, errors.Join(failure, adaptor.Publish(ctx, summary))
}

func (p *pass) judge() status.Rollout {
	if p.state.Target == "" {
		return status.Rollout{}
	}
	before := convertAll(p.object.Status.Workloads, func(w v1.WorkloadProgress) status.Progress { return status.Progress(w) })
	deadline := time.Duration(cmp.Or(p.state.Limits.ProgressDeadlineSeconds, 600)) * time.Second
	// While a step waits, a workload that was rolled out once counts again.
	waiting := p.state.Waiting(p.seen)
	if waiting != "" {
		before = slices.DeleteFunc(before, func(b status.Progress) bool { return b.Settled })
	}
	verdict := status.WatchRollout(before, time.Now(), deadline, p.seen.Controller.Workload, p.seen.Agents.Workload)
	verdict.Waiting = strings.Trim(waiting+": "+verdict.Waiting, ": ")
	return verdict
}

func (p *pass) markNotes(c *status.Conditions, verdict status.Rollout) {
	var down []string
	for key, live := range p.labelled {
		if key.GroupKind == release.APIService.GroupKind() && isUnavailable(live) && verdict.Waiting == "" {
			down = append(down, key.Name)
		}
	}
	if slices.Sort(down); len(down) > 0 {
		c.Warn(ConditionAPIServicesDown, metav1.ConditionTrue, "Unavailable",
			"the API server cannot reach antrea-controller, and no namespace can finish being deleted until it can: "+strings.Join(down, ", "))
	} else {
		c.Remove(ConditionAPIServicesDown)
	}
	if len(p.keptCRDs) > 0 {
		c.Warn(ConditionCRDsKept, metav1.ConditionTrue, string(v1.StoredVersions), "these stay as they are, because they have stored a version that the release lacks: "+strings.Join(p.keptCRDs, ", "))
	} else {
		c.Remove(ConditionCRDsKept)
	}
}

func isUnavailable(apiService *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(apiService.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["type"] == status.Available && fields["status"] == string(metav1.ConditionFalse)
	})
}
