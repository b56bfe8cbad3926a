package gce

import "slices"

// gate applies an attachment's preference and lists to its endpoints.
type gate struct {
	attachment *attachment
	room       map[consumer]int64 // Of each accepted consumer; negative after a limit is lowered.
}

func newGate(a *attachment) gate {
	g := gate{a, map[consumer]int64{}}
	for _, entry := range a.accept {
		g.room[entry.consumer] = int64(entry.allowance())
	}
	return g
}

// review returns the status that an endpoint keeps, or PENDING if it is to be
// decided anew. Every endpoint is reviewed before any is decided, so that lowering
// a limit drops nobody.
func (g gate) review(r *rule) connectionStatus {
	automatic := g.attachment.preference == acceptAutomatic
	reconciles := g.attachment.reconcileConnections
	entry, listed := g.acceptedAs(r)
	switch {
	case r.status == rejected && (automatic || reconciles):
		return pending
	case !r.status.isAdmitted() || automatic:
		return r.status
	case reconciles && (!listed || g.rejects(r)):
		return pending
	case listed:
		g.room[entry]--
	}
	return r.status
}

func (g gate) decide(r *rule) connectionStatus {
	entry, listed := g.acceptedAs(r)
	switch {
	case g.attachment.preference == acceptAutomatic:
		return accepted
	case g.rejects(r):
		return rejected
	case listed && g.room[entry] > 0:
		g.room[entry]--
		return accepted
	default:
		return pending
	}
}

func (g gate) acceptedAs(r *rule) (consumer, bool) {
	for _, entry := range consumersOf(r) {
		if _, listed := g.room[entry]; listed {
			return entry, true
		}
	}
	return consumer{}, false
}

func (g gate) rejects(r *rule) bool {
	return slices.ContainsFunc(consumersOf(r), func(entry consumer) bool { return slices.Contains(g.attachment.reject, entry) })
}
