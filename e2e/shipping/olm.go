package shipping

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Config is the part of a Subscription's config that the tests use.
type Config struct {
	Env          []corev1.EnvVar      `json:"env"`
	Volumes      []corev1.Volume      `json:"volumes"`
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts"`
}

// installation is what OLM needs besides the bundle. An empty target means all namespaces.
type installation struct {
	namespace, target string
	config            Config
	// uid is the user id that OpenShift's admission would assign.
	uid int64
}

// strategy is a ClusterServiceVersion's spec.install.spec.
// Importing OLM's own types would raise the versions of the operators' dependencies in the workspace.
type strategy struct {
	Deployments []struct {
		Name  string
		Label map[string]string
		Spec  appsv1.DeploymentSpec
	}
	Permissions, ClusterPermissions []struct {
		ServiceAccountName string
		Rules              []rbacv1.PolicyRule
	}
}

// renderBundle stands in for OLM, and returns the objects that it would create.
func renderBundle(dir string, in installation) (objects []any, err error) {
	files, err := filepath.Glob(filepath.Join(dir, "manifests", "*"))
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("%s has no manifests: run make bundle", dir)
	}
	var csv struct {
		Spec struct{ Install struct{ Spec strategy } }
	}
	for _, file := range files {
		var object unstructured.Unstructured
		content, err := os.ReadFile(file)
		if err := errors.Join(err, yaml.Unmarshal(content, &object)); err != nil {
			return nil, err
		}
		switch object.GetKind() {
		case "ClusterServiceVersion":
			if err := yaml.Unmarshal(content, &csv); err != nil {
				return nil, err
			}
		case "CustomResourceDefinition", "ClusterRole":
			objects = append(objects, &object)
		default:
			object.SetNamespace(in.namespace)
			objects = append(objects, &object)
		}
	}
	return append(objects, in.objectsOf(csv.Spec.Install.Spec)...), nil
}

func (in installation) objectsOf(s strategy) (objects []any) {
	for _, permission := range s.ClusterPermissions {
		objects = append(objects, in.roleAndBinding(permission.ServiceAccountName, "-cluster", "", permission.Rules)...)
	}
	for _, permission := range s.Permissions {
		// For all namespaces, both OLMs make these cluster-wide.
		scopes := []string{""}
		if in.target != "" {
			scopes = slices.Compact([]string{in.namespace, in.target})
		}
		for _, scope := range scopes {
			objects = append(objects, in.roleAndBinding(permission.ServiceAccountName, "", scope, permission.Rules)...)
		}
	}
	for _, d := range s.Deployments {
		pod := &d.Spec.Template
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "olm.targetNamespaces", in.target)
		pod.Spec.SecurityContext.RunAsUser = &in.uid
		pod.Spec.Volumes = append(pod.Spec.Volumes, in.config.Volumes...)
		container := &pod.Spec.Containers[0]
		container.VolumeMounts = append(container.VolumeMounts, in.config.VolumeMounts...)
		for _, variable := range in.config.Env {
			container.Env = slices.DeleteFunc(container.Env, func(e corev1.EnvVar) bool { return e.Name == variable.Name })
			container.Env = append(container.Env, variable)
		}
		objects = append(objects,
			corev1.ServiceAccount{
				TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
				ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: pod.Spec.ServiceAccountName},
			},
			appsv1.Deployment{
				TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
				ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: d.Name, Labels: d.Label},
				Spec:       d.Spec,
			},
		)
	}
	return objects
}

// roleAndBinding returns a role and its binding, which are cluster-wide if there is no scope.
func (in installation) roleAndBinding(account, suffix, scope string, rules []rbacv1.PolicyRule) []any {
	kind := "Role"
	metadata := metav1.ObjectMeta{Namespace: scope, Name: "olm-" + account + suffix}
	if scope == "" {
		kind = "ClusterRole"
	}
	version := rbacv1.SchemeGroupVersion.String()
	return []any{
		rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind}, ObjectMeta: metadata, Rules: rules},
		rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: kind + "Binding"},
			ObjectMeta: metadata,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: metadata.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.namespace, Name: account}},
		},
	}
}
