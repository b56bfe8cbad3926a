package antreainstall

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// The conditions that are present only while they are true.
const (
	ConditionAPIServicesDown = "APIServicesDown"
	ConditionCRDsKept        = "CRDsKept"
	ConditionNodesDown       = "NodesDown"
)

// ReasonIgnored is the reason for an AntreaInstall of another name or namespace.
const ReasonIgnored = "Ignored"

// summary is what the AntreaInstall's status and the platform are told after a reconcile.
type summary struct {
	rollout status.Rollout
	// agents is nil until a spec has been accepted.
	agents *v1.AgentsStatus
	canary *v1.CanaryStatus
	// version was last rolled out in full, and targetVersion is that of the last accepted spec.
	version, targetVersion string
	// isAvailable is true once agents have carried traffic. isRolledOut is true while no rollout is under way.
	isAvailable, isRolledOut bool
	// platform and podMTU are zero until a spec has been accepted.
	platform render.Platform
	podMTU   int
	review   platform.Review

	objects                   []*unstructured.Unstructured
	downAPIServices, keptCRDs []string
}

func summarize(install *v1.AntreaInstall, cluster plan.Cluster, step plan.Step, result applyResult) summary {
	state := &step.State
	s := summary{
		targetVersion: state.TargetProfile.Version.String(),
		isAvailable:   !state.IsFirstInstall() || state.Target == "" && result.workloads.IsServing(),
		objects:       step.Desired.InOrder(),
		keptCRDs:      result.keptCRDs,
	}
	if state.Baseline != nil {
		s.version = state.Baseline.Version.String()
	}
	if state.Target != "" {
		agents := result.workloads.Fleet(state)
		s.agents, s.canary = agentsStatus(agents), step.Agents.Canary
		s.rollout = checkRollout(install.Status.Workloads, step, result.workloads, agents)
		s.isRolledOut = state.IsComplete() && s.rollout.Waiting == ""
		s.platform = state.Revisions[state.Target].Platform
		// Until a change is on every node, only the old MTU is known to be safe.
		profile := cmp.Or(state.Baseline, &state.TargetProfile)
		s.podMTU = profile.Network.Agent.PodMTU(cluster.Link(state.Options.LinkMTU, s.platform))
	}
	// A rollout restarts the controller, so its APIServices are then expected to be down.
	if s.rollout.Waiting == "" {
		s.downAPIServices = unavailableAPIServices(cluster.Labelled)
	}
	return s
}

func unavailableAPIServices(labelled plan.Objects) []string {
	var names []string
	for key, live := range labelled {
		if key.GroupKind == release.APIService.GroupKind() && isUnavailable(live) {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return names
}

func isUnavailable(apiService *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(apiService.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["type"] == status.Available && fields["status"] == string(metav1.ConditionFalse)
	})
}

func updateStatus(install *v1.AntreaInstall, s summary, conditions *status.Conditions, err error) {
	install.Status.ObservedGeneration = install.Generation
	install.Status.Version = s.version
	install.Status.TargetVersion = s.targetVersion
	install.Status.PodMTU = int32(s.podMTU)
	install.Status.Agents, install.Status.Canary = s.agents, s.canary
	install.Status.Workloads = nil
	for _, progress := range s.rollout.Progress {
		install.Status.Workloads = append(install.Status.Workloads, v1.WorkloadProgress(progress))
	}

	conditions.MarkRollout(s.rollout, s.isAvailable, err, "Antrea "+s.version+" is rolled out")
	markNodes(conditions, s)
	s.review.Mark(conditions, conditionsOf(install), s.isRolledOut)
	warnAbout(conditions, s.downAPIServices, ConditionAPIServicesDown, "Unavailable",
		"the API server cannot reach antrea-controller, and no namespace can finish being deleted until it can")
	warnAbout(conditions, s.keptCRDs, ConditionCRDsKept, string(v1.StoredVersions),
		"these CRDs stay as they are, because they have stored a version that the release lacks")
}

// warnAbout sets a condition that lists names, or removes it if there are none.
func warnAbout(conditions *status.Conditions, names []string, conditionType, reason, message string) {
	if len(names) == 0 {
		conditions.Remove(conditionType)
		return
	}
	conditions.Warn(conditionType, metav1.ConditionTrue, reason, message+": "+strings.Join(names, ", "))
}

// markFailed reports an error that ended a reconcile early. It keeps what was last known of the workloads.
func markFailed(conditions *status.Conditions, err error) {
	conditions.Set(status.Degraded, metav1.ConditionTrue, reconcile.Classify(err).Reason, err.Error())
	conditions.MarkNotReady(err)
}

func (r *Reconciler) markIgnored(conditions *status.Conditions, _ error) {
	conditions.MarkNotReady(reconcile.NeedsUser(ReasonIgnored,
		"only the AntreaInstall %s is acted on; the chart's value watchNamespace (--namespace) sets its namespace",
		r.options.Key))
}

// platformReport needs the conditions that updateStatus has set.
func platformReport(install *v1.AntreaInstall, s summary) platform.Report {
	return platform.Report{
		Install:    client.ObjectKeyFromObject(install),
		Conditions: conditionsOf(install),
		Version:    s.version,
		RolledOut:  s.isRolledOut,
		Related:    s.objects,
	}
}

func conditionsOf(install *v1.AntreaInstall) []metav1.Condition {
	var conditions []metav1.Condition
	for _, condition := range install.Status.Conditions {
		conditions = append(conditions, metav1.Condition(condition))
	}
	return conditions
}

func setConditions(install *v1.AntreaInstall, conditions []metav1.Condition) {
	install.Status.Conditions = nil
	for _, condition := range conditions {
		install.Status.Conditions = append(install.Status.Conditions, v1.Condition(condition))
	}
}
