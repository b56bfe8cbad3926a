package publish

import (
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// CheckRoom invalidates the listing if a read counted another number of other owners' instances,
// and either count leaves no room to spare for the instances that we need.
// The read itself is not trusted, because a stale count could withdraw ready endpoints.
func (s *InstanceSyncer) CheckRoom(needed, others int, read time.Time) {
	if read.After(s.listedAt) && others != s.others && needed+max(others, s.others) >= model.MaxInstances {
		s.Invalidate(read)
		s.RetryQuota()
	}
}

// RetryQuota ends the back-off of the instances that Cloud Map rejected for lack of room.
func (s *InstanceSyncer) RetryQuota() { s.quota.due = time.Time{} }

func (s *InstanceSyncer) adds(write Write) bool { return !write.Remove && s.stored[write.ID] == nil }

func (s *InstanceSyncer) waitsForQuota(write Write) bool {
	return s.adds(write) && time.Now().Before(s.quota.due)
}
