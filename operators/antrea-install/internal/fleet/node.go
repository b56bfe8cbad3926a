package fleet

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Health is the state of a node's agent. The values rise towards Available.
type Health int

// The states of an agent.
const (
	// Absent means that the node has no pod, or only one that is terminating.
	Absent Health = iota
	// Failing means that the kubelet or the scheduler says why the pod cannot run.
	Failing
	// Starting means that the pod has not been ready since its containers last started.
	Starting
	// Unready means that the pod was ready, and that the same containers still run.
	Unready
	// Warming means that the pod has been ready for less than minReadySeconds.
	Warming
	// Available means that the pod has been ready for long enough.
	Available
)

// Node is a node that should run an agent, and that agent.
type Node struct {
	Name, Zone string
	IsCanary   bool
	// IsDown is true if the node is not Ready, and IsUnreachable if its kubelet does not report either.
	IsDown, IsUnreachable bool
	// IsLost is true if the node went down after it got an agent of the current template.
	IsLost bool

	// Pod is zero if the agent is absent.
	Pod    Pod
	Health Health
	// IsUpdated is true if the pod is of the DaemonSet's current template.
	IsUpdated bool
	// IsRunning is true if all of the pod's containers run.
	IsRunning bool
	// Since is when the pod last became ready or unready, or when a lost node went down.
	Since time.Time
	// Trouble says why the pod is failing.
	Trouble string
	// Report says why the node's AntreaAgentInfo does not confirm a ready pod, or is "".
	Report string
}

// Pod identifies a pod as it was observed.
type Pod struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	// Template is the pod's label controller-revision-hash.
	Template string
}

func (n Node) isOutdated() bool { return n.Health != Absent && !n.IsUpdated }

// isAvailable asks AntreaAgentInfo only about a replaced agent.
func (n Node) isAvailable() bool { return n.Health == Available && (!n.IsUpdated || n.Report == "") }

// isBroken reports whether the node has an agent that does no work.
func (n Node) isBroken() bool { return n.Health == Failing || n.Health == Starting }

// isSuspect reports whether the agent runs, but has stopped being ready or is not confirmed.
func (n Node) isSuspect() bool { return n.Health == Unready || n.Report != "" }

// isUnhealthy reports whether the agent needs more than time to become available.
func (n Node) isUnhealthy() bool { return n.Health < Warming || n.IsUpdated && n.Report != "" }

// describe says why the agent is not available.
func (n Node) describe() string {
	switch {
	case n.IsLost:
		return fmt.Sprintf("node %s went down after its agent was replaced", n.Name)
	case n.Health == Absent:
		return fmt.Sprintf("node %s has no agent", n.Name)
	case n.Health == Failing:
		return n.Trouble
	case n.Health < Warming:
		return fmt.Sprintf("pod %s on %s is not ready", n.Pod.Name, n.Name)
	case n.Health == Warming:
		return fmt.Sprintf("pod %s on %s has not been ready for minReadySeconds yet", n.Pod.Name, n.Name)
	default:
		return n.Report
	}
}

// Nodes is a list of nodes.
type Nodes []Node

func (nodes Nodes) where(matches func(Node) bool) Nodes {
	var found Nodes
	for _, node := range nodes {
		if matches(node) {
			found = append(found, node)
		}
	}
	return found
}

func (nodes Nodes) count(matches func(Node) bool) int {
	count := 0
	for _, node := range nodes {
		if matches(node) {
			count++
		}
	}
	return count
}

// Names returns the nodes' names.
func (nodes Nodes) Names() []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}
