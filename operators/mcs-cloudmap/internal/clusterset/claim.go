package clusterset

import (
	"cmp"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// standing is this cluster's right to its id.
type standing int

const (
	// duplicate writes nothing: a senior member with the same id is alive.
	duplicate standing = iota
	// standby writes only its heartbeat: the senior member has gone quiet, and is not yet known to be lost.
	standby
	// holder writes everything.
	holder
)

// stand returns our standing, the claim to write, and the rival that stands in the way, if one does. A claim of 0 means none made yet.
func (r *roster) stand(now time.Time, claim int64) (standing, int64, record.Member) {
	rivals := r.rivals()
	if own, published := r.members[r.self]; published {
		claim = min(cmp.Or(claim, own.Heartbeat.Claim), own.Heartbeat.Claim)
	} else {
		// Whatever its clock says, and however long it has tried, a member that has published no claim is junior to all that have.
		claim = cmp.Or(claim, now.UnixMilli())
		for _, id := range rivals {
			claim = max(claim, r.members[id].Heartbeat.Claim+1)
		}
	}
	inherited := claim
	for _, id := range rivals {
		rival := r.members[id]
		switch senior := rival.Heartbeat.Claim < claim || (rival.Heartbeat.Claim == claim && id.UID < r.self.UID); {
		case !senior:
		case rival.lost:
			// Should it come back, it finds itself the junior.
			inherited = min(inherited, rival.Heartbeat.Claim-1)
		case r.timing.Expiry == 0 || now.Sub(rival.heard) < quietBeats*rival.Heartbeat.Period():
			return duplicate, claim, id
		default:
			return standby, claim, id
		}
	}
	return holder, inherited, record.Member{}
}
