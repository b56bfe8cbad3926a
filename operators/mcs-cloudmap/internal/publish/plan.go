package publish

import (
	"cmp"
	"maps"
	"slices"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// Write registers an instance or, with Remove, deregisters the instance that has these attributes.
type Write struct {
	ID         string
	Attributes model.Attributes
	Remove     bool
}

// String describes the write.
func (w Write) String() string {
	if w.Remove {
		return "deregister instance " + w.ID
	}
	return "register instance " + w.ID
}

// Plan returns the writes that lead from the observed instances to the wanted ones. Those that stop traffic come first.
// The anchor is written before any other instance is added, and removed after all others.
func Plan(wanted model.Instances, observed Observed, anchor string) []Write {
	if !observed.Listed {
		return nil
	}
	stored, uncertain := observed.Stored, observed.Uncertain
	anchorMayBeAbsent := stored[anchor] == nil || (uncertain[anchor] != nil && len(stored) == 1)
	waitForAnchor := wanted[anchor] != nil && anchorMayBeAbsent

	var writes []Write
	for id, attributes := range wanted {
		allowed := id == anchor || !waitForAnchor || stored[id] != nil
		// An uncertain instance may exist, with any content.
		needed := uncertain[id] != nil || !record.Matches(stored[id], attributes)
		if allowed && needed {
			writes = append(writes, Write{ID: id, Attributes: attributes})
		}
	}
	existing := overlay(uncertain, stored)
	for id, attributes := range existing {
		if wanted[id] == nil && (id != anchor || len(existing) == 1) {
			writes = append(writes, Write{ID: id, Attributes: attributes, Remove: true})
		}
	}
	slices.SortFunc(writes, func(a, b Write) int {
		return cmp.Or(cmp.Compare(a.rank(stored, anchor), b.rank(stored, anchor)), cmp.Compare(a.ID, b.ID))
	})
	return writes
}

// rank is lower for a write that is more urgent.
func (w Write) rank(stored model.Instances, anchor string) int {
	switch {
	case w.ID == anchor:
		return 0
	case record.IsReady(stored[w.ID]) && (w.Remove || !record.IsReady(w.Attributes)):
		return 1
	case w.Remove:
		return 2
	case record.IsReady(w.Attributes):
		return 3
	}
	return 4
}

func overlay(below, above model.Instances) model.Instances {
	all := make(model.Instances, len(below)+len(above))
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}
