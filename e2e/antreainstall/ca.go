package antreainstall

import (
	"context"
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/e2e/lab"
)

// ServedByLabel marks the objects that antrea-controller writes its CA into. Its value is Controller.
const ServedByLabel = "served-by"

var caHolders = []schema.GroupVersionKind{
	{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIServiceList"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfigurationList"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfigurationList"},
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinitionList"},
}

// caWriter stands in for the part of antrea-controller that publishes its CA.
// Like Antrea 1.14.1, it does so once for each pod, by updates under the controller's own field manager.
type caWriter struct {
	cluster *lab.Cluster
	// done holds the pods whose CA is written.
	done map[types.UID]bool
}

// playCAWriter has each antrea-controller pod write a CA into the APIServices, webhooks and CRD conversion webhooks.
func playCAWriter(mgr manager.Manager, cluster *lab.Cluster) error {
	writer := &caWriter{cluster: cluster, done: map[types.UID]bool{}}
	return builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(mgr.GetClient(), writer))
}

func (w *caWriter) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if pod.Labels["component"] != Controller || !IsReady(*pod) || w.done[pod.UID] {
		return reconcile.Result{}, nil
	}
	for _, kind := range caHolders {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := w.cluster.List(ctx, &list, client.MatchingLabels{ServedByLabel: Controller}); err != nil {
			return reconcile.Result{}, err
		}
		for _, object := range list.Items {
			for _, config := range clientConfigs(object) {
				// The API server wants a real certificate. It never dials the webhook, so any will do.
				config["caBundle"] = base64.StdEncoding.EncodeToString(w.cluster.Config.CAData)
			}
			if err := w.cluster.Update(ctx, &object, client.FieldOwner(Controller)); err != nil {
				return reconcile.Result{}, err
			}
		}
	}
	w.done[pod.UID] = true
	return reconcile.Result{}, nil
}

// clientConfigs returns the parts of an object that have a caBundle.
func clientConfigs(object unstructured.Unstructured) (configs []map[string]any) {
	add := func(parent any, path ...string) {
		fields, _ := parent.(map[string]any)
		value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
		if config, isMap := value.(map[string]any); isMap {
			configs = append(configs, config)
		}
	}
	if object.GetKind() == "APIService" {
		add(object.Object, "spec")
	}
	add(object.Object, "spec", "conversion", "webhook", "clientConfig")
	webhooks, _ := object.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		add(webhook, "clientConfig")
	}
	return configs
}
