package render

import (
	"cmp"
	"maps"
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
	Mounts  Mounts
	// KeyAnnotation stands for the agents' IPsec key, or is "".
	KeyAnnotation string
}

// Objects holds manifests that are ready to apply.
// A workload is nil if the Phase leaves it alone. If both are nil, the other fields are too.
type Objects struct {
	Config, Controller, Agent *unstructured.Unstructured
	// Copies are the ConfigMaps that agents mount in place of Config.
	Copies, Others []*unstructured.Unstructured
	// Mount is that of Agent.
	Mount Mount
}

// FinalPhase returns the Phase in which both workloads run this install.
func (in *Install) FinalPhase(limits v1.Rollout) Phase {
	return Phase{Controller: in, Agents: in, Gossip: in.Network.Agent.Gossip(), Limits: limits}
}

// InOrder returns the objects in the order in which to apply them.
func (o Objects) InOrder() []*unstructured.Unstructured {
	all := slices.Concat(o.Others, o.Copies, []*unstructured.Unstructured{o.Config, o.Controller, o.Agent})
	all = slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool { return object == nil })
	slices.SortStableFunc(all, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.StageOf(apply.KeyOf(a).GroupKind), apply.StageOf(apply.KeyOf(b).GroupKind))
	})
	return all
}

// Compose returns what should be in the cluster.
func (p Phase) Compose() (o Objects, err error) {
	agentFiles, controllerFile := AgentFiles{Agent: p.Adopted.Agent, CNI: p.Adopted.CNI}, p.Adopted.Controller
	mounted := map[string]AgentFiles{}
	maps.Copy(mounted, p.Mounts.Files)
	if in := p.Controller; in != nil {
		controllerFile, o.Others = in.controllerConfig.final.Text(), in.others
		o.Controller, err = p.controllerWorkload()
		if err != nil {
			return o, err
		}
	}
	if p.Agents != nil {
		o.Agent, o.Mount, err = p.agentWorkload()
		if err != nil {
			return o, err
		}
		agentFiles, mounted[o.Mount.Name] = o.Mount.Files, o.Mount.Files
	}

	in := cmp.Or(p.Controller, p.Agents)
	if in == nil {
		return o, nil
	}
	if files, isMounted := mounted[release.ConfigName]; isMounted {
		agentFiles = files
	}
	o.Config, err = in.markOwned(in.configMap(agentFiles, controllerFile))
	if err != nil {
		return o, err
	}
	o.Copies, err = in.copies(mounted)
	return o, err
}

// Mount returns the mount of the agents, which must not be nil.
func (p Phase) Mount() (Mount, error) {
	_, mount, err := p.agentWorkload()
	return mount, err
}

func (p Phase) controllerWorkload() (*unstructured.Unstructured, error) {
	in := p.Controller
	digest := in.annotations(p.Gossip, p.Adopted).controller
	object, err := withPodAnnotations(in.controller, map[string]string{configAnnotation: digest})
	if err != nil {
		return nil, err
	}
	return in.markWorkload(object)
}

func (p Phase) agentWorkload() (*unstructured.Unstructured, Mount, error) {
	in := p.Agents
	annotations := map[string]string{configAnnotation: in.annotations(p.Gossip, p.Adopted).agent}
	if in.UsesPreSharedKey() {
		annotations[KeyAnnotation] = p.KeyAnnotation
	}
	object, err := withPodAnnotations(p.withRolloutLimits(in.agentFor(p.Gossip, p.Adopted)), annotations)
	if err != nil {
		return nil, Mount{}, err
	}
	if p.Adopted.LeavesKeyChecksum {
		in.leaveKeyChecksum(object)
	}
	mount := in.mountConfig(object, p.Gossip, p.Mounts.Kept)
	object, err = in.markWorkload(object)
	return object, mount, err
}

// withPodAnnotations returns a workload's manifest, whose pods carry those of the annotations that are not "".
func withPodAnnotations[T any](typed T, annotations map[string]string) (*unstructured.Unstructured, error) {
	object, err := release.Convert[*unstructured.Unstructured](typed)
	if err != nil {
		return nil, err
	}
	for key, value := range annotations {
		if value == "" {
			continue
		}
		err := unstructured.SetNestedField(object.Object, value, "spec", "template", "metadata", "annotations", key)
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func templateDigest(workload *unstructured.Unstructured) string {
	template, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template")
	return release.ShortDigest(template)
}

// markWorkload annotates a workload whose pod template is final, and prepares it for apply.
func (in *Install) markWorkload(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	annotations := labels.Set{VersionAnnotation: in.Version.String(), TemplateAnnotation: templateDigest(object)}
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
