package antreainstall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
)

// maxNodeNames is the length of each list of nodes in the status.
const maxNodeNames = 20

// checkRollout compares the workloads' progress with the progress in the last status.
func checkRollout(
	last []v1.WorkloadProgress, step plan.Step, workloads plan.Workloads, agents fleet.Fleet,
) status.Rollout {
	observed := workloads.Compare(&step.State, step.Desired)
	waitingFor := step.State.WaitingFor(observed)
	var before []status.Progress
	for _, progress := range last {
		// While a step waits, a workload that was rolled out once counts again. A planned wait has left no time.
		if progress.Settled && waitingFor == "" || !progress.Since.IsZero() {
			before = append(before, status.Progress(progress))
		}
	}
	deadline := fleet.ProgressDeadline(step.State.Limits)
	if step.Agents.IsPlannedWait {
		deadline = math.MaxInt64
	}
	result := status.WatchRollout(before, workloads.ReadAt, deadline,
		observed.Controller.Workload, observed.Agents.Workload)
	if step.Agents.IsPlannedWait {
		for i := range result.Progress {
			result.Progress[i].Since = metav1.Time{}
		}
	}

	if waitingFor == "" && result.Waiting == "" {
		return result
	}
	details := joinParts("; ", step.Agents.Waiting, agents.DescribeUnavailable())
	result.Waiting = joinParts("; ", joinParts(": ", waitingFor, result.Waiting), details)
	if reconcile.Classify(result.Fault).Reason == status.ReasonRolloutHung && details != "" {
		result.Fault = fmt.Errorf("%w: %s", result.Fault, details)
	}
	result.Fault = cmp.Or(step.Agents.Err, result.Fault)
	return result
}

func joinParts(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func agentsStatus(agents fleet.Fleet) *v1.AgentsStatus {
	names := func(nodes fleet.Nodes) []string { return nodes[:min(len(nodes), maxNodeNames)].Names() }
	unavailable := agents.Unavailable()
	return &v1.AgentsStatus{
		Nodes:            agents.Workload.Desired,
		Updated:          agents.Workload.Updated,
		Available:        int32(len(agents.Live) - len(unavailable)),
		MaxUnavailable:   int32(agents.Limit),
		Down:             int32(len(agents.Down)),
		UnavailableNodes: names(unavailable),
		DownNodes:        names(agents.Down),
		SkippedNodes:     names(agents.Skipped()),
	}
}

// markNodes names the nodes that need attention in the conditions.
func markNodes(conditions *status.Conditions, s summary) {
	agents := cmp.Or(s.agents, &v1.AgentsStatus{})
	if s.isAvailable && len(agents.UnavailableNodes) > 0 {
		conditions.Set(status.Available, metav1.ConditionTrue, status.ReasonAsExpected,
			"no agent is available on "+someOf(agents.UnavailableNodes, agents.Nodes-agents.Available))
	}
	if agents.Down == 0 {
		conditions.Remove(ConditionNodesDown)
		return
	}
	conditions.Warn(ConditionNodesDown, metav1.ConditionTrue, "NotReady",
		"these nodes are NotReady or unreachable, and their agents are brought up to date when they return: "+
			someOf(agents.DownNodes, agents.Down))
}

// someOf lists names, and counts the rest of a total.
func someOf(names []string, total int32) string {
	if more := int(total) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
