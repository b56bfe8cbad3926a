package capzmachinepool

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Object returns an object with nothing but its kind and name, to get, patch or delete.
func Object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func reference(kind schema.GroupVersionKind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name}
}

// SchemalessCRDs returns CRDs that accept any field. They are on the v1beta1 contract, as CAPZ's templates are.
func SchemalessCRDs(versions []string, kinds []schema.GroupVersionKind) []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range kinds {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		crd := &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{
				Name:   plural.GroupResource().String(),
				Labels: map[string]string{"cluster.x-k8s.io/v1beta1": kind.Version},
			},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: kind.Group,
				Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{
					Kind:     kind.Kind,
					Plural:   plural.Resource,
					Singular: strings.ToLower(kind.Kind),
				},
			},
		}
		for _, version := range versions {
			crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
				Name:    version,
				Served:  true,
				Storage: version == kind.Version,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
				Subresources: &apiextensionsv1.CustomResourceSubresources{
					Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
				},
			})
		}
		crds = append(crds, crd)
	}
	return crds
}

func installCRDs(ctx context.Context, cluster *lab.Cluster, crds []*apiextensionsv1.CustomResourceDefinition) error {
	var group errgroup.Group
	for _, crd := range crds {
		group.Go(func() error { return establish(ctx, cluster, crd) })
	}
	return group.Wait()
}

// establish creates a CRD unless there is one of its name, and waits until it is served.
func establish(ctx context.Context, cluster *lab.Cluster, crd client.Object) error {
	err := cluster.Create(ctx, crd)
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the CRD %s: %w", crd.GetName(), err)
	}
	return lab.Await(ctx, 2*time.Minute, func() error {
		var found apiextensionsv1.CustomResourceDefinition
		if err := cluster.Get(ctx, client.ObjectKeyFromObject(crd), &found); err != nil {
			return err
		}
		if !apihelpers.IsCRDConditionTrue(&found, apiextensionsv1.Established) {
			return fmt.Errorf("the CRD %s is not established", found.Name)
		}
		_, err := cluster.RESTMapper().RESTMapping(schema.GroupKind{Group: found.Spec.Group, Kind: found.Spec.Names.Kind})
		return err
	})
}

// provider does another provider's job for one of its objects, and returns that object's status as JSON.
type provider func(ctx context.Context, object *unstructured.Unstructured, clusterName string) (status string,
	err error)

// addProvider calls a provider for each object of a kind that belongs to a Cluster, until the object is ready.
func (f *Fixture) addProvider(mgr manager.Manager, kind schema.GroupVersionKind, provide provider) error {
	const retry = 100 * time.Millisecond
	reconcileObject := func(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
		object := Object(kind, request.Namespace, request.Name)
		if err := f.Client.Get(ctx, request.NamespacedName, object); err != nil {
			return result, client.IgnoreNotFound(err)
		}
		clusterName := object.GetLabels()[clusterv1.ClusterNameLabel]
		if ready, _, _ := unstructured.NestedBool(object.Object, "status", "ready"); ready || clusterName == "" {
			return result, nil
		}
		status, err := provide(ctx, object, clusterName)
		if err != nil {
			// The error shows in the status, and a back-off would only slow a test down.
			status, result.RequeueAfter = fmt.Sprintf(`{"waiting":%q}`, err), retry
		}
		err = f.Client.Status().Patch(ctx, object, lab.MergePatch(fmt.Sprintf(`{"status":%s}`, status)))
		return result, err
	}
	return builder.ControllerManagedBy(mgr).For(Object(kind, "", "")).Complete(reconcile.Func(reconcileObject))
}
