package syncer

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// observeKeepReasons returns a reason for each of the steps whose deletion would take an object that must be kept.
func (s *Syncer) observeKeepReasons(ctx context.Context, steps []plan.Step) (map[apply.Key]string, error) {
	reasons, owners := map[apply.Key]string{}, map[string][]plan.Step{}
	for _, step := range steps {
		if step.Action != plan.Prune {
			continue
		}
		if plan.IsContainer(step.Key) {
			reason, err := s.keepReasonForContents(ctx, step)
			if err != nil {
				return nil, stepError(step, err)
			}
			reasons[step.Key] = reason
		}
		if step.MayOwnClaims() {
			owners[step.Key.Namespace] = append(owners[step.Key.Namespace], step)
		}
	}
	for namespace, steps := range owners {
		noteOwners := func(key apply.Key, claim metav1.Object) string {
			for _, step := range steps {
				if reasons[step.Key] == "" && step.Owns(claim) {
					reasons[step.Key] = s.Policy.KeepReason(key, claim)
				}
			}
			return ""
		}
		_, err := s.Cluster.FindReason(ctx, []cluster.Location{cluster.ClaimsIn(namespace)}, noteOwners)
		// Few objects own claims, so a user who may not list claims can still prune.
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("looking for claims that pruning would delete: %w", err)
		}
	}
	return reasons, nil
}

// keepReasonForContents says why the contents of a Namespace or a CRD forbid deleting it, or returns "". It looks
// beyond the set, where released objects and the claims of StatefulSets are. What it cannot list may hold anything.
func (s *Syncer) keepReasonForContents(ctx context.Context, step plan.Step) (reason string, err error) {
	var locations []cluster.Location
	if step.Key.GroupKind == apply.Namespace {
		locations, err = s.Cluster.LocationsIn(step.Key.Name)
	} else {
		locations, err = s.Cluster.LocationsOf(plan.KindDefinedBy(step.Live))
	}
	if errors.Is(err, cluster.ErrNotServed) && !plan.HasBeenEstablished(step.Live) {
		return "", nil
	}
	if err == nil {
		reason, err = s.Cluster.FindReason(ctx, locations, s.Policy.KeepReason)
	}
	if apierrors.IsForbidden(err) || discovery.IsGroupDiscoveryFailedError(err) || errors.Is(err, cluster.ErrNotServed) {
		return fmt.Sprintf("it cannot be searched for objects to keep: %v; allow that, or delete it yourself", err), nil
	}
	return reason, err
}
