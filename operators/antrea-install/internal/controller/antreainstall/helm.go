package antreainstall

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

const (
	helmNameAnnotation      = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	// fluxLabel is on the objects of a HelmRelease, whose record Flux may keep in any namespace.
	fluxLabel = "helm.toolkit.fluxcd.io/name"
)

// findHelmRelease returns an error that says how to remove the record of a Helm release that lists the objects.
func (r *Reconciler) findHelmRelease(ctx context.Context, objects ...*unstructured.Unstructured) error {
	checked := map[string]bool{}
	for _, object := range objects {
		annotations := object.GetAnnotations()
		name, namespace := annotations[helmNameAnnotation], annotations[helmNamespaceAnnotation]
		if name == "" {
			continue
		}
		if namespace != release.DefaultNamespace || object.GetLabels()[fluxLabel] != "" {
			// The operator cannot read that record. The user confirms its removal on the DaemonSet alone.
			if release.IsAgent(apply.KeyOf(object)) {
				return unreadableHelmRecord(namespace, name, object.GetNamespace())
			}
			continue
		}
		if checked[name] {
			continue
		}
		checked[name] = true
		if err := r.checkHelmRecord(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) checkHelmRecord(ctx context.Context, name string) error {
	for _, kind := range []string{"Secret", "ConfigMap"} {
		records, err := r.listMetadata(ctx, corev1.SchemeGroupVersion.WithKind(kind),
			client.InNamespace(release.DefaultNamespace), client.MatchingLabels{"owner": "helm", "name": name})
		if err != nil {
			return err
		}
		if len(records) > 0 {
			return reconcile.NeedsUser(plan.ReasonHelmRelease,
				"the Helm release %[1]s/%[2]s still lists Antrea's objects, and helm uninstall would delete them; "+
					"remove only its record, without uninstalling: "+
					"kubectl -n %[1]s delete %[3]s -l owner=helm,name=%[2]s",
				release.DefaultNamespace, name, strings.ToLower(kind))
		}
	}
	return nil
}

func unreadableHelmRecord(namespace, name, agentNamespace string) error {
	return reconcile.NeedsUser(plan.ReasonHelmRelease,
		"the Helm release %[1]s/%[2]s installed Antrea, and helm uninstall would delete it; "+
			"remove only its record, without uninstalling: kubectl -n %[1]s delete secret -l owner=helm,name=%[2]s "+
			"(with Flux, suspend and delete the HelmRelease, and use its storage namespace); the operator cannot read "+
			"that record, so then confirm: kubectl -n %[3]s annotate daemonset %[4]s %[5]s-",
		namespace, name, agentNamespace, release.AgentName, helmNameAnnotation)
}
