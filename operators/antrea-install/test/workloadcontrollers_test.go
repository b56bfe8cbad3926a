package test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/e2e/antreainstall"
)

// countTemplateGenerations is an admission hook. It keeps the annotation that the API server gives to DaemonSets.
func countTemplateGenerations(before, after *unstructured.Unstructured) error {
	if after.GetKind() != "DaemonSet" {
		return nil
	}
	templateOf := func(set *unstructured.Unstructured) any {
		template, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "template")
		return template
	}
	generation := 1
	if before != nil {
		generation = must(strconv.Atoi(before.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]))
		if !reflect.DeepEqual(templateOf(before), templateOf(after)) {
			generation++
		}
	}
	added := labels.Set{appsv1.DeprecatedTemplateGeneration: strconv.Itoa(generation)}
	after.SetAnnotations(labels.Merge(after.GetAnnotations(), added))
	return nil
}

func (c *controllers) syncDaemonSets(ctx context.Context, s snapshot) error {
	for _, set := range s.daemonSets {
		if err := c.syncDaemonSet(ctx, s, set); err != nil {
			return err
		}
	}
	return nil
}

// syncDaemonSet follows Kubernetes. A node gets no new pod while its old one is terminating.
func (c *controllers) syncDaemonSet(ctx context.Context, s snapshot, set *appsv1.DaemonSet) error {
	hash := templateHash(set.Spec.Template)
	if err := c.recordRevision(ctx, set, hash, controlledBy(s.revisions, set)); err != nil {
		return err
	}
	podOn := map[string]*corev1.Pod{}
	for _, pod := range controlledBy(s.pods, set) {
		podOn[pod.Spec.NodeName] = pod
	}
	var wanted, unwanted []*corev1.Pod
	desired := 0
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		pod := podOn[name]
		mayStart, mayStay := fitsNode(set.Spec.Template.Spec, s.nodes[name])
		if mayStart {
			desired++
		}
		switch {
		case mayStart && pod == nil:
			pod = newPod(set, "DaemonSet", set.Spec.Template, name)
			pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] = hash
			pod.Labels["pod-template-generation"] = set.Annotations[appsv1.DeprecatedTemplateGeneration]
			if err := c.client.Create(ctx, pod); err != nil {
				return err
			}
		case mayStart:
			wanted = append(wanted, pod)
		case pod != nil && !mayStay:
			unwanted = append(unwanted, pod)
		}
	}
	if set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		unwanted = append(unwanted, c.rollingUpdate(set, hash, wanted, desired)...)
	}
	if err := c.deletePods(ctx, unwanted); err != nil {
		return err
	}
	return c.writeDaemonSetStatus(ctx, set.DeepCopy(), hash, wanted, desired)
}

// rollingUpdate returns the pods to replace: every old pod that is not available, whatever the limit,
// and as many others as the limit allows.
func (c *controllers) rollingUpdate(
	set *appsv1.DaemonSet, hash string, pods []*corev1.Pod, desired int,
) (replaced []*corev1.Pod) {
	budget := 1
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		budget = must(intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, desired, true))
	}
	budget -= desired - len(c.availablePods(set, pods))
	for _, pod := range pods {
		switch {
		case pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash:
		case !c.isAvailable(pod, set.Spec.MinReadySeconds):
			replaced = append(replaced, pod)
		case budget > 0:
			replaced = append(replaced, pod)
			budget--
		}
	}
	return replaced
}

func (c *controllers) writeDaemonSetStatus(
	ctx context.Context, set *appsv1.DaemonSet, hash string, pods []*corev1.Pod, desired int,
) error {
	isUpdated := func(pod *corev1.Pod) bool { return pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash }
	isReady := func(pod *corev1.Pod) bool { return antreainstall.IsReady(*pod) }
	available := len(c.availablePods(set, pods))
	return reconcile.WriteStatus(ctx, c.client, set, func() {
		set.Status = appsv1.DaemonSetStatus{
			ObservedGeneration:     set.Generation,
			DesiredNumberScheduled: int32(desired),
			CurrentNumberScheduled: int32(len(pods)),
			UpdatedNumberScheduled: int32(len(filter(pods, isUpdated))),
			NumberReady:            int32(len(filter(pods, isReady))),
			NumberAvailable:        int32(available),
			NumberUnavailable:      int32(desired - available),
		}
	})
}

func (c *controllers) availablePods(set *appsv1.DaemonSet, pods []*corev1.Pod) []*corev1.Pod {
	return filter(pods, func(pod *corev1.Pod) bool { return c.isAvailable(pod, set.Spec.MinReadySeconds) })
}

// isAvailable also asks for a sync at the time when a ready pod becomes available.
func (c *controllers) isAvailable(pod *corev1.Pod, minReadySeconds int32) bool {
	if !antreainstall.IsReady(*pod) {
		return false
	}
	left := time.Until(pod.Status.Conditions[0].LastTransitionTime.Add(time.Duration(minReadySeconds) * time.Second))
	c.wakeIn(left)
	return minReadySeconds == 0 || left <= 0
}

