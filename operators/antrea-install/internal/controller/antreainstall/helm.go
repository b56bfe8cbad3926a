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

// findHelmRelease returns an error that says how to remove the record of a Helm release that lists the objects.
func (r *Reconciler) findHelmRelease(ctx context.Context, objects ...*unstructured.Unstructured) error {
	checked := map[plan.HelmRelease]bool{}
	for _, object := range objects {
		helm, isHelm := plan.HelmReleaseOf(object)
		if !isHelm || checked[helm] {
			continue
		}
		if !helm.HasReadableRecord() {
			// The user confirms the record's removal on the DaemonSet alone.
			if release.IsAgent(apply.KeyOf(object)) {
				return unreadableHelmRecord(helm, object.GetNamespace())
			}
			continue
		}
		checked[helm] = true
		if err := r.checkHelmRecord(ctx, helm); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) checkHelmRecord(ctx context.Context, helm plan.HelmRelease) error {
	for _, kind := range []string{"Secret", "ConfigMap"} {
		records, err := r.listMetadata(ctx, corev1.SchemeGroupVersion.WithKind(kind),
			client.InNamespace(helm.Namespace), client.MatchingLabels{"owner": "helm", "name": helm.Name})
		if err != nil {
			return err
		}
		if len(records) > 0 {
			return reconcile.NeedsUser(plan.ReasonHelmRelease,
				"the Helm release %s/%s still lists Antrea's objects, and helm uninstall would delete them; "+
					"remove only its record, without uninstalling: %s",
				helm.Namespace, helm.Name, helm.DeleteCommand(strings.ToLower(kind)))
		}
	}
	return nil
}

func unreadableHelmRecord(helm plan.HelmRelease, antreaNamespace string) error {
	return reconcile.NeedsUser(plan.ReasonHelmRelease,
		"the Helm release %s/%s installed Antrea, and helm uninstall would delete it; "+
			"remove only its record, without uninstalling: %s "+
			"(with Flux, suspend and delete the HelmRelease, and use its storage namespace); "+
			"the operator cannot read that record, so then confirm: %s",
		helm.Namespace, helm.Name, helm.DeleteCommand("secret"), plan.ConfirmHelmCommand(antreaNamespace))
}
