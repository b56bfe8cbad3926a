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
	{corev1.SchemeGroupVersion.WithKind("ConfigMap"), "configmaps", []string{"cm"}, false, "DATA", opener(configMapCells)},
	{apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), "customresourcedefinitions", []string{"crd", "crds"}, true, "SCOPE\tVERSIONS", opener(definitionCells)},
	{appsv1.SchemeGroupVersion.WithKind("Deployment"), "deployments", []string{"deploy"}, false, "READY\tUP-TO-DATE\tAVAILABLE", opener(deploymentCells)},
	{batchv1.SchemeGroupVersion.WithKind("Job"), "jobs", nil, false, "STATUS\tCOMPLETIONS", opener(jobCells)},
	{corev1.SchemeGroupVersion.WithKind("Namespace"), "namespaces", []string{"ns"}, true, "STATUS", opener(namespaceCells)},
	{corev1.SchemeGroupVersion.WithKind("Pod"), "pods", []string{"po"}, false, "READY\tSTATUS\tRESTARTS", opener(podCells)},
	{corev1.SchemeGroupVersion.WithKind("Service"), "services", []string{"svc"}, false, "TYPE\tCLUSTER-IP\tPORT(S)", opener(serviceCells)},
}

// answersTo takes NAME, NAME.GROUP and NAME.VERSION.GROUP, in any case.
func (k *kind) answersTo(spelling string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(spelling), ".")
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
	for spelling := range strings.SplitSeq(strings.Join(arguments, ","), ",") {
		i := slices.IndexFunc(kinds, func(k *kind) bool { return k.answersTo(strings.TrimSpace(spelling)) })
		if i < 0 {
			return nil, fmt.Errorf("unknown kind %q; the choices are %s", spelling, choices())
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
