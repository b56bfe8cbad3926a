// Package clusterset keeps this cluster's heartbeat and hints in the clusterset's index, and follows those of the other clusters.
package clusterset

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/publish"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// ReasonDuplicateClusterID is why a cluster may not export while another holds its id.
const ReasonDuplicateClusterID = "DuplicateClusterID"

// Cloud is the part of *cloudmap.Client that a Membership uses.
type Cloud interface {
	mirror.Cloud
	publish.Cloud
}

// Timing holds the periods of the index.
type Timing struct {
	Poll, Heartbeat, Resync time.Duration
	// Expiry is how long a cluster may be silent before its endpoints expire; 0 is for ever.
	Expiry time.Duration
}

// State is where this cluster stands in its clusterset.
type State struct {
	model.Identity
	// Active is false while nothing at all may be written, in the cluster or in Cloud Map.
	Active bool
	// Joined says that the index has been read, so that Identity and the hints are known.
	Joined bool
	// Unwritable is why exports may not be written. Since is when it last became nil.
	Unwritable error
	Since      time.Time
	// Unreachable is why the index has not been read for a whole heartbeat period.
	Unreachable error
	// Fresh says that our own heartbeat reads back fresh.
	Fresh bool
	// Lost holds the clusters whose heartbeat has expired.
	Lost []string
}

// Writable reports whether exports may be written.
func (s State) Writable() bool { return s.Active && s.Unwritable == nil }

// Config is what a Membership needs from the rest of the operator.
type Config struct {
	Cloud  Cloud
	Timing Timing
	// Identify says who we are. It is asked until it answers.
	Identify func(context.Context) (record.Member, error)
	// Blocked says why nothing may be written at present, or returns nil.
	Blocked func(context.Context) error
	// HintsChanged and StateChanged must not block.
	HintsChanged func([]model.Key)
	StateChanged func()
}

// Membership is safe for concurrent use. Start runs it.
type Membership struct {
	config Config
	// started anchors our heartbeat's clock, which a change of the system's time must not move.
	started time.Time
	wake    chan struct{}

	mu       sync.Mutex
	state    State
	roster   roster
	hints    map[string]record.Hints
	own      record.Hints
	standing standing
	claim    int64
	// writeErr is the failure, if any, of the last attempt to write our heartbeat.
	writeErr error
	// doubted is when our part of the index was last found to need another look.
	doubted time.Time
}

// New returns a membership that is not yet active.
func New(config Config) *Membership {
	return &Membership{config: config, started: time.Now(), wake: make(chan struct{}, 1), own: record.Hints{}, roster: roster{timing: config.Timing}}
}

// Start follows and writes the index until ctx ends.
func (m *Membership) Start(ctx context.Context) error {
	var group sync.WaitGroup
	group.Go(func() { m.follow(ctx) })
	group.Go(func() { m.publish(ctx) })
	group.Wait()
	return nil
}

// State returns the present state.
func (m *Membership) State() State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

// Hints returns the index's digest of one service for each cluster that it covers, "" where that does not export it.
func (m *Membership) Hints(key model.Key) map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	digests := make(map[string]string, len(m.hints))
	for cluster, hints := range m.hints {
		digests[cluster] = hints[key]
	}
	return digests
}

// HintedKeys returns every service that the index names.
func (m *Membership) HintedKeys() []model.Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	return changedKeys(nil, m.hints)
}

// Covers reports whether the cluster keeps hints in the index. One that does not must be polled.
func (m *Membership) Covers(cluster string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, found := m.hints[cluster]
	return found
}

// Announce sets our hint for a service; "" withdraws it.
func (m *Membership) Announce(key model.Key, digest string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.own[key] == digest {
		return
	}
	if m.own[key] = digest; digest == "" {
		delete(m.own, key)
	}
	m.wakePublisher()
}

// Announced returns our hint for the service, perhaps from before a restart, or "".
func (m *Membership) Announced(key model.Key) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.own[key]
}

// AnnouncedKeys returns the services that we have a hint for.
func (m *Membership) AnnouncedKeys() []model.Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.own))
}

func (m *Membership) wakePublisher() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// clock returns the time as our heartbeat states it.
func (m *Membership) clock() int64 {
	return m.started.UnixMilli() + time.Since(m.started).Milliseconds()
}

// isFresh reports whether a heartbeat of this process's has lately been seen to land. How long it took does not matter,
// or slow operations would stop expiry for good. The caller holds the lock.
func (m *Membership) isFresh(own record.Heartbeat) bool {
	return own.Beat >= m.started.UnixMilli() && time.Since(m.roster.members[m.roster.self].heard) < freshBeats*m.config.Timing.Heartbeat
}
