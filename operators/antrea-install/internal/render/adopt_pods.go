package render

import (
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// Any edit of a pod template makes its pods outdated. A running template can differ from the rendered one and still run
// the same pods: by the chart's checksums, by the order of a list, or by the name of its ConfigMap. The operator then
// applies the running template, until the spec changes the agents or their config.

// AdoptedPods is the template of adopted agents, which stands in for an equivalent rendered one. It is stored.
type AdoptedPods struct {
	// For is the digest of the rendered template and config.
	For      string                                    `json:"for"`
	Template *coreac.PodTemplateSpecApplyConfiguration `json:"template"`
}

func (in *Install) podsDigest(gossip config.Gossip) string {
	return release.ShortDigest([]any{in.agent.Spec.Template, in.filesAt(gossip).digests().agent})
}

// agentFor returns the agents' DaemonSet, with the adopted template if that stands in for the install's own.
func (in *Install) agentFor(gossip config.Gossip, adopted Adopted) appsac.DaemonSetApplyConfiguration {
	agent := in.agent
	if adopted.Pods != nil && adopted.Pods.For == in.podsDigest(gossip) {
		agent.Spec = new(*agent.Spec).WithTemplate(adopted.Pods.Template)
	}
	return agent
}

// KeepsAgents reports whether the install leaves the adopted agents' template as it is.
func (in *Install) KeepsAgents(adopted Adopted) bool {
	return adopted.Pods != nil && adopted.Pods.For == in.podsDigest(in.Network.Agent.Gossip())
}

// AdoptPods returns the running agents' template if they need no restart for this install, and otherwise nil.
// adopted is the result of Adopt.
func (in *Install) AdoptPods(adopted Adopted, running Running) (*AdoptedPods, error) {
	gossip := in.Network.Agent.Gossip()
	if in.annotations(gossip, adopted).agent != running.Agents.Spec.Template.Annotations[configAnnotation] {
		return nil, nil
	}
	agents, err := in.CompareAgents(running)
	if err != nil {
		return nil, err
	}
	patch, err := workload.PatchOf(agents.Rendered.Template, agents.Running.Template)
	if err != nil || len(patch) > 0 {
		return nil, err
	}

	// What others own stays theirs, so that they can still change it.
	template := running.Agents.Spec.Template.DeepCopy()
	running.removeKeptMetadata(template, agents.Rendered.Template, running.Agents.ManagedFields)
	delete(template.Annotations, restartAnnotation)
	if adopted.LeavesKeyChecksum {
		delete(template.Annotations, ChartKeyChecksum)
	}
	kept, err := release.Convert[*coreac.PodTemplateSpecApplyConfiguration](template)
	return &AdoptedPods{For: in.podsDigest(gossip), Template: kept}, err
}
