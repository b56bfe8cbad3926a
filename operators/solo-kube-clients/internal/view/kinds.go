package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
)

type kind struct {
	schema.GroupVersionKind
	plural        string
	short         []string
	clusterScoped bool
	// columns come between NAME and AGE, with tabs between them.
	columns string
	open    func(context.Context, factory.ResourceClientFactory, *kind) (objects, error)
}

var kinds = []*kind{
	{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		plural:           "configmaps", short: []string{"cm"},
		columns: "DATA", open: opener(configMapCells),
	},
	{
		GroupVersionKind: apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
		plural:           "customresourcedefinitions", short: []string{"crd", "crds"}, clusterScoped: true,
		columns: "SCOPE\tVERSIONS", open: opener(definitionCells),
	},
	{
		GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("Deployment"),
		plural:           "deployments", short: []string{"deploy"},
		columns: "READY\tUP-TO-DATE\tAVAILABLE", open: opener(deploymentCells),
	},
	{
		GroupVersionKind: batchv1.SchemeGroupVersion.WithKind("Job"),
		plural:           "jobs",
		columns:          "STATUS\tCOMPLETIONS", open: opener(jobCells),
	},
	{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"),
		plural:           "namespaces", short: []string{"ns"}, clusterScoped: true,
		columns: "STATUS", open: opener(namespaceCells),
	},
	{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"),
		plural:           "pods", short: []string{"po"},
		columns: "READY\tSTATUS\tRESTARTS", open: opener(podCells),
	},
	{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Service"),
		plural:           "services", short: []string{"svc"},
		columns: "TYPE\tCLUSTER-IP\tPORT(S)", open: opener(serviceCells),
	},
}

// hasName takes NAME, NAME.GROUP and NAME.VERSION.GROUP, in any case.
func (k *kind) hasName(text string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	return (name == k.plural || name == strings.ToLower(k.Kind) || slices.Contains(k.short, name)) &&
		slices.Contains([]string{"", k.Group, k.Version + "." + k.Group}, qualifier)
}

// prefix is what kubectl puts before a name when it prints several kinds.
func (k *kind) prefix() string {
	return strings.TrimSuffix(strings.ToLower(k.Kind)+"."+k.Group, ".") + "/"
}

func parseKinds(arguments []string) (chosen []*kind, err error) {
	if len(arguments) == 0 {
		return slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return k.clusterScoped }), nil
	}
	for text := range strings.SplitSeq(strings.Join(arguments, ","), ",") {
		i := slices.IndexFunc(kinds, func(k *kind) bool { return k.hasName(strings.TrimSpace(text)) })
		if i < 0 {
			return nil, fmt.Errorf("unknown kind %q; the choices are %s", text, choices())
		}
		if !slices.Contains(chosen, kinds[i]) {
			chosen = append(chosen, kinds[i])
		}
	}
	return chosen, nil
}

func choices() string {
	var names []string
	for _, k := range kinds {
		name := k.plural
		if len(k.short) > 0 {
			name += " (" + k.short[0] + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
