package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// Antrea's roles hold rights that the operator does not, so it needs escalate and bind.
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,verbs=get;list;watch;create;patch;delete;escalate;bind
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions/status,verbs=patch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:namespace=kube-system,groups="",resources=configmaps;secrets;services;serviceaccounts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:namespace=kube-system,groups=apps,resources=daemonsets;deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:namespace=kube-system,groups="",resources=pods,verbs=list;watch

var operandKinds = slices.Concat(release.NamespacedKinds, release.ClusterKinds)

// operands is a cache of the objects that have the operator's label. Unlike the manager's, it keeps their managedFields.
type operands struct {
	cache cache.Cache
	live  client.Reader
}

func newOperands(mgr manager.Manager) (operands, error) {
	labelled, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultUnsafeDisableDeepCopy: new(true),
		DefaultNamespaces: map[string]cache.Config{release.Namespace: {}}, DefaultLabelSelector: labels.SelectorFromSet(labels.Set{render.OwnerLabel: render.OwnerValue}),
	})
	if err != nil {
		return operands{}, err
	}
	return operands{labelled, mgr.GetAPIReader()}, mgr.Add(labelled)
}

func (o operands) sources(key client.ObjectKey) (sources []source.Source) {
	for _, kind := range operandKinds {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		sources = append(sources, watch(o.cache, object, key))
	}
	return sources
}

// labelled returns the cache's own objects, which must not be changed.
func (o operands) labelled(ctx context.Context) (map[apply.Key]*unstructured.Unstructured, error) {
	objects := map[apply.Key]*unstructured.Unstructured{}
	for _, kind := range operandKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := o.cache.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			objects[apply.KeyOf(&list.Items[i])] = &list.Items[i]
		}
	}
	return objects, nil
}

// fresh asks the API server for an object. It returns nil if there is none.
func (o operands) fresh(ctx context.Context, like client.Object) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	if err := o.live.Get(ctx, client.ObjectKey{Namespace: like.GetNamespace(), Name: like.GetName()}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// watch starts a pass a moment after any event, so that a rollout on many nodes does not cost one for each.
func watch[T client.Object](from cache.Cache, kind T, key client.ObjectKey) source.Source {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	soon := func(q queue) { q.AddAfter(ctrl.Request{NamespacedName: key}, 200*time.Millisecond) }
	return source.Kind(from, kind, handler.TypedFuncs[T, ctrl.Request]{
		CreateFunc: func(_ context.Context, _ event.TypedCreateEvent[T], q queue) { soon(q) },
		UpdateFunc: func(_ context.Context, _ event.TypedUpdateEvent[T], q queue) { soon(q) },
		DeleteFunc: func(_ context.Context, _ event.TypedDeleteEvent[T], q queue) { soon(q) },
	})
}

// slimPod keeps what says why a pod is not ready. There is one on every node.
func slimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ManagedFields, pod.Annotations, pod.OwnerReferences, pod.Spec = nil, nil, nil, corev1.PodSpec{NodeName: pod.Spec.NodeName}
	}
	return object, nil
}
