package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

const (
	// restartAnnotation is set by kubectl rollout restart.
	restartAnnotation = "kubectl.kubernetes.io/restartedAt"
	// ownPrefix starts the annotations that the operator works out.
	ownPrefix        = "microoperators.io/"
	helmFieldManager = "helm"
	// ReplacedFieldManager is the name under which the replaced operator applied.
	ReplacedFieldManager = "cluster-network-operator"
)

// NewManager returns the manager that applies Antrea's objects.
func NewManager(c client.Client) apply.Manager {
	return apply.Manager{
		Client:   c,
		Name:     OwnerValue,
		Replaces: []string{ReplacedFieldManager},
		// Removing either would restart the pods. Users also set the first with kubectl patch.
		Shares: []apply.Path{
			{"spec", "template", "metadata", "annotations", restartAnnotation},
			{"spec", "template", "metadata", "annotations", ChartKeyChecksum},
		},
	}
}

// Running is an install that is to be taken over.
type Running struct {
	Agents *appsv1.DaemonSet
	// Controller has no containers if there is none.
	Controller *appsv1.Deployment
	// Files is the data of the ConfigMap that the agents read.
	Files map[string]string
	// Others holds the release's other objects, as far as they exist.
	Others []*unstructured.Unstructured
}

// OwnedFields is the part of an entry of a workload's managedFields that takeovers and plans read.
type OwnedFields struct {
	Spec struct {
		Selector *struct{} `json:"f:selector"`
		Template struct {
			Metadata struct {
				Labels      map[string]struct{} `json:"f:labels"`
				Annotations map[string]struct{} `json:"f:annotations"`
			} `json:"f:metadata"`
		} `json:"f:template"`
	} `json:"f:spec"`
}

// FieldsOf returns no fields for an entry that cannot be read.
func FieldsOf(entry metav1.ManagedFieldsEntry) (owned OwnedFields) {
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return OwnedFields{}
	}
	return owned
}

// Installers names the field managers whose fields a takeover makes the operator's: Helm's, and that of whichever tool
// created the agents. Flux, Argo CD and Terraform each have their own. Only such a tool owns the immutable selector.
func (r Running) Installers() []string {
	names := []string{helmFieldManager}
	for _, entry := range r.Agents.ManagedFields {
		if FieldsOf(entry).Spec.Selector != nil && entry.Manager != OwnerValue && !slices.Contains(names, entry.Manager) {
			names = append(names, entry.Manager)
		}
	}
	return names
}

// removeKeptMetadata removes the pod labels and annotations that other controllers have added, because those stay.
func (r Running) removeKeptMetadata(
	live *corev1.PodTemplateSpec, desired corev1.PodTemplateSpec, entries []metav1.ManagedFieldsEntry,
) {
	applier := NewManager(nil)
	applier.Replaces = append(applier.Replaces, r.Installers()...)
	for _, entry := range entries {
		if applier.Controls(entry) {
			continue
		}
		owned := FieldsOf(entry).Spec.Template.Metadata
		removeOwned(live.Labels, desired.Labels, owned.Labels)
		removeOwned(live.Annotations, desired.Annotations, owned.Annotations)
	}
}

func removeOwned(live, desired map[string]string, owned map[string]struct{}) {
	maps.DeleteFunc(live, func(key, _ string) bool {
		_, isOwned := owned["f:"+key]
		_, isDesired := desired[key]
		return isOwned && !isDesired
	})
}

// Comparison holds a workload as it is rendered and as it runs, without the differences that are not settings.
type Comparison[Spec any] struct{ Rendered, Running Spec }

// CompareAgents returns copies of the two DaemonSets' specs.
func (in *Install) CompareAgents(running Running) (Comparison[appsv1.DaemonSetSpec], error) {
	rendered, err := release.Convert[appsv1.DaemonSet](in.agent)
	live := running.Agents.DeepCopy()
	running.alignTemplates(&live.Spec.Template, &rendered.Spec.Template, live.ManagedFields)
	return Comparison[appsv1.DaemonSetSpec]{Rendered: rendered.Spec, Running: live.Spec}, err
}

// CompareController returns copies of the two Deployments' specs.
func (in *Install) CompareController(running Running) (Comparison[appsv1.DeploymentSpec], error) {
	rendered, err := release.Convert[appsv1.Deployment](in.controller)
	live := running.Controller.DeepCopy()
	running.alignTemplates(&live.Spec.Template, &rendered.Spec.Template, live.ManagedFields)

	// The operator gives these tolerations to every controller.
	pod := &live.Spec.Template.Spec
	for _, toleration := range workload.Missing(pod.Tolerations, rendered.Spec.Template.Spec.Tolerations) {
		if toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeNetworkUnavailable {
			pod.Tolerations = append(pod.Tolerations, toleration)
		}
	}
	return Comparison[appsv1.DeploymentSpec]{Rendered: rendered.Spec, Running: live.Spec}, err
}

// alignTemplates removes checksums, the metadata that stays in any case, and the difference in the ConfigMap's name.
func (r Running) alignTemplates(live, rendered *corev1.PodTemplateSpec, entries []metav1.ManagedFieldsEntry) {
	for _, template := range []*corev1.PodTemplateSpec{live, rendered} {
		maps.DeleteFunc(template.Annotations, func(key, _ string) bool {
			return strings.HasPrefix(key, "checksum/") || strings.HasPrefix(key, ownPrefix) || key == restartAnnotation
		})
	}
	r.removeKeptMetadata(live, *rendered, entries)
	source := volume(live.Spec, release.ConfigName).ConfigMap
	if source == nil {
		return
	}
	for _, container := range live.Spec.Containers {
		for i, variable := range container.Env {
			if variable.Value == source.Name {
				container.Env[i].Value = release.ConfigName
			}
		}
	}
	source.Name = release.ConfigName
}
