package clusterset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// follower is the state of the polling goroutine.
type follower struct {
	*Membership
	self record.Member
	// reached is when the index was last read, or when we began to try.
	reached  time.Time
	reported map[string]bool
}

func (m *Membership) follow(ctx context.Context) {
	f := &follower{Membership: m, reached: time.Now(), reported: map[string]bool{}}
	ticker := time.NewTicker(m.config.Timing.Poll)
	defer ticker.Stop()
	for {
		before := m.State()
		after := f.poll(ctx, before)
		if ctx.Err() != nil {
			return
		}
		if before.Unwritable != nil && after.Unwritable == nil || !before.Active && after.Active {
			after.Since = time.Now()
		}
		m.mu.Lock()
		hints := m.roster.hints()
		changed := changedKeys(m.hints, hints)
		m.state, m.hints = after, hints
		m.mu.Unlock()

		m.config.HintsChanged(changed)
		if summary(before) != summary(after) {
			report(ctx, before, after)
			m.wakePublisher()
			m.config.StateChanged()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) poll(ctx context.Context, state State) State {
	if err := f.config.Blocked(ctx); err != nil {
		f.reached = time.Now()
		state.Active, state.Unwritable, state.Fresh = false, err, false
		return state
	}
	state.Active = true
	if f.self == (record.Member{}) {
		self, err := f.config.Identify(ctx)
		if err != nil {
			state.Unwritable = err
			return state
		}
		f.self, f.reached, state.Identity = self, time.Now(), self.Identity
	}

	err := f.read(ctx, state.Joined)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.reached, state.Joined, state.Unreachable = time.Now(), true, nil
	} else {
		f.roster.polled = time.Time{}
		if time.Since(f.reached) > f.config.Timing.Heartbeat {
			state.Unreachable = err
		}
	}
	if !state.Joined {
		// One failure at a start is no reason to mark every export as failed.
		state.Unwritable = cmp.Or(state.Unreachable, errJoining)
		if reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
			state.Unwritable = err
		}
		return state
	}
	own, visible := f.roster.members[f.self]
	state.Fresh, state.Lost = visible && f.isFresh(own.Heartbeat), f.roster.lostClusters()
	if err == nil {
		state.Unwritable = f.takeStand(visible && !own.Heartbeat.Standby)
	}
	return state
}

var errJoining = reconcile.Wait(time.Minute, cloudmap.ReasonPending, "joining the clusterset")

// read makes one call at rest. It reads the shards too when a heartbeat shows that they have changed.
func (f *follower) read(ctx context.Context, joined bool) error {
	key, now := record.IndexKey(f.self.ClusterSet), time.Now()
	if !joined {
		// What we wrote before a restart, and who else has our id, is too important to take from a stale read.
		instances, err := f.config.Cloud.List(ctx, key, f.started)
		if err == nil {
			f.observe(ctx, instances, true)
		}
		return err
	}
	discover := func(filter model.Attributes) error {
		instances, _, err := f.config.Cloud.Discover(ctx, key, filter, now.Add(-f.config.Timing.Heartbeat))
		if err == nil {
			f.observe(ctx, instances, filter == nil)
		}
		return err
	}
	if !f.needsHints() {
		if err := discover(record.HeartbeatsOnly()); err != nil || !f.needsHints() {
			return err
		}
	}
	return discover(nil)
}

func (f *follower) needsHints() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.roster.needsHints()
}

func (f *follower) observe(ctx context.Context, instances model.Instances, withHints bool) {
	entries, problems := record.DecodeIndex(instances)
	maps.DeleteFunc(entries, func(id record.Member, _ record.Entry) bool { return id.ClusterSet != f.self.ClusterSet })
	for _, problem := range problems {
		if !f.reported[problem.Error()] {
			f.reported[problem.Error()] = true
			log.FromContext(ctx).Error(problem, "Skipping part of the index")
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.roster.self = f.self
	// A heartbeat that we can no longer read is not silent. Its cluster is polled instead, and never expires.
	for id, attributes := range instances {
		member := record.MemberOf(attributes)
		if _, readable := entries[member]; !readable && id == member.HeartbeatID() {
			delete(f.roster.members, member)
		}
	}
	lostBefore := f.roster.lostStamps()
	f.roster.observe(time.Now(), entries, withHints, f.isFresh)
	if !maps.Equal(lostBefore, f.roster.lostStamps()) {
		f.doubted = time.Now()
		f.wakePublisher()
	}
}

// takeStand settles who holds our id, and returns why exports may not be written. The caller holds the lock.
func (f *follower) takeStand(acknowledged bool) error {
	was := f.standing
	var rival record.Member
	f.standing, f.claim, rival = f.roster.stand(time.Now(), f.claim)
	if f.standing != was {
		f.doubted = time.Now()
		f.wakePublisher()
	}
	if f.standing != holder {
		return reconcile.NeedsUser(ReasonDuplicateClusterID, "another cluster (kube-system UID %s) has the id %q, so this one exports nothing: "+
			"give this cluster its own id and restart the operator; if the other is gone for good, this one takes over once it has expired or been forgotten", rival.UID, f.self.Cluster)
	}
	if was != holder {
		// Each of these is either exported here or an orphan, and is announced until its reconcile has found out which.
		for _, id := range append(f.roster.rivals(), f.self) {
			if m, found := f.roster.members[id]; found && (id == f.self || m.lost) {
				maps.Copy(f.own, m.Hints)
			}
		}
	}
	if !acknowledged {
		// Two clusters that start together see each other's claim no later than their own.
		return cmp.Or(f.writeErr, errJoining)
	}
	return nil
}

func summary(s State) string {
	return fmt.Sprint(s.Active, s.Joined, s.Unwritable, s.Unreachable != nil, s.Lost)
}

func report(ctx context.Context, before, after State) {
	logger := log.FromContext(ctx)
	switch {
	case fmt.Sprint(before.Unwritable) == fmt.Sprint(after.Unwritable) && before.Active == after.Active:
	case after.Unwritable == nil:
		logger.Info("Joined the clusterset", "cluster", after.Cluster, "clusterSet", after.ClusterSet)
	case reconcile.Classify(after.Unwritable).Class != reconcile.ClassWait:
		logger.Error(after.Unwritable, "Cannot export")
	}
	if after.Unreachable != nil && before.Unreachable == nil {
		logger.Error(after.Unreachable, "Cannot reach Cloud Map; keeping every import as it is")
	} else if after.Unreachable == nil && before.Unreachable != nil {
		logger.Info("Cloud Map answers again")
	}
	if !slices.Equal(before.Lost, after.Lost) {
		logger.Info("The set of lost clusters has changed", "lost", after.Lost)
	}
}
