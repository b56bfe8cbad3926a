package bundle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/tools/internal/chart"
)

const managedBy = "app.kubernetes.io/managed-by"

// convert puts the Deployment and its permissions in the CSV, and the chart's other objects beside it.
func (b *builder) convert(objects []*unstructured.Unstructured) error {
	granted, err := b.grantedRoles(objects)
	if err != nil {
		return err
	}
	for _, object := range objects {
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", managedBy)
		switch kind := object.GetKind(); {
		case kind == "ServiceAccount", strings.HasSuffix(kind, "RoleBinding") && granted[object.GetName()]:
			// OLM creates these from the CSV.
		case strings.HasSuffix(kind, "Role") && granted[object.GetName()]:
			err = b.addPermissions(object)
		case kind == "Deployment":
			err = b.addDeployment(object)
		case kind == "CustomResourceDefinition":
			err = b.addCRD(object)
		default:
			err = b.addManifest(object)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// grantedRoles returns the names of the roles that are bound to the operator.
// In the charts, a binding has its role's name.
func (b *builder) grantedRoles(objects []*unstructured.Unstructured) (map[string]bool, error) {
	granted := map[string]bool{}
	for _, object := range objects {
		if strings.HasSuffix(object.GetKind(), "RoleBinding") {
			binding, err := chart.As[rbacv1.RoleBinding](object)
			if err != nil {
				return nil, err
			}
			operator := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: b.Name, Namespace: b.namespace()}
			granted[binding.RoleRef.Name] = slices.Contains(binding.Subjects, operator)
		}
	}
	return granted, nil
}

// addPermissions adds a role's rules to the CSV.
// A role in another namespace, such as kube-system, becomes cluster-wide, because a bundle cannot name a namespace.
func (b *builder) addPermissions(object *unstructured.Unstructured) error {
	role, err := chart.As[rbacv1.Role](object)
	list := &b.csv.Spec.InstallStrategy.StrategySpec.ClusterPermissions
	if role.Namespace == b.namespace() {
		list = &b.csv.Spec.InstallStrategy.StrategySpec.Permissions
	}
	if len(*list) == 0 {
		*list = []olm.StrategyDeploymentPermissions{{ServiceAccountName: b.Name}}
	}
	(*list)[0].Rules = append((*list)[0].Rules, role.Rules...)
	return err
}

func (b *builder) addDeployment(object *unstructured.Unstructured) error {
	deployment, err := chart.As[appsv1.Deployment](object)
	if err != nil {
		return err
	}
	delete(deployment.Spec.Template.Labels, managedBy)
	container := &deployment.Spec.Template.Spec.Containers[0]
	flag := slices.Index(container.Args, "--namespace="+b.namespace())
	if flag < 0 {
		return errors.New("the chart's watchNamespace does not set --namespace")
	}
	field := "metadata.annotations['olm.targetNamespaces']"
	if b.source.OwnNamespace {
		field = "metadata.namespace"
	}
	container.Args[flag] = "--namespace=$(WATCH_NAMESPACE)"
	container.Env = append(container.Env, corev1.EnvVar{
		Name:      "WATCH_NAMESPACE",
		ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}},
	})

	b.csv.Spec.InstallStrategy.StrategyName = olm.InstallStrategyNameDeployment
	b.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []olm.StrategyDeploymentSpec{
		{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec},
	}
	b.csv.Spec.RelatedImages = []olm.RelatedImage{{Name: container.Name, Image: container.Image}}
	return nil
}

// addCRD lists a CRD as owned in the CSV, and adds its manifest.
func (b *builder) addCRD(object *unstructured.Unstructured) error {
	// The annotations that stop Helm and Argo CD from deleting a CRD mean nothing to OLM.
	annotations := object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "helm.sh/") || strings.HasPrefix(key, "argocd.")
	})
	object.SetAnnotations(annotations)
	crd, err := chart.As[apiextensionsv1.CustomResourceDefinition](object)
	if err != nil {
		return err
	}
	definitions := &b.csv.Spec.CustomResourceDefinitions
	for _, version := range crd.Spec.Versions {
		definitions.Owned = append(definitions.Owned, olm.CRDDescription{
			Name:        crd.Name,
			Version:     version.Name,
			Kind:        crd.Spec.Names.Kind,
			DisplayName: crd.Spec.Names.Kind,
			Description: strings.Join(strings.Fields(version.Schema.OpenAPIV3Schema.Description), " "),
		})
	}
	return b.addManifest(object)
}

// manifestKinds are the kinds that the bundle may hold beside its CSV.
var manifestKinds = []string{
	"CustomResourceDefinition", "ClusterRole", "Service", "ConfigMap", "NetworkPolicy", "PodDisruptionBudget",
}

func (b *builder) addManifest(object *unstructured.Unstructured) error {
	if !slices.Contains(manifestKinds, object.GetKind()) {
		return errors.New("a bundle cannot hold this; turn it off in olm/values.yaml")
	}
	object.SetNamespace("")
	return b.add(fmt.Sprintf("manifests/%s.%s.yaml", object.GetName(), strings.ToLower(object.GetKind())), object)
}
