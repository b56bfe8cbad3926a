package test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// templateAnnotation on a pod identifies its workload and the template that it was made from.
const templateAnnotation = "test.invalid/template"

// syncDelay is how long the stand-in controllers take to react to a change.
const syncDelay = 50 * time.Millisecond

// controllers stands in for the DaemonSet and Deployment controllers, the kubelets, and the API aggregator.
// Like Kubernetes, it replaces every outdated agent that is not ready at once, whatever the DaemonSet's limit.
type controllers struct {
	client client.Client
	nodes  int
	// startRule says why a new pod's containers cannot start.
	startRule atomic.Pointer[func(*corev1.Pod) string]
}

func startControllers(t *testing.T, cluster *inprocess.Cluster, nodes int) *controllers {
	c := &controllers{client: cluster.Client, nodes: nodes}
	ctx := t.Context()
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			objects, changed := cluster.Objects()
			err := c.sync(ctx, objects)
			// A conflict or a missing object means that something has changed, so another sync follows.
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
				t.Errorf("the stand-in controllers failed: %v", err)
			}
			select {
			case <-changed:
				time.Sleep(syncDelay)
			case <-ctx.Done():
			}
		}
	}()
	return c
}

func (c *controllers) onPodStart(rule func(*corev1.Pod) string) { c.startRule.Store(&rule) }

func (c *controllers) sync(ctx context.Context, objects []*unstructured.Unstructured) error {
	var set *appsv1.DaemonSet
	var deployment *appsv1.Deployment
	pods := map[string][]*corev1.Pod{}
	for _, object := range objects {
		var err error
		switch key := apply.KeyOf(object); {
		case release.IsAgent(key):
			set = convert[appsv1.DaemonSet](object)
		case release.IsController(key):
			deployment = convert[appsv1.Deployment](object)
		case key.Kind == "Pod":
			pod := convert[corev1.Pod](object)
			pods[pod.Labels["component"]] = append(pods[pod.Labels["component"]], pod)
			err = c.probe(ctx, pod)
		case key.Kind == "APIService" && object.Object["status"] == nil:
			// No Service of this cluster can be reached.
			patch := lab.MergePatch("status: {conditions: [{type: Available, status: 'False'}]}")
			err = c.client.Status().Patch(ctx, object.DeepCopy(), patch)
		}
		if err != nil {
			return err
		}
	}
	if err := c.syncDeployment(ctx, deployment, pods[controller]); err != nil {
		return err
	}
	return c.syncDaemonSet(ctx, set, pods[agent])
}

func (c *controllers) syncDaemonSet(ctx context.Context, set *appsv1.DaemonSet, pods []*corev1.Pod) error {
	if set == nil {
		return c.deletePods(ctx, pods)
	}
	template := templateID(set, set.Spec.Template)
	updated, available := countPods(pods, template)
	err := reconcile.WriteStatus(ctx, c.client, set, func() {
		set.Status = appsv1.DaemonSetStatus{
			ObservedGeneration:     set.Generation,
			DesiredNumberScheduled: int32(c.nodes),
			CurrentNumberScheduled: int32(len(pods)),
			UpdatedNumberScheduled: updated,
			NumberReady:            available,
			NumberAvailable:        available,
		}
	})
	if err != nil {
		return err
	}
	if len(pods) < c.nodes {
		return c.createPods(ctx, set, set.Spec.Template, c.nodes-len(pods))
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return nil
	}

	budget := antreatest.MaxUnavailable(set, c.nodes) - (c.nodes - int(available))
	var replaced []*corev1.Pod
	for _, pod := range pods {
		switch {
		case pod.Annotations[templateAnnotation] == template:
		case !antreainstall.IsReady(*pod):
			replaced = append(replaced, pod)
		case budget > 0:
			replaced = append(replaced, pod)
			budget--
		}
	}
	return c.deletePods(ctx, replaced)
}

// syncDeployment runs one replica with the strategy Recreate, as Antrea's manifests ask.
func (c *controllers) syncDeployment(ctx context.Context, deployment *appsv1.Deployment, pods []*corev1.Pod) error {
	if deployment == nil {
		return c.deletePods(ctx, pods)
	}
	updated, available := countPods(pods, templateID(deployment, deployment.Spec.Template))
	err := reconcile.WriteStatus(ctx, c.client, deployment, func() {
		deployment.Status = appsv1.DeploymentStatus{
			ObservedGeneration: deployment.Generation,
			Replicas:           int32(len(pods)),
			UpdatedReplicas:    updated,
			AvailableReplicas:  available,
		}
	})
	switch {
	case err != nil:
		return err
	case len(pods) == 0:
		return c.createPods(ctx, deployment, deployment.Spec.Template, 1)
	case updated == 0:
		return c.deletePods(ctx, pods)
	default:
		return nil
	}
}

func (c *controllers) createPods(
	ctx context.Context, owner client.Object, template corev1.PodTemplateSpec, count int,
) error {
	for range count {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace:    owner.GetNamespace(),
			GenerateName: owner.GetName() + "-",
			Labels:       template.Labels,
			Annotations:  map[string]string{templateAnnotation: templateID(owner, template)},
		}}
		// The rest of a real template is large, and nothing reads it from a pod.
		for _, container := range template.Spec.Containers {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: container.Name, Image: container.Image})
		}
		if err := c.client.Create(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

func (c *controllers) deletePods(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := c.client.Delete(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

// probe starts a new pod's containers, and keeps its Ready condition up to date.
func (c *controllers) probe(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Status.Conditions) == 0 {
		c.start(pod)
		return c.client.Status().Update(ctx, pod)
	}
	condition := &pod.Status.Conditions[0]
	if condition.Status == readiness(pod) {
		return nil
	}
	// Times are stored in seconds, and a change must still come after the start.
	condition.Status, condition.LastTransitionTime = readiness(pod), metav1.NewTime(time.Now().Add(time.Second))
	return c.client.Status().Update(ctx, pod)
}

func (c *controllers) start(pod *corev1.Pod) {
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	if rule := c.startRule.Load(); rule != nil && *rule != nil {
		if reason := (*rule)(pod); reason != "" {
			state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		}
	}
	for _, container := range pod.Spec.Containers {
		containerStatus := corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: state}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, containerStatus)
	}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: readiness(pod), LastTransitionTime: metav1.Now()},
	}
}

func readiness(pod *corev1.Pod) corev1.ConditionStatus {
	isRunning := pod.Status.ContainerStatuses[0].State.Running != nil
	if !isRunning || metav1.HasAnnotation(pod.ObjectMeta, lab.UnreadyAnnotation) {
		return corev1.ConditionFalse
	}
	return corev1.ConditionTrue
}

func countPods(pods []*corev1.Pod, template string) (updated, available int32) {
	for _, pod := range pods {
		if pod.Annotations[templateAnnotation] == template {
			updated++
		}
		if antreainstall.IsReady(*pod) {
			available++
		}
	}
	return updated, available
}

func templateID(owner client.Object, template corev1.PodTemplateSpec) string {
	return string(owner.GetUID()) + "/" + release.ShortDigest(template)
}

func convert[T any](object *unstructured.Unstructured) *T {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		panic(err)
	}
	return typed
}
