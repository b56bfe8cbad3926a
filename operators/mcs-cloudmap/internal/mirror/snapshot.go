package mirror

import (
	"maps"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// snapshot is enough of one read to tell whether another is newer.
type snapshot struct {
	instances map[string]fingerprint
	// revision is nil for a read that came with none.
	revision *model.Revision
}

type fingerprint struct {
	digest string
	stamp  int64
}

func snapshotOf(clusterSet string, instances model.Instances, revision *model.Revision) snapshot {
	s := snapshot{instances: map[string]fingerprint{}, revision: revision}
	for id, attributes := range instances {
		if record.Owner(attributes).ClusterSet == clusterSet {
			s.instances[id] = fingerprint{digest: record.Digest(model.Instances{id: attributes}), stamp: record.Stamp(attributes)}
		}
	}
	return s
}

func (s snapshot) same(other snapshot) bool { return maps.Equal(s.instances, other.instances) }

// succeeds reports whether s is provably a later state than held. Cloud Map's revision orders additions and removals;
// it may not rise when an instance is replaced, and there our stamps give the order.
func (s snapshot) succeeds(held snapshot) bool {
	if held.revision == nil || s.revision[0] < held.revision[0] || s.revision[1] < held.revision[1] {
		return false
	}
	rose := *s.revision != *held.revision
	if !rose && len(s.instances) != len(held.instances) {
		return false
	}
	for id, now := range s.instances {
		was, existed := held.instances[id]
		switch {
		case now == was:
		case existed && now.stamp > was.stamp:
		case rose && (now.stamp == 0 || now.stamp >= was.stamp):
		default:
			return false
		}
	}
	return true
}
