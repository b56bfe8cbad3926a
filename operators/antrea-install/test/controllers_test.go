package test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
)

// syncDelay is how long the stand-in controllers take to react to a change.
const syncDelay = 50 * time.Millisecond

// gracePeriod is a finalizer that keeps a deleted pod until its kubelet has stopped it, as a real API server does.
const gracePeriod = "test.invalid/grace-period"

// controllers stands in for the DaemonSet and Deployment controllers, the garbage collector, the kubelets,
// the API aggregator, and Antrea's own programs.
type controllers struct {
	lab.Containers
	client client.Client
	antrea *antreainstall.Antrea
	// converted caches the Go form of stored objects, which never change.
	converted map[*unstructured.Unstructured]client.Object
	// knownNodes holds the nodes of the last sync.
	knownNodes map[string]*corev1.Node
	// wakeAfter is how soon the present sync wants another, even if nothing changes.
	wakeAfter time.Duration
}

// snapshot holds the objects that one sync acts on. They are read-only.
type snapshot struct {
	nodes        map[string]*corev1.Node
	pods         []*corev1.Pod
	daemonSets   []*appsv1.DaemonSet
	deployments  []*appsv1.Deployment
	revisions    []*appsv1.ControllerRevision
	apiServices  []*unstructured.Unstructured
	agentInfoCRD types.UID
	exists       map[types.UID]bool
}

func startControllers(t *testing.T, cluster *inprocess.Cluster, nodes int) *controllers {
	ctx := t.Context()
	c := &controllers{
		client:    cluster.Client,
		antrea:    &antreainstall.Antrea{Client: cluster.Client},
		converted: map[*unstructured.Unstructured]client.Object{},
	}
	c.RunInPods(c.antrea.Start)
	cluster.Admit(countTemplateGenerations)
	for i := range nodes {
		if err := c.client.Create(ctx, lab.NewNode(fmt.Sprint("node-", i+1), "zone-1")); err != nil {
			t.Fatal(err)
		}
	}
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			objects, changed := cluster.Objects()
			c.wakeAfter = time.Hour
			err := c.sync(ctx, c.snapshotOf(objects))
			// A conflict or a missing object means that something has changed, so another sync follows.
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
				t.Errorf("the stand-in controllers failed: %v", err)
			}
			select {
			case <-changed:
				time.Sleep(syncDelay)
			case <-time.After(c.wakeAfter):
			case <-ctx.Done():
			}
		}
	}()
	return c
}

func (c *controllers) snapshotOf(objects []*unstructured.Unstructured) snapshot {
	s := snapshot{nodes: map[string]*corev1.Node{}, exists: map[types.UID]bool{}}
	for _, object := range objects {
		s.exists[object.GetUID()] = true
		switch object.GetKind() {
		case "Node":
			s.nodes[object.GetName()] = convertOnce[corev1.Node](c, object)
		case "Pod":
			s.pods = append(s.pods, convertOnce[corev1.Pod](c, object))
		case "DaemonSet":
			s.daemonSets = append(s.daemonSets, convertOnce[appsv1.DaemonSet](c, object))
		case "Deployment":
			s.deployments = append(s.deployments, convertOnce[appsv1.Deployment](c, object))
		case "ControllerRevision":
			s.revisions = append(s.revisions, convertOnce[appsv1.ControllerRevision](c, object))
		case "APIService":
			s.apiServices = append(s.apiServices, object)
		case "CustomResourceDefinition":
			if object.GetName() == antreainstall.AgentInfoCRDName {
				s.agentInfoCRD = antreainstall.ServedCRD(convertOnce[apiextensionsv1.CustomResourceDefinition](c, object))
			}
		}
	}
	return s
}

