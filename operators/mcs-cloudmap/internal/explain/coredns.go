package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// +kubebuilder:rbac:namespace=kube-system,groups="",resources=configmaps,resourceNames=coredns,verbs=get
// +kubebuilder:rbac:namespace=kube-system,groups=apps,resources=deployments,resourceNames=coredns,verbs=get

var (
	comment       = regexp.MustCompile(`#.*`)
	multicluster  = regexp.MustCompile(`(?m)^\s*multicluster\s.*\bclusterset\.local\b`)
	inPluginZones = regexp.MustCompile(`(?m)^\s*kubernetes\s.*\bclusterset\.local\b`)
	forwarded     = regexp.MustCompile(
		`(?m)^\s*(clusterset\.local\b[^{\n]*\{[^}]*\bforward\s|forward\s+clusterset\.local\b)`,
	)
	imageVersion = regexp.MustCompile(`coredns:v?(\d+\.\d+\.\d+)`)
)

func (c *Chain) coreDNS(ctx context.Context) (string, error) {
	key := model.Key{Namespace: metav1.NamespaceSystem, Name: "coredns"}
	var config corev1.ConfigMap
	var deployment appsv1.Deployment
	err := c.Client.Get(ctx, key, &config)
	if err == nil {
		err = c.Client.Get(ctx, key, &deployment)
	}
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return "not checked: " + err.Error(), nil
	} else if err != nil {
		return "", err
	}
	corefile := comment.ReplaceAllString(config.Data["Corefile"], "")
	pod := deployment.Spec.Template.Spec
	switch {
	case forwarded.MatchString(corefile):
		return "forwards clusterset.local to another server, which is not checked", nil
	case !multicluster.MatchString(corefile):
		return "", errors.New(`the Corefile does not serve clusterset.local: ` +
			`add "multicluster clusterset.local" to its kubernetes block`)
	case !inPluginZones.MatchString(corefile):
		return "", errors.New("the Corefile's kubernetes line must list clusterset.local among its zones")
	}
	found := imageVersion.FindStringSubmatch(pod.Containers[0].Image)
	if found != nil && version.MustParseGeneric(found[1]).LessThan(version.MustParseGeneric("1.12.2")) {
		return "", fmt.Errorf("CoreDNS %s has no multicluster option: upgrade to 1.12.2 or later, "+
			"or forward clusterset.local to a newer one", found[1])
	}
	if err := c.mayWatchImports(ctx, cmp.Or(pod.ServiceAccountName, "default")); err != nil {
		return "", err
	}
	if deployment.Status.ReadyReplicas == 0 || deployment.Status.UnavailableReplicas > 0 {
		return "", errors.New("a CoreDNS pod is not ready: read its log; it stays so while it may not watch ServiceImports")
	}
	return "serves clusterset.local", nil
}

// mayWatchImports returns nil if we lack the permission to ask, as in the operator's pod. A review stores nothing.
func (c *Chain) mayWatchImports(ctx context.Context, serviceAccount string) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:kube-system:" + serviceAccount,
		Groups: []string{
			"system:authenticated",
			"system:serviceaccounts",
			"system:serviceaccounts:kube-system",
		},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:     "watch",
			Group:    mcs.GroupName,
			Resource: mcs.ServiceImportPluralName,
		},
	}}
	err := c.Client.Create(ctx, review)
	switch {
	case apierrors.IsForbidden(err):
	case err != nil:
		return err
	case !review.Status.Allowed:
		return fmt.Errorf("the service account %s may not watch ServiceImports: "+
			"set the chart values coredns.rbac and coredns.serviceAccount", serviceAccount)
	}
	return nil
}
