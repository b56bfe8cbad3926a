package mirror

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// read uses discovery's answer when that is safe, and otherwise lists the instances.
func (m *Mirror) read(ctx context.Context, query Query, s *service) error {
	began := time.Now()
	instances, revision, err := m.cloud.Discover(ctx, query.Key, nil, s.attemptedSince)
	if err != nil {
		return err
	}
	answer := snapshotOf(query.ClusterSet, instances, revision)
	next, found := answer, digests(query.ClusterSet, instances)
	switch {
	case s.view != nil && answer.same(s.current):
		next = s.current
	case s.view != nil && answer.succeeds(s.current) && followsHints(s.view.Digests, found, query.Hints):
	case s.view == nil && !query.Imported && allHinted(found, query.Hints):
		// There is nothing to lose, and no export that has gone is revived, so an old answer costs only time.
	case s.view == nil && len(found) > 0 && allHinted(found, query.Hints) && agrees(&View{Digests: found}, query.Hints):
		// It is exactly what the index says, which was listed at the start. Listing every service too would make a restart
		// slow.
	default:
		instances, err = m.cloud.List(ctx, query.Key, s.attemptedSince)
		if err != nil {
			return err
		}
		found = digests(query.ClusterSet, instances)
		next = snapshotOf(query.ClusterSet, instances, s.current.revision)
		if len(instances) == 0 {
			// The service may have been deleted, and the next of its name counts from the start.
			next.revision = model.Revision{}
		}
	}
	exports, problems := record.DecodeExports(query.ClusterSet, instances)
	if s.view == nil || !next.same(s.current) {
		for _, problem := range problems {
			log.FromContext(ctx).Error(problem, "Skipping a Cloud Map instance")
		}
	}
	s.current = next.confirmedBy(answer)
	s.view = &View{
		Exports: exports, Digests: found, Counts: counts(query.ClusterSet, instances), Total: len(instances),
		Read: began, Opaque: errors.Is(errors.Join(problems...), record.ErrUnknownFormat),
	}
	return nil
}

// followsHints reports whether each cluster that the index covers has stayed as it was, or become what the index says.
// A revision alone would let in an old answer about a service that has since been deleted and made again.
func followsHints(before, after, hints map[string]string) bool {
	for cluster, hint := range hints {
		if after[cluster] != before[cluster] && after[cluster] != hint {
			return false
		}
	}
	return true
}

func allHinted(found, hints map[string]string) bool {
	for cluster := range found {
		if hints[cluster] == "" {
			return false
		}
	}
	return true
}

func digests(clusterSet string, instances model.Instances) map[string]string {
	all := map[string]string{}
	for cluster, own := range record.ByCluster(clusterSet, instances) {
		all[cluster] = record.Digest(own)
	}
	return all
}

func counts(clusterSet string, instances model.Instances) map[string]int {
	all := map[string]int{}
	for cluster, own := range record.ByCluster(clusterSet, instances) {
		all[cluster] = len(own)
	}
	return all
}
