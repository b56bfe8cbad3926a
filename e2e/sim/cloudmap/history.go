package cloudmap

import (
	"maps"
	"slices"
	"sort"
	"time"
)

// change records how to undo one write to a service's instances. A stale read starts
// from the present and undoes the changes since its moment.
type change struct {
	at             time.Time
	instanceID     string
	instanceBefore *instance // Nil if there was none.
	revisionBefore int64
}

// recordChange must be called just before the instance is changed.
func (r *registry) recordChange(svc *service, instanceID string, at time.Time) {
	svc.history = append(svc.history, change{
		at:             at,
		instanceID:     instanceID,
		instanceBefore: svc.instances.byID[instanceID],
		revisionBefore: svc.revision,
	})
	r.forgetLater(at, func() { popFront(&svc.history) })
}

func (svc *service) changesAfter(moment time.Time) []change {
	first := sort.Search(len(svc.history), func(i int) bool { return svc.history[i].at.After(moment) })
	return svc.history[first:]
}

func (svc *service) revisionAt(moment time.Time) int64 {
	if later := svc.changesAfter(moment); len(later) > 0 {
		return later[0].revisionBefore
	}
	return svc.revision
}

// instancesAt returns a new slice, in the order of the ids so that a seeded shuffle repeats.
func (svc *service) instancesAt(moment time.Time) []*instance {
	byID := svc.instances.byID
	ids := svc.instances.ids
	if later := svc.changesAfter(moment); len(later) > 0 {
		byID = maps.Clone(byID)
		for _, undo := range slices.Backward(later) {
			byID[undo.instanceID] = undo.instanceBefore
		}
		ids = slices.Sorted(maps.Keys(byID))
	}
	instances := make([]*instance, 0, len(ids))
	for _, id := range ids {
		if inst := byID[id]; inst != nil {
			instances = append(instances, inst)
		}
	}
	return instances
}

// serviceAt returns the service that had this name at the moment, or nil.
func (ns *namespace) serviceAt(name string, moment time.Time) *service {
	for _, svc := range slices.Backward(ns.serviceHistory[name]) {
		if svc.includes(moment) {
			return svc
		}
	}
	return nil
}
