package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// checkOwner refuses a step whose object belongs to another set, a controller or another deployment tool.
func (s Step) checkOwner(set membership.Set, policy Policy) error {
	if s.Key == set.Key || s.Live != nil && s.Live.GetLabels()[membership.IDLabel] != "" {
		return s.Desired.Errorf("%s is a set's parent, and cannot be a member", s.Key)
	}
	if s.Live == nil {
		return nil
	}
	if owner := s.Live.GetLabels()[membership.PartOfLabel]; owner != "" && owner != set.ID() {
		return s.Desired.Errorf("%s belongs to another set, whose parent has the label %s=%s; "+
			"give that as --applyset, or move the object by removing its label %s",
			s.Key, membership.IDLabel, owner, membership.PartOfLabel)
	}
	owner := metav1.GetControllerOf(s.Live)
	if owner != nil && !manager.Applied(s.Live) && metav1.GetControllerOf(s.Desired.Object) == nil {
		return s.Desired.Errorf("%s exists, and is controlled by %s %s; leave it out, or remove its owner reference",
			s.Key, owner.Kind, owner.Name)
	}
	if tool := s.otherTool(set); tool != "" && !policy.TakeOver {
		return s.Desired.Errorf("%s exists, and belongs to %s; leave it out, or pass --take-over", s.Key, tool)
	}
	return nil
}

// otherTool names the deployment tool that manages a live object which is not yet in the set, or returns "".
// It trusts only the marks that those tools add themselves. A chart renders app.kubernetes.io/managed-by whoever
// applies it, and a field manager outlives its tool.
func (s Step) otherTool(set membership.Set) string {
	if s.Live == nil || s.isMember(set) {
		return ""
	}
	annotations, labels := s.Live.GetAnnotations(), s.Live.GetLabels()
	for _, mark := range []struct{ tool, name string }{
		{"the Flux Kustomization ", labels["kustomize.toolkit.fluxcd.io/name"]},
		{"the Flux HelmRelease ", labels["helm.toolkit.fluxcd.io/name"]},
		{"the Helm release ", annotations["meta.helm.sh/release-name"]},
		{"Argo CD, with the tracking id ", annotations["argocd.argoproj.io/tracking-id"]},
	} {
		if mark.name != "" {
			return mark.tool + mark.name
		}
	}
	return ""
}

// isMember is also true of a member whose label someone removed. Its digest covers that label, and so proves which
// set it was applied for. An object that was released has no digest.
func (s Step) isMember(set membership.Set) bool {
	digest := s.Live.GetAnnotations()[apply.DigestAnnotation]
	if !set.Exists() {
		return manager.Applied(s.Live) && digest != ""
	}
	return s.Live.GetLabels()[membership.PartOfLabel] == set.ID() ||
		manager.Applied(s.Live) && digest == s.Desired.Object.GetAnnotations()[apply.DigestAnnotation]
}
