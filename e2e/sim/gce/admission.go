package gce

import "slices"

// admission applies an attachment's preference and lists to its endpoints.
type admission struct {
	attachment *attachment
	remaining  map[consumer]int64 // Connections left for each accepted consumer; negative after a limit is lowered.
}

func newAdmission(a *attachment) admission {
	ad := admission{a, map[consumer]int64{}}
	for _, entry := range a.accept {
		ad.remaining[entry.consumer] = int64(entry.allowance())
	}
	return ad
}

// review returns the status that an endpoint keeps, or PENDING if it is to be
// decided again. Every endpoint is reviewed before any is decided, so that lowering
// a limit ends no connection.
func (ad admission) review(r *rule) connectionStatus {
	automatic := ad.attachment.preference == acceptAutomatic
	reconciles := ad.attachment.reconcileConnections
	entry, listed := ad.acceptedAs(r)
	switch {
	case r.status == rejected && (automatic || reconciles):
		return pending
	case !r.status.isAdmitted() || automatic:
		return r.status
	case reconciles && (!listed || ad.rejects(r)):
		return pending
	case listed:
		ad.remaining[entry]--
	}
	return r.status
}

func (ad admission) decide(r *rule) connectionStatus {
	entry, listed := ad.acceptedAs(r)
	switch {
	case ad.attachment.preference == acceptAutomatic:
		return accepted
	case ad.rejects(r):
		return rejected
	case listed && ad.remaining[entry] > 0:
		ad.remaining[entry]--
		return accepted
	default:
		return pending
	}
}

func (ad admission) acceptedAs(r *rule) (consumer, bool) {
	for _, entry := range consumersOf(r) {
		if _, listed := ad.remaining[entry]; listed {
			return entry, true
		}
	}
	return consumer{}, false
}

func (ad admission) rejects(r *rule) bool {
	return slices.ContainsFunc(consumersOf(r), func(entry consumer) bool {
		return slices.Contains(ad.attachment.reject, entry)
	})
}
