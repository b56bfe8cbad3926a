package plan

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

const (
	helmNameAnnotation      = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	fluxLabel               = "helm.toolkit.fluxcd.io/name"
)

// HelmRelease is the Helm release that an object says it belongs to.
type HelmRelease struct {
	Namespace, Name string
	// IsFlux is true for a release of Flux's, which may keep its record in any namespace.
	IsFlux bool
}

// HelmReleaseOf reads Helm's annotations.
func HelmReleaseOf(object metav1.Object) (helm HelmRelease, found bool) {
	annotations := object.GetAnnotations()
	helm = HelmRelease{
		Namespace: annotations[helmNamespaceAnnotation],
		Name:      annotations[helmNameAnnotation],
		IsFlux:    object.GetLabels()[fluxLabel] != "",
	}
	return helm, helm.Name != ""
}

// HasReadableRecord reports whether the operator can see if the release's record exists.
// It may list Secrets only in kube-system.
func (h HelmRelease) HasReadableRecord() bool {
	return h.Namespace == release.DefaultNamespace && !h.IsFlux
}

// DeleteCommand returns the command that removes the release's record, which is a secret or a configmap.
func (h HelmRelease) DeleteCommand(resource string) string {
	return fmt.Sprintf("kubectl -n %s delete %s -l owner=helm,name=%s", h.Namespace, resource, h.Name)
}

// ConfirmHelmCommand returns the command with which a user confirms the removal of a record that is not readable.
func ConfirmHelmCommand(antreaNamespace string) string {
	return fmt.Sprintf("kubectl -n %s annotate daemonset %s %s-", antreaNamespace, release.AgentName, helmNameAnnotation)
}
