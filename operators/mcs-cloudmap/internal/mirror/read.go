package mirror

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// read takes discovery's word when it is provably no older than what is held, and otherwise asks the control plane.
func (m *Mirror) read(ctx context.Context, query Query, s *service) error {
	began := time.Now()
	instances, revision, err := m.cloud.Discover(ctx, query.Key, nil, s.asked)
	if err != nil {
		return err
	}
	seen := snapshotOf(query.ClusterSet, instances, &revision)
	var trusted bool
	switch {
	case s.view == nil:
		// With nothing to lose, an old answer costs only time, unless it would revive an export that the index says has gone.
		trusted = !query.Imported && (hinted(query.Hints) || agrees(&View{Digests: digests(query.ClusterSet, instances)}, query.Hints))
	case seen.same(s.held):
		if trusted = true; s.held.revision != nil && !seen.succeeds(s.held) {
			seen = s.held
		}
	default:
		trusted = seen.succeeds(s.held)
	}
	if !trusted {
		if instances, err = m.cloud.List(ctx, query.Key, s.asked); err != nil {
			return err
		}
		if listed := snapshotOf(query.ClusterSet, instances, nil); !listed.same(seen) || len(listed.instances) == 0 {
			seen = listed
		}
	}
	exports, problems := record.DecodeExports(query.ClusterSet, instances)
	if s.view == nil || !seen.same(s.held) {
		for _, problem := range problems {
			log.FromContext(ctx).Error(problem, "Skipping a Cloud Map instance")
		}
	}
	s.held, s.view = seen, &View{Exports: exports, Digests: digests(query.ClusterSet, instances), Read: began}
	return nil
}

func digests(clusterSet string, instances model.Instances) map[string]string {
	all := map[string]string{}
	for cluster, own := range record.ByCluster(clusterSet, instances) {
		all[cluster] = record.Digest(own)
	}
	return all
}
