package render

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// The labels and annotations of Antrea's objects.
const (
	OwnerLabel = reconcile.OperatorLabel
	OwnerValue = "antrea-install"
	// VersionAnnotation on a workload holds Antrea's version.
	VersionAnnotation = "release.openshift.io/version"
	// TemplateAnnotation on a workload holds the digest of its pod template.
	TemplateAnnotation = "microoperators.io/template"
	// manifestAnnotation on a workload holds its manifest's fingerprint, which must outlive the stored state.
	manifestAnnotation = "microoperators.io/manifest"
	// configAnnotation on a pod holds the digest of its config. Antrea reads the config only at its start.
	configAnnotation = "microoperators.io/config"
)

// Phase is one moment of a rollout, at which the controller and the agents may run different specs.
type Phase struct {
	// Controller or Agents is nil while that workload is still as it was adopted.
	// The objects that they share follow the controller.
	Controller, Agents *Install
	// Adopted is zero unless the install was adopted.
	Adopted Adopted
	Gossip  config.Gossip
	Limits  v1.Rollout
	// Hold stops agents from being replaced.
	Hold bool
}

// Objects holds manifests that are ready to apply.
// A workload is nil if the Phase leaves it alone. If both are nil, the other fields are too.
type Objects struct {
	Config, Controller, Agent *unstructured.Unstructured
	Others                    []*unstructured.Unstructured
}

// FinalPhase returns the Phase in which both workloads run this install.
func (in *Install) FinalPhase(limits v1.Rollout) Phase {
	return Phase{Controller: in, Agents: in, Gossip: in.Network.Agent.Gossip(), Limits: limits}
}

// InOrder returns the objects in the order in which to apply them.
// With hold, agents are paused before the controller restarts, which could make them unready.
func (o Objects) InOrder(hold bool) []*unstructured.Unstructured {
	workloads := []*unstructured.Unstructured{o.Controller, o.Agent}
	if hold {
		slices.Reverse(workloads)
	}
	all := slices.Concat(o.Others, []*unstructured.Unstructured{o.Config}, workloads)
	all = slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool { return object == nil })
	slices.SortStableFunc(all, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.StageOf(apply.KeyOf(a).GroupKind), apply.StageOf(apply.KeyOf(b).GroupKind))
	})
	return all
}

// Compose returns what should be in the cluster.
func (p Phase) Compose() (o Objects, err error) {
	files := map[string]string{
		release.AgentFile:      p.Adopted.Agent,
		release.CNIFile:        p.Adopted.CNI,
		release.ControllerFile: p.Adopted.Controller,
	}
	if in := p.Controller; in != nil {
		files[release.ControllerFile], o.Others = in.controllerConfig.final.Text(), in.others
		o.Controller, err = in.workload(in.controller, in.annotations(p.Gossip, p.Adopted).controller)
		if err != nil {
			return o, err
		}
	}
	if in := p.Agents; in != nil {
		files[release.AgentFile], files[release.CNIFile] = in.filesAt(p.Gossip).agent.Text(), in.cni
		o.Agent, err = in.workload(p.withRolloutLimits(in.agent), in.annotations(p.Gossip, p.Adopted).agent)
		if err != nil {
			return o, err
		}
	}
	if in := cmp.Or(p.Controller, p.Agents); in != nil {
		o.Config = in.release.Config.DeepCopy()
		for name, text := range files {
			o.Config.Object["data"].(map[string]any)[name] = text
		}
		o.Config, err = in.markOwned(o.Config)
	}
	return o, err
}

// workload returns a workload's manifest. Its pods carry configDigest, unless that is "".
func (in *Install) workload(typed any, configDigest string) (*unstructured.Unstructured, error) {
	object, err := release.Convert[*unstructured.Unstructured](typed)
	if err != nil {
		return nil, err
	}
	if configDigest != "" {
		path := []string{"spec", "template", "metadata", "annotations", configAnnotation}
		if err := unstructured.SetNestedField(object.Object, configDigest, path...); err != nil {
			return nil, err
		}
	}
	template, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	annotations := labels.Set{VersionAnnotation: in.Version.String(), TemplateAnnotation: release.ShortDigest(template)}
	if !in.options.WholeFiles {
		annotations[manifestAnnotation] = in.release.Fingerprint.String()
	}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), annotations))
	return in.markOwned(object)
}

// markOwned labels an object and prepares it for apply.
// A CRD gets no owner reference, so that the garbage collector cannot delete Antrea's policies.
func (in *Install) markOwned(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{OwnerLabel: OwnerValue}))
	if in.Platform.Network != "" && apply.KeyOf(object).GroupKind != apply.CRD {
		object.SetOwnerReferences([]metav1.OwnerReference{{
			APIVersion: "config.openshift.io/v1",
			Kind:       "Network",
			Name:       "cluster",
			UID:        in.Platform.Network,
			Controller: new(true),
		}})
	}
	err := apply.Prepare(object)
	return object, err
}
