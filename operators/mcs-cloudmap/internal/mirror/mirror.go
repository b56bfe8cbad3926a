// Package mirror caches each Cloud Map service, and never replaces its copy with an older one.
//
// It reads a service only if that differs from the index's hints, or if the resync has expired it. It reads again,
// ever less often, until the two agree.
//
// DiscoverInstances is cheap, but its answer may be of any age. The mirror accepts an answer only if it is provably
// newer than the copy, and is what the hints say. Cloud Map's revision orders additions and removals, and our stamps
// order replacements (snapshot.go). For any other answer that differs, it calls ListInstances, which is current but is
// throttled sooner (read.go).
//
// A failed read keeps the copy.
package mirror

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Cloud is the part of *cloudmap.Client that a Mirror uses.
type Cloud interface {
	Discover(
		ctx context.Context,
		key model.Key,
		filter model.Attributes,
		since time.Time,
	) (model.Instances, model.Revision, error)
	List(ctx context.Context, key model.Key, since time.Time) (model.Instances, error)
}

// View is one service as last read. It is never changed, so it may be shared.
type View struct {
	Exports []model.Export
	// Digests holds the record.Digest of each cluster's instances.
	Digests map[string]string
	// Counts holds the number of each cluster's instances, and Total that of all, those outside the clusterset too.
	Counts map[string]int
	Total  int
	Read   time.Time
	// Opaque says that some export is in a later format, so Exports may lack it if it has no endpoints.
	Opaque bool
}

// Query says what the caller knows of a service.
type Query struct {
	Key        model.Key
	ClusterSet string
	// Hints holds the index's digest for each cluster that it covers, "" where that does not export the service.
	Hints map[string]string
	// Imported says that an import exists, which a stale first read could harm.
	Imported bool
}

// Result is what Observe knows of a service.
type Result struct {
	// View is nil until the service has been read once.
	View *View
	// Fresh says that this call read it.
	Fresh bool
	// RetryAfter, if not zero, is when to call again.
	RetryAfter time.Duration
	// Err is why the last attempt to read failed, and Failing for how long attempts have.
	Err     error
	Failing time.Duration
}

// Mirror is safe for concurrent use, but for one key only one Observe may run at a time.
type Mirror struct {
	cloud Cloud
	// maxDelay is the longest wait before another read of a service that does not match the index.
	maxDelay time.Duration

	mu       sync.Mutex
	services map[model.Key]service
	expired  map[model.Key]bool
}

type service struct {
	view    *View
	current snapshot
	hints   map[string]string
	// neededSince is when the need for a read arose, and zero while there is none. attemptedSince is when the current
	// attempt first began.
	neededSince, attemptedSince, nextRead time.Time
	err                                   error
	failingSince                          time.Time
}

const (
	minDelay = 200 * time.Millisecond
	// maxDelayAfterFailure bounds the wait after a failure, so that the end of an outage is noticed soon.
	maxDelayAfterFailure = 15 * time.Second
)

// Observe returns the service, reading it first if it has expired or does not match the index.
func (m *Mirror) Observe(ctx context.Context, query Query) Result {
	s, expired := m.take(query.Key)
	now := time.Now()
	unread := s.view == nil && (query.Imported || hinted(query.Hints))
	hintsChanged := !maps.Equal(s.hints, query.Hints) && !agrees(s.view, query.Hints)
	if expired || hintsChanged || (unread && s.neededSince.IsZero()) {
		s.neededSince, s.attemptedSince, s.nextRead = now, now, now
	}
	s.hints = query.Hints

	var result Result
	if !s.neededSince.IsZero() && !now.Before(s.nextRead) {
		result.Fresh = m.refresh(ctx, query, &s)
	}
	if s.err == nil && agrees(s.view, query.Hints) {
		s.neededSince = time.Time{}
	}
	if !s.neededSince.IsZero() {
		result.RetryAfter = max(time.Until(s.nextRead), time.Millisecond)
	}
	result.View, result.Err = s.view, s.err
	if s.err != nil {
		result.Failing = time.Since(s.failingSince)
	}
	m.store(query.Key, s, query.Imported)
	return result
}

// refresh reads the service, and sets the time of the next read in case this one does not match the index. The delay
// grows with the time spent trying.
func (m *Mirror) refresh(ctx context.Context, query Query, s *service) bool {
	if s.err == nil {
		s.attemptedSince = time.Now()
	}
	if s.err == nil || errors.Is(s.err, cloudmap.ErrRateLimited) {
		// Our own rate limit does not count as a failure of Cloud Map.
		s.failingSince = time.Now()
	}
	err := m.read(ctx, query, s)
	delay := min(max(time.Since(s.neededSince)/3, minDelay), m.maxDelay)
	if err != nil {
		classified := reconcile.Classify(err)
		delay = max(min(delay, maxDelayAfterFailure), classified.After)
		if classified.Class != reconcile.ClassWait && ctx.Err() == nil && (s.err == nil || s.err.Error() != err.Error()) {
			log.FromContext(ctx).Error(err, "Cannot read from Cloud Map; keeping what is known")
		}
	}
	s.err, s.nextRead = err, time.Now().Add(wait.Jitter(delay, 0.2))
	return err == nil
}

func hinted(hints map[string]string) bool { return !agrees(nil, hints) }

func agrees(view *View, hints map[string]string) bool {
	if view == nil {
		view = &View{}
	}
	for cluster, digest := range hints {
		if view.Digests[cluster] != digest {
			return false
		}
	}
	return true
}
