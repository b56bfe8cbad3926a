package antreainstall

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// Antrea's roles grant permissions that the operator lacks, so it needs escalate and bind.
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,verbs=get;list;watch;create;patch;delete;escalate;bind
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions/status,verbs=patch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=get;list;watch;create;patch;delete

// The spec may name any namespace. Outside kube-system, the operator reaches only Antrea's own Secrets, and changes
// only Antrea's own workloads, Service and ServiceAccounts. The names of ConfigMaps depend on their content.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;serviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=services,resourceNames=antrea,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,resourceNames=antctl;antrea-agent;antrea-controller,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=antrea-agent-service-account-token;antctl-service-account-token,verbs=get;create;patch
// +kubebuilder:rbac:groups=apps,resources=daemonsets;deployments,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=daemonsets,resourceNames=antrea-agent,verbs=get;create;patch
// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=antrea-controller,verbs=get;create;patch
// +kubebuilder:rbac:namespace=kube-system,groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:namespace=kube-system,groups="",resources=services;serviceaccounts,verbs=get;create;patch;delete
// +kubebuilder:rbac:namespace=kube-system,groups=apps,resources=daemonsets;deployments,verbs=get;create;patch;delete

var operandKinds = slices.Concat(release.NamespacedKinds, release.ClusterKinds)

// addOperandCache adds a cache of the objects that have the operator's label.
// Unlike the manager's cache, it keeps their managedFields, from which drift is detected.
func addOperandCache(mgr manager.Manager) (cache.Cache, error) {
	operands, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:                   mgr.GetHTTPClient(),
		Scheme:                       mgr.GetScheme(),
		Mapper:                       mgr.GetRESTMapper(),
		DefaultLabelSelector:         labels.SelectorFromSet(labels.Set{render.OwnerLabel: render.OwnerValue}),
		DefaultUnsafeDisableDeepCopy: new(true),
		// Secrets cannot be listed elsewhere. There, every reconcile reads them by name.
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}: {Namespaces: map[string]cache.Config{release.DefaultNamespace: {}}},
		},
	})
	if err != nil {
		return nil, err
	}
	err = mgr.Add(operands)
	return operands, err
}

// listOperands returns the objects in a namespace or in none. They are the cache's own, and must not be changed.
func listOperands(ctx context.Context, operands client.Reader, namespace string) (plan.Objects, error) {
	objects := plan.Objects{}
	for _, kind := range operandKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := operands.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			if key := apply.KeyOf(&list.Items[i]); key.Namespace == "" || key.Namespace == namespace {
				objects[key] = &list.Items[i]
			}
		}
	}
	return objects, nil
}
