package plan

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// maxRemovedNames is how many nodes a refusal names.
const maxRemovedNames = 5

// Placement is what decides where a new revision's pods can run.
type Placement struct {
	// Nodes need only their names, labels and taints.
	Nodes []corev1.Node
	// MissingPriorityClasses are those of NewPriorityClasses that do not exist.
	MissingPriorityClasses []string
}

// NewPriorityClasses returns the classes that an install gives to running workloads which have another now.
// It leaves out the two that every cluster has.
func NewPriorityClasses(workloads Workloads, install *render.Install) []string {
	agent, controller := install.PodSpecs()
	names := sets.New[string]()
	if live := workloads.Agents; live.UID != "" && live.Spec.Template.Spec.PriorityClassName != agent.PriorityClassName {
		names.Insert(agent.PriorityClassName)
	}
	live := workloads.Controller
	if live.UID != "" && live.Spec.Template.Spec.PriorityClassName != controller.PriorityClassName {
		names.Insert(controller.PriorityClassName)
	}
	return sets.List(names.Delete("", "system-node-critical", "system-cluster-critical"))
}

// checkPlacement refuses a revision under which running pods would go and not come back.
// No limit of a rollout can prevent that: Kubernetes deletes every agent whose node no longer matches at once, and it
// stops the controller before it looks for a node for the new one. It returns the message of an overridden check.
func checkPlacement(workloads Workloads, candidate Candidate) (overridden []string, err error) {
	agent, controller := candidate.Install.PodSpecs()
	nodes := candidate.Placement.Nodes
	for _, name := range candidate.Placement.MissingPriorityClasses {
		err = rollout.JoinErrors(err, reconcile.NeedsUser(render.ReasonInvalidSpec,
			"there is no PriorityClass %s, so no new pod could be created; create it, or correct priorityClassName", name))
	}

	runsNow := workloads.Controller.UID != "" &&
		slices.ContainsFunc(nodes, newFilter(workloads.Controller.Spec.Template.Spec).admits)
	if runsNow && !slices.ContainsFunc(nodes, newFilter(controller).admits) {
		err = rollout.JoinErrors(err, reconcile.NeedsUser(render.ReasonInvalidSpec,
			"no node suits the controller's new node selector, affinity and tolerations, so it would stop; "+
				"label a node for it, or correct spec.controller"))
	}

	removed := nodesLosingAgents(workloads, agent, nodes)
	if len(removed) == 0 {
		return nil, err
	}
	problem := "the agents' new node selector, affinity or tolerations take the agent, and so the pod network, off " +
		status.JoinNames(removed, maxRemovedNames)
	if slices.Contains(candidate.Spec.Overrides, v1.AgentsRemoved) {
		return []string{problem}, err
	}
	return nil, rollout.JoinErrors(err, reconcile.NeedsUser(string(v1.AgentsRemoved),
		"%s; label those nodes first, correct spec.agent, or drain them and add %s to spec.overrides",
		problem, v1.AgentsRemoved))
}

// nodesLosingAgents returns the nodes whose agent would be deleted at once, or not be created again when replaced.
func nodesLosingAgents(workloads Workloads, desired corev1.PodSpec, nodes []corev1.Node) (names []string) {
	hasAgent := sets.New[string]()
	for _, pod := range workloads.AgentPods {
		hasAgent.Insert(pod.Spec.NodeName)
	}
	before, after := newDaemonFilter(workloads.Agents.Spec.Template.Spec), newDaemonFilter(desired)
	for _, node := range nodes {
		isLost := before.keeps(node) && !after.keeps(node) || before.admits(node) && !after.admits(node)
		if isLost && hasAgent.Has(node.Name) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return names
}

// nodeFilter tells which nodes a pod may be on.
type nodeFilter struct {
	nodeName    string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func newFilter(pod corev1.PodSpec) nodeFilter {
	return nodeFilter{
		nodeName:    pod.NodeName,
		affinity:    nodeaffinity.NewRequiredNodeAffinity(pod.NodeSelector, pod.Affinity),
		tolerations: slices.Clone(pod.Tolerations),
	}
}

// newDaemonFilter adds the tolerations that the DaemonSet controller gives to a pod on the host's network.
func newDaemonFilter(pod corev1.PodSpec) nodeFilter {
	filter := newFilter(pod)
	filter.tolerations = append(filter.tolerations, fleet.DaemonTolerations...)
	return filter
}

// keeps reports whether a pod that runs on a node may stay there.
func (f nodeFilter) keeps(node corev1.Node) bool {
	// Kubernetes also takes a term that cannot be parsed as one that matches no node.
	matches, _ := f.affinity.Match(&node)
	return matches && (f.nodeName == "" || f.nodeName == node.Name) && f.tolerates(node, corev1.TaintEffectNoExecute)
}

// admits reports whether a new pod may start on a node.
func (f nodeFilter) admits(node corev1.Node) bool {
	return f.keeps(node) && f.tolerates(node, corev1.TaintEffectNoSchedule)
}

func (f nodeFilter) tolerates(node corev1.Node, effect corev1.TaintEffect) bool {
	hasEffect := func(taint *corev1.Taint) bool { return taint.Effect == effect }
	_, found := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, f.tolerations, hasEffect, true)
	return !found
}