// recordRevision makes the template's ControllerRevision the newest. A template that returns gets its old one back.
func (c *controllers) recordRevision(
	ctx context.Context, set *appsv1.DaemonSet, hash string, history []*appsv1.ControllerRevision,
) error {
	var current *appsv1.ControllerRevision
	var newest int64
	for _, revision := range history {
		newest = max(newest, revision.Revision)
		if revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash {
			current = revision.DeepCopy()
		}
	}
	if current != nil && current.Revision == newest {
		return nil
	}
	if current != nil {
		current.Revision = newest + 1
		return c.client.Update(ctx, current)
	}
	template := must(runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Spec.Template))
	template["$patch"] = "replace"
	err := c.client.Create(ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       set.Namespace,
			Name:            set.Name + "-" + hash,
			Labels:          labels.Merge(set.Spec.Template.Labels, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: hash}),
			Annotations:     set.Annotations,
			OwnerReferences: controllerReference(set, "DaemonSet"),
		},
		Data:     runtime.RawExtension{Raw: fmt.Appendf(nil, `{"spec":{"template":%s}}`, must(json.Marshal(template)))},
		Revision: newest + 1,
	})
	// The revision of a deleted DaemonSet may still have the name.
	return client.IgnoreAlreadyExists(err)
}

// fitsNode reports whether a DaemonSet's pod may start on a node, and whether one that runs there may stay.
func fitsNode(spec corev1.PodSpec, node *corev1.Node) (mayStart, mayStay bool) {
	if !labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels)) || !hasAffinity(spec.Affinity, node) {
		return false, false
	}
	// The DaemonSet controller adds these to every pod.
	tolerations := slices.Concat(spec.Tolerations, []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	})
	isRepelledBy := func(effect corev1.TaintEffect) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) }
			return taint.Effect == effect && !slices.ContainsFunc(tolerations, tolerates)
		})
	}
	mayStay = !isRepelledBy(corev1.TaintEffectNoExecute)
	return mayStay && !isRepelledBy(corev1.TaintEffectNoSchedule), mayStay
}

// hasAffinity panics on the operators Gt and Lt.
func hasAffinity(affinity *corev1.Affinity, node *corev1.Node) bool {
	if affinity == nil || affinity.NodeAffinity == nil {
		return true
	}
	matches := func(requirements []corev1.NodeSelectorRequirement, values labels.Set) bool {
		var selector metav1.LabelSelector
		for _, r := range requirements {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values})
		}
		return must(metav1.LabelSelectorAsSelector(&selector)).Matches(values)
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return required == nil || slices.ContainsFunc(required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return matches(term.MatchExpressions, node.Labels) &&
			matches(term.MatchFields, labels.Set{metav1.ObjectNameField: node.Name})
	})
}

func (c *controllers) syncDeployments(ctx context.Context, s snapshot) error {
	for _, deployment := range s.deployments {
		if err := c.syncDeployment(ctx, deployment.DeepCopy(), controlledBy(s.pods, deployment)); err != nil {
			return err
		}
	}
	return nil
}

// syncDeployment runs one replica with the strategy Recreate, as Antrea's manifests ask.
// The pod's owner has a ReplicaSet's name and the Deployment's UID. It runs on none of the nodes that a test can kill.
func (c *controllers) syncDeployment(ctx context.Context, deployment *appsv1.Deployment, pods []*corev1.Pod) error {
	hash := templateHash(deployment.Spec.Template)
	updated := filter(pods, func(pod *corev1.Pod) bool {
		return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == hash
	})
	ready := filter(pods, func(pod *corev1.Pod) bool { return antreainstall.IsReady(*pod) })
	err := reconcile.WriteStatus(ctx, c.client, deployment, func() {
		deployment.Status = appsv1.DeploymentStatus{
			ObservedGeneration: deployment.Generation,
			Replicas:           int32(len(pods)),
			UpdatedReplicas:    int32(len(updated)),
			ReadyReplicas:      int32(len(ready)),
			AvailableReplicas:  int32(len(ready)),
		}
	})
	switch {
	case err != nil:
		return err
	case len(pods) == 0:
		pod := newPod(deployment, "ReplicaSet", deployment.Spec.Template, "")
		pod.OwnerReferences[0].Name += "-" + hash
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		return c.client.Create(ctx, pod)
	case len(updated) == 0:
		return c.deletePods(ctx, pods)
	default:
		return nil
	}
}

// newPod takes only the images, ConfigMaps and Secrets from the template's spec. The rest would slow every write.
func newPod(owner client.Object, kind string, template corev1.PodTemplateSpec, node string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace:       owner.GetNamespace(),
		GenerateName:    owner.GetName() + "-",
		Labels:          maps.Clone(template.Labels),
		Annotations:     maps.Clone(template.Annotations),
		OwnerReferences: controllerReference(owner, kind),
		Finalizers:      []string{gracePeriod},
	}}
	pod.Spec.NodeName = node
	pod.Spec.Volumes = filter(template.DeepCopy().Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.ConfigMap != nil || volume.Secret != nil
	})
	readsSecret := func(variable corev1.EnvVar) bool {
		return cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{}).SecretKeyRef != nil
	}
	for _, container := range template.DeepCopy().Spec.Containers {
		pod.Spec.Containers = append(pod.Spec.Containers,
			corev1.Container{Name: container.Name, Image: container.Image, Env: filter(container.Env, readsSecret)})
	}
	return pod
}

func controllerReference(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

func controlledBy[T client.Object](objects []T, owner client.Object) []T {
	return filter(objects, func(object T) bool { return metav1.IsControlledBy(object, owner) })
}

func templateHash(template corev1.PodTemplateSpec) string {
	return fmt.Sprintf("%x", sha256.Sum256(must(json.Marshal(template))))[:10]
}
