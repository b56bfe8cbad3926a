package mirror

import (
	"maps"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// snapshot is enough of one read to tell whether another is newer.
type snapshot struct {
	instances map[string]fingerprint
	// revision is the highest seen. It dates the instances only if dated is set; a listing comes with none.
	revision model.Revision
	dated    bool
}

type fingerprint struct {
	digest string
	stamp  int64
}

func snapshotOf(clusterSet string, instances model.Instances, revision model.Revision) snapshot {
	s := snapshot{instances: map[string]fingerprint{}, revision: revision}
	for id, attributes := range instances {
		if record.Owner(attributes).ClusterSet == clusterSet {
			s.instances[id] = fingerprint{
				digest: record.Digest(model.Instances{id: attributes}),
				stamp:  record.Stamp(attributes),
			}
		}
	}
	return s
}

func (s snapshot) same(other snapshot) bool { return maps.Equal(s.instances, other.instances) }

func (s snapshot) precedes(current snapshot) bool {
	return s.revision[0] < current.revision[0] || s.revision[1] < current.revision[1]
}

// confirmedBy dates s by an answer of discovery that shows the same, unless that is an old one which only looks the
// same.
func (s snapshot) confirmedBy(answer snapshot) snapshot {
	if answer.same(s) && !answer.precedes(s) {
		s.revision, s.dated = answer.revision, true
	}
	return s
}

// succeeds reports whether s is provably a later state than current. Cloud Map's revision orders additions and
// removals; it may not rise when an instance is replaced, and there our stamps give the order.
func (s snapshot) succeeds(current snapshot) bool {
	if !current.dated || s.precedes(current) {
		return false
	}
	rose := s.revision != current.revision
	if !rose && len(s.instances) != len(current.instances) {
		return false
	}
	for id, now := range s.instances {
		was, existed := current.instances[id]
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
