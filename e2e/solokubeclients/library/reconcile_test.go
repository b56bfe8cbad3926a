package library_test

import (
	stderrors "errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

func template(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: pairs{"app": app}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{
				{Name: "main", Image: "localhost/main:1", Ports: []corev1.ContainerPort{{ContainerPort: 80}}},
			},
		},
	}
}

func (e *environment) deployment() *kubernetes.Deployment {
	d := kubernetes.NewDeployment(e.namespace, "web")
	d.Spec = appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: pairs{"app": "web"}},
		Template: template("web"),
	}
	return d
}

func (e *environment) job() *kubernetes.Job {
	j := kubernetes.NewJob(e.namespace, "backup")
	j.Spec.Template = template("backup")
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return j
}

// mustReconcile makes a new reconciler each time, as programs do.
func mustReconcile[T metav1.Object](e *environment, c typed.Writer[T], desired ...T) {
	e.Helper()
	e.ok(
		typed.NewReconciler(c).Reconcile(e.namespace, desired, nil, clients.ListOpts{Selector: pairs{"test": e.namespace}}))
}

func (e *environment) patch(o client.Object, manager, patch string) {
	e.Helper()
	e.ok(
		e.cluster.Patch(e.Context(), o, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager)))
}

func upToDateObjectsAreNotWritten(e *environment) {
	pod, service := kubernetes.NewPod(e.namespace, "single"), kubernetes.NewService(e.namespace, "web")
	pod.Spec, service.Spec.Ports = template("").Spec, []corev1.ServicePort{{Port: 80}}
	start := func(f factory.ResourceClientFactory) (reconcileAll func()) {
		deployments := must(kubernetes.NewDeploymentClient(e.Context(), f))(e)
		jobs := must(kubernetes.NewJobClient(e.Context(), f))(e)
		pods := must(kubernetes.NewPodClient(e.Context(), f))(e)
		services := must(kubernetes.NewServiceClient(e.Context(), f))(e)
		namespaces := must(kubernetes.NewKubeNamespaceClient(e.Context(), f))(e)
		return func() {
			mustReconcile(e, deployments, e.deployment())
			mustReconcile(e, jobs, e.job())
			mustReconcile(e, pods, pod)
			mustReconcile(e, services, service)
			mustReconcile(e, namespaces, kubernetes.NewKubeNamespace("", e.namespace+"-made"))
		}
	}
	versions := func() (all []string) {
		for _, o := range []client.Object{
			&appsv1.Deployment{ObjectMeta: e.meta("web")}, &batchv1.Job{ObjectMeta: e.meta("backup")},
			&corev1.Pod{ObjectMeta: e.meta("single")}, &corev1.Service{ObjectMeta: e.meta("web")},
		} {
			e.ok(e.cluster.Get(e.Context(), client.ObjectKeyFromObject(o), o))
			all = append(all, o.GetResourceVersion())
		}
		return all
	}
	reconcileAll := start(e.factory)
	reconcileAll()
	deployments := must(kubernetes.NewDeploymentClient(e.Context(), e.factory))(e)
	jobs := must(kubernetes.NewJobClient(e.Context(), e.factory))(e)
	pods := must(kubernetes.NewPodClient(e.Context(), e.factory))(e)
	e.await("the controllers to finish", func() bool {
		return only(e, deployments).Status.AvailableReplicas == 1 && ptr.Deref(only(e, jobs).Status.Ready, 0) == 1 &&
			only(e, pods).Status.PodIP != ""
	})
	before := versions()
	// The scheduler has changed the Pod's spec, and one request tells that this is no drift.
	reconcileAll()
	e.sent()
	reconcileAll()
	e.equal(e.sent(), []string(nil))

	start(&factory.KubeResourceClientFactory{Cfg: e.cluster.Config})()
	e.equal(versions(), before)
}

func only[T metav1.Object](e *environment, c typed.Client[T]) T {
	e.Helper()
	list := must(c.List(e.namespace, clients.ListOpts{Selector: pairs{"test": e.namespace}}))(e)
	e.equal(len(list), 1)
	return list[0]
}

func changesGetThrough(e *environment) {
	deployments := must(kubernetes.NewDeploymentClient(e.Context(), e.factory))(e)
	first := e.deployment()
	first.Spec.Paused, first.Spec.Template.Spec.NodeSelector = true, pairs{"disk": "ssd"}
	first.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "OLD", Value: "1"}}
	first.Labels = pairs{"test": e.namespace}
	must(deployments.Write(first, clients.WriteOpts{}))(e)
	e.patch(&appsv1.Deployment{ObjectMeta: e.meta("web")}, "autoscaler", `{"spec":{"replicas":2}}`)

	for _, cpu := range []string{"100m", "900m"} {
		desired := e.deployment()
		desired.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse(cpu)}
		mustReconcile(e, deployments, desired)
		spec := only(e, deployments).Spec
		main := spec.Template.Spec.Containers[0]
		e.equal(
			fmt.Sprint(*spec.Replicas, spec.Paused, spec.Template.Spec.NodeSelector, main.Env, main.Resources.Limits.Cpu()),
			"2 false map[] [] "+cpu)
	}
}

func conflictsAreRetried(e *environment) {
	stale, edits := e.write("a"), 0
	edit := func() {
		edits++
		e.patch(&corev1.ConfigMap{ObjectMeta: e.meta("a")}, "other",
			fmt.Sprintf(`{"metadata":{"labels":{"test":%q,"edits":"%d"}}}`, e.namespace, edits))
	}
	e.before("PUT", edit)
	_, err := e.configMaps.Write(stale, clients.WriteOpts{OverwriteExisting: true})
	e.fails(err, func(err error) bool { return stderrors.Is(err, errors.ErrResourceVersion) })

	e.before("PATCH", edit)
	stale.Data = pairs{"key": "value"}
	mustReconcile(e, e.configMaps, stale)
	live := only(e, e.configMaps)
	e.equal([]string{live.Data["key"], live.Labels["edits"]}, []string{"value", "2"})
}

func editsByHandAreUndone(e *environment) {
	desired := kubernetes.NewConfigMap(e.namespace, "a")
	desired.Data = pairs{"key": "value"}
	mustReconcile(e, e.configMaps, desired)
	e.patch(&corev1.ConfigMap{ObjectMeta: e.meta("a")}, "kubectl-edit",
		`{"data":{"key":"edited","extra":"1"},"metadata":{"labels":{"note":"kept"}}}`)
	e.patch(&corev1.ConfigMap{ObjectMeta: e.meta("a")}, "injector", `{"data":{"ca":"kept"}}`)
	e.await("the cache", func() bool { return len(only(e, e.configMaps).Data) == 3 })
	mustReconcile(e, e.configMaps, desired)
	live := only(e, e.configMaps)
	e.equal([]pairs{live.Data, live.Labels},
		[]pairs{{"key": "value", "ca": "kept"}, {"note": "kept", "test": e.namespace}})
}