func (c *controllers) sync(ctx context.Context, s snapshot) error {
	steps := []func(context.Context, snapshot) error{
		c.syncAPIServices, c.collectGarbage, c.syncPods, c.syncDeployments, c.syncDaemonSets, c.syncAgentInfos,
	}
	for _, step := range steps {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (c *controllers) wakeIn(wait time.Duration) {
	if wait > 0 {
		c.wakeAfter = min(c.wakeAfter, wait)
	}
}

// syncAPIServices reports that no Service of this cluster can be reached.
func (c *controllers) syncAPIServices(ctx context.Context, s snapshot) error {
	for _, service := range s.apiServices {
		if service.Object["status"] != nil {
			continue
		}
		patch := lab.MergePatch("status: {conditions: [{type: Available, status: 'False'}]}")
		if err := c.client.Status().Patch(ctx, service.DeepCopy(), patch); err != nil {
			return err
		}
	}
	return nil
}

// collectGarbage deletes the pods and revisions whose owner has gone, and the pods whose node has.
func (c *controllers) collectGarbage(ctx context.Context, s snapshot) error {
	isOrphan := func(object client.Object) bool {
		owner := metav1.GetControllerOf(object)
		return owner != nil && !s.exists[owner.UID]
	}
	for _, revision := range s.revisions {
		if !isOrphan(revision) {
			continue
		}
		if err := c.client.Delete(ctx, revision); err != nil {
			return err
		}
	}
	return c.deletePods(ctx, filter(s.pods, func(pod *corev1.Pod) bool {
		return isOrphan(pod) || pod.Spec.NodeName != "" && s.nodes[pod.Spec.NodeName] == nil
	}))
}

func (c *controllers) syncPods(ctx context.Context, s snapshot) error {
	for _, pod := range s.pods {
		if err := c.syncPod(ctx, pod, s.isDown(pod.Spec.NodeName)); err != nil {
			return err
		}
	}
	return nil
}

func (s snapshot) isDown(node string) bool {
	return s.nodes[node] != nil && lab.NodeReadiness(s.nodes[node]) == corev1.ConditionUnknown
}

// syncPod plays the kubelet. A container that has failed starts again at the next change to any object.
func (c *controllers) syncPod(ctx context.Context, pod *corev1.Pod, nodeIsDown bool) error {
	if pod.DeletionTimestamp != nil && !nodeIsDown {
		stopped := pod.DeepCopy()
		stopped.Finalizers = slices.DeleteFunc(stopped.Finalizers, func(name string) bool { return name == gracePeriod })
		return c.client.Update(ctx, stopped)
	}
	status, _, err := c.PodStatus(ctx, pod, nodeIsDown)
	if err != nil || equality.Semantic.DeepEqual(status, pod.Status) {
		return err
	}
	updated := pod.DeepCopy()
	updated.Status = status
	return c.client.Status().Update(ctx, updated)
}

func (c *controllers) syncAgentInfos(ctx context.Context, s snapshot) error {
	podsByNode := map[string][]corev1.Pod{}
	controllerRuns := false
	for _, pod := range s.pods {
		podsByNode[pod.Spec.NodeName] = append(podsByNode[pod.Spec.NodeName], *pod)
		controllerRuns = controllerRuns || pod.Labels["component"] == controller && antreainstall.IsReady(*pod)
	}
	all := maps.Clone(s.nodes)
	maps.Copy(all, c.knownNodes)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		wait, err := c.antrea.SyncAgentInfo(ctx, antreainstall.NodeView{
			Name: name, Node: s.nodes[name], Pods: podsByNode[name], CRD: s.agentInfoCRD, ControllerRuns: controllerRuns,
		})
		if err != nil {
			return err
		}
		c.wakeIn(wait)
	}
	c.knownNodes = s.nodes
	return nil
}

// deletePods leaves alone those that are already terminating.
func (c *controllers) deletePods(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if err := c.client.Delete(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !keep(each) })
}

func convertOnce[T any, P interface {
	*T
	client.Object
}](c *controllers, object *unstructured.Unstructured) P {
	if c.converted[object] == nil {
		c.converted[object] = P(convert[T](object))
	}
	return c.converted[object].(P)
}

func convert[T any](object *unstructured.Unstructured) *T {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		panic(err)
	}
	return typed
}
