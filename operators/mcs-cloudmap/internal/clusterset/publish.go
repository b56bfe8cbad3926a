package clusterset

import (
	"context"
	"maps"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/publish"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// publish writes our heartbeat each period, and our hints whenever they change.
func (m *Membership) publish(ctx context.Context) {
	ctx = cloudmap.Urgent(ctx)
	timing := m.config.Timing
	var ledger *publish.Ledger
	var beat int64
	checked := time.Now()
	for {
		if m.clock()-beat >= timing.Heartbeat.Milliseconds() {
			beat = m.clock()
		}
		var progress publish.Progress
		if self, wanted, doubted, err := m.wanted(beat); err != nil {
			progress = publish.Progress{Err: err, Again: timing.Heartbeat}
		} else if wanted != nil {
			if ledger == nil {
				ledger = &publish.Ledger{Cloud: m.config.Cloud, Key: record.IndexKey(self.ClusterSet), Owns: m.owns, Anchor: self.HeartbeatID(), MaxBackoff: timing.Heartbeat / 2}
			}
			if time.Since(checked) > timing.Resync {
				checked = time.Now()
				ledger.Doubt(checked)
			}
			ledger.Doubt(doubted)
			progress = ledger.Sync(ctx, func(model.Instances, int) model.Instances { return wanted })
		}

		pause := timing.Heartbeat - time.Duration(m.clock()-beat)*time.Millisecond
		if progress.Err != nil {
			pause = min(pause, progress.Again)
		}
		m.mu.Lock()
		if m.writeErr = nil; reconcile.Classify(progress.Err).Class != reconcile.ClassWait {
			m.writeErr = progress.Err
		}
		m.mu.Unlock()
		select {
		case <-time.After(pause):
		case <-m.wake:
		case <-ctx.Done():
			return
		}
	}
}

// wanted returns our part of the index, or nil while we may not write it.
func (m *Membership) wanted(beat int64) (self record.Member, instances model.Instances, doubted time.Time, err error) {
	m.mu.Lock()
	self, doubted = m.roster.self, m.doubted
	silent := !m.state.Active || m.standing == duplicate
	heartbeat := record.Heartbeat{
		Beat: beat, PeriodMS: m.config.Timing.Heartbeat.Milliseconds(), Claim: m.claim, Standby: m.standing == standby, Lost: m.roster.lostStamps(),
	}
	hints := maps.Clone(m.own)
	m.mu.Unlock()
	if silent {
		return self, nil, doubted, nil
	}
	if heartbeat.Standby {
		hints = nil
	}
	instances, err = record.EncodeIndex(self, heartbeat, hints)
	return self, instances, doubted, err
}

// owns takes in what a lost rival left, so that it is removed.
func (m *Membership) owns(attributes model.Attributes) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := record.MemberOf(attributes)
	rival, known := m.roster.members[id]
	return id == m.roster.self || (id.Identity == m.roster.self.Identity && known && rival.lost)
}
