package publish

import (
	"cmp"
	"maps"
	"slices"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// write is one call to make: a registration or, with remove, a deregistration of the instance that has these attributes.
type write struct {
	id         string
	attributes model.Attributes
	remove     bool
}

// plan lists the writes that lead from stored to wanted, those that stop traffic first.
// An unsure instance had a write of unknown outcome, so it may exist, with any content.
// The anchor is written before any other instance is added, and removed after them all, so that readers never see those without it.
func plan(wanted, stored, unsure model.Instances, anchor string) []write {
	var writes []write
	waitForAnchor := wanted[anchor] != nil && (stored[anchor] == nil || (unsure[anchor] != nil && len(stored) == 1))
	for id, attributes := range wanted {
		if (id == anchor || !waitForAnchor || stored[id] != nil) && (unsure[id] != nil || !record.Says(stored[id], attributes)) {
			writes = append(writes, write{id: id, attributes: attributes})
		}
	}
	existing := overlay(unsure, stored)
	for id, attributes := range existing {
		if wanted[id] == nil && (id != anchor || len(existing) == 1) {
			writes = append(writes, write{id: id, attributes: attributes, remove: true})
		}
	}
	urgency := func(w write) int {
		switch {
		case w.id == anchor:
			return 0
		case record.IsReady(stored[w.id]) && (w.remove || !record.IsReady(w.attributes)):
			return 1
		case w.remove:
			return 2
		case record.IsReady(w.attributes):
			return 3
		}
		return 4
	}
	slices.SortFunc(writes, func(a, b write) int { return cmp.Or(cmp.Compare(urgency(a), urgency(b)), cmp.Compare(a.id, b.id)) })
	return writes
}

func overlay(below, above model.Instances) model.Instances {
	all := make(model.Instances, len(below)+len(above))
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

// Fit returns as many of the endpoints as there is room for, the ready ones first and among those the stored ones.
func Fit(endpoints, stored model.Instances, room int) model.Instances {
	if len(endpoints) <= room {
		return endpoints
	}
	rank := func(id string) (rank int) {
		if !record.IsReady(endpoints[id]) {
			rank += 2
		}
		if stored[id] == nil {
			rank++
		}
		return rank
	}
	ids := slices.SortedFunc(maps.Keys(endpoints), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	fitting := model.Instances{}
	for _, id := range ids[:max(room, 0)] {
		fitting[id] = endpoints[id]
	}
	return fitting
}
