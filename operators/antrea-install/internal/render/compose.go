package render

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// What the objects are marked with.
const (
	OwnerLabel = reconcile.OperatorLabel
	OwnerValue = "antrea-install"
	// VersionAnnotation is on both workloads.
	VersionAnnotation = "release.openshift.io/version"
	// TemplateAnnotation on a workload stands for its pod template.
	TemplateAnnotation = "microoperators.io/template"
	// manifestAnnotation on a workload holds the fingerprint of its manifest. It outlives the AntreaInstall and its state.
	manifestAnnotation = "microoperators.io/manifest"
	// configAnnotation on a pod stands for the config that it reads. Antrea reads that only at its start.
	configAnnotation = "microoperators.io/config"
)

// Phase is the moment of a rollout: the controller and the agents may be of different specs.
type Phase struct {
	// Either is nil while that part is still as it was found. The objects that they share go with the controller.
	Controller, Agents *Install
	// Adopted is zero unless the install was adopted.
	Adopted Adopted
	Gossip  config.Gossip
	Limits  v1.Rollout
	// Hold stops agents from being replaced.
	Hold bool
}

// Objects are prepared for apply. The workloads are nil where the Phase leaves them alone, and the rest too if it leaves both.
type Objects struct {
	Config, Controller, Agent *unstructured.Unstructured
	Others                    []*unstructured.Unstructured
}

// Whole returns the Phase in which all is of one spec.
func (in *Install) FinalPhase(limits v1.Rollout) Phase {
	return Phase{Controller: in, Agents: in, Gossip: in.Network.Agent.Gossip(), Limits: limits}
}

// InOrder returns the objects in the order in which to apply them. A hold comes before the restart of the controller that calls for it.
func (o Objects) InOrder(hold bool) []*unstructured.Unstructured {
	workloads := []*unstructured.Unstructured{o.Controller, o.Agent}
	if hold {
		slices.Reverse(workloads)
	}
	all := slices.DeleteFunc(slices.Concat(o.Others, []*unstructured.Unstructured{o.Config}, workloads), func(u *unstructured.Unstructured) bool { return u == nil })
	slices.SortStableFunc(all, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.StageOf(apply.KeyOf(a).GroupKind), apply.StageOf(apply.KeyOf(b).GroupKind))
	})
	return all
}

// Compose returns what should be in the cluster.
func (m Phase) Compose() (o Objects, err error) {
	files := map[string]string{release.AgentFile: m.Adopted.Agent, release.CNIFile: m.Adopted.CNI, release.ControllerFile: m.Adopted.Controller}
	if in := m.Controller; in != nil {
		files[release.ControllerFile], o.Others = in.controllerConfig.final.Text(), in.others
		if o.Controller, err = in.workload(in.controller, in.annotations(m.Gossip, m.Adopted).controller); err != nil {
			return o, err
		}
	}
	if in := m.Agents; in != nil {
		files[release.AgentFile], files[release.CNIFile] = in.filesAt(m.Gossip).agent.Text(), in.cni
		if o.Agent, err = in.workload(m.withRolloutLimits(in.agent), in.annotations(m.Gossip, m.Adopted).agent); err != nil {
			return o, err
		}
	}
	if in := cmp.Or(m.Controller, m.Agents); in != nil {
		o.Config = in.release.Config.DeepCopy()
		for name, text := range files {
			o.Config.Object["data"].(map[string]any)[name] = text
		}
		o.Config, err = in.markOwned(o.Config)
	}
	return o, err
}

// MaxUnavailable returns the limit, or its default.
func MaxUnavailable(limits v1.Rollout) intstr.IntOrString {
	return ptr.Deref(limits.MaxUnavailable, intstr.FromInt32(1))
}

func (m Phase) withRolloutLimits(agent appsac.DaemonSetApplyConfiguration) appsac.DaemonSetApplyConfiguration {
	strategy := appsac.DaemonSetUpdateStrategy().WithType(appsv1.RollingUpdateDaemonSetStrategyType).
		WithRollingUpdate(appsac.RollingUpdateDaemonSet().WithMaxUnavailable(MaxUnavailable(m.Limits)))
	if m.Hold {
		strategy.WithType(appsv1.OnDeleteDaemonSetStrategyType)
	}
	agent.Spec = new(*agent.Spec).WithUpdateStrategy(strategy).WithMinReadySeconds(m.Limits.MinReadySeconds)
	return agent
}

// workload marks the pods with their config's digest, unless that is "".
func (in *Install) workload(typed any, config string) (*unstructured.Unstructured, error) {
	object, err := release.Convert[*unstructured.Unstructured](typed)
	if err != nil {
		return nil, err
	}
	if config != "" {
		if err := unstructured.SetNestedField(object.Object, config, "spec", "template", "metadata", "annotations", configAnnotation); err != nil {
			return nil, err
		}
	}
	template, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{VersionAnnotation: in.Version.String(), TemplateAnnotation: release.ShortDigest(template)}))
	if !in.options.WholeFiles {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{manifestAnnotation: in.release.Fingerprint.String()}))
	}
	return in.markOwned(object)
}

// own marks an object and prepares it. A CRD gets no owner, so that nothing can take Antrea's policies with it.
func (in *Install) markOwned(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{OwnerLabel: OwnerValue}))
	if in.Platform.Network != "" && apply.KeyOf(object).GroupKind != apply.CRD {
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "config.openshift.io/v1", Kind: "Network", Name: "cluster", UID: in.Platform.Network, Controller: new(true)}})
	}
	return object, apply.Prepare(object)
}
