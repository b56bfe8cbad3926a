package clusterset

import (
	"cmp"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// role says what this cluster may write under its id.
type role int

const (
	// duplicate writes nothing: a senior member with the same id is alive.
	duplicate role = iota
	// standby writes only its heartbeat: the senior member has gone quiet, and is not yet known to be lost.
	standby
	// holder writes everything.
	holder
)

// decideRole returns our role, the claim to write, and the competitor that outranks us, if one does. A claim of 0
// means that we have made none yet.
func (r *roster) decideRole(now time.Time, claim int64) (role, int64, record.Member) {
	competitors := r.competitors()
	if own, published := r.members[r.self]; published {
		claim = min(cmp.Or(claim, own.Heartbeat.Claim), own.Heartbeat.Claim)
	} else {
		// Whatever its clock says, and however long it has tried, a member that has published no claim is junior to all
		// that have.
		claim = cmp.Or(claim, now.UnixMilli())
		for _, id := range competitors {
			claim = max(claim, r.members[id].Heartbeat.Claim+1)
		}
	}
	inherited := claim
	for _, id := range competitors {
		competitor := r.members[id]
		senior := competitor.Heartbeat.Claim < claim || (competitor.Heartbeat.Claim == claim && id.UID < r.self.UID)
		switch {
		case !senior:
		case competitor.lost:
			// We take a lower claim than the lost member's, so that it is the junior if it returns.
			inherited = min(inherited, competitor.Heartbeat.Claim-1)
		case r.timing.Expiry == 0 || now.Sub(competitor.changedAt) < quietBeats*competitor.Heartbeat.Period():
			return duplicate, claim, id
		default:
			return standby, claim, id
		}
	}
	return holder, inherited, record.Member{}
}
