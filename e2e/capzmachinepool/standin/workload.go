package standin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/e2e/lab"
)

func (c controllers) nodesByProviderID(ctx context.Context) (map[string]*corev1.Node, error) {
	var list corev1.NodeList
	err := c.workload.GetCache().List(ctx, &list)
	nodes := map[string]*corev1.Node{}
	for i := range list.Items {
		nodes[list.Items[i].Spec.ProviderID] = &list.Items[i]
	}
	return nodes, err
}

func readiness(node *corev1.Node) metav1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return metav1.ConditionStatus(condition.Status)
		}
	}
	return metav1.ConditionUnknown
}

// setupPods reports every pod as running.
func (c controllers) setupPods(mgr manager.Manager) error {
	workload := c.workload.GetClient()
	start := func(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
		if pod.Status.Phase == corev1.PodRunning {
			return reconcile.Result{}, nil
		}
		err := workload.Status().Patch(ctx, pod, lab.MergePatch(`{"status":{"phase":"Running"}}`))
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	pods := source.Kind(c.workload.GetCache(), &corev1.Pod{}, &handler.TypedEnqueueRequestForObject[*corev1.Pod]{})
	return builder.ControllerManagedBy(mgr).Named("kubelet").WatchesRawSource(pods).
		Complete(reconcile.AsReconciler(workload, objectReconciler[*corev1.Pod](start)))
}

// WithEvictions adds the pods' eviction subresource to an API server. A pod ends as soon as it is evicted, and every
// PodDisruptionBudget is taken to allow no disruption.
func WithEvictions(server http.Handler, workload client.Client) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.HandleFunc(
		"POST /api/v1/namespaces/{namespace}/pods/{name}/eviction",
		func(w http.ResponseWriter, r *http.Request) {
			status := metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}
			err := evict(
				r.Context(), workload, client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")},
			)
			if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok {
				status = statusErr.Status()
			} else if err != nil {
				status = apierrors.NewInternalError(err).Status()
			}
			status.APIVersion, status.Kind = "v1", "Status"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(status.Code))
			_ = json.NewEncoder(w).Encode(status)
		},
	)
	return mux
}

func evict(ctx context.Context, workload client.Client, key client.ObjectKey) error {
	var pod corev1.Pod
	if err := workload.Get(ctx, key, &pod); err != nil {
		return err
	}
	var budgets policyv1.PodDisruptionBudgetList
	if err := workload.List(ctx, &budgets, client.InNamespace(key.Namespace)); err != nil {
		return err
	}
	for _, budget := range budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			return err
		}
		if selector.Matches(labels.Set(pod.Labels)) {
			denied := apierrors.NewTooManyRequests("the eviction would violate the pod's disruption budget", 0)
			denied.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
			return denied
		}
	}
	return workload.Delete(ctx, &pod)
}
