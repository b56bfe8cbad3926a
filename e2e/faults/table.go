package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type fault struct {
	name string
	// places lists the runs for a step.
	places func(*rig, step) []string
	run    func(trial) error
}

var table = []fault{
	{"crash", everyWrite, func(t trial) error { return t.same(t.strike(t.crash(nil))) }},
	{"crash-and-edit", beforeDelete, func(t trial) error { return only(t.strike(t.crash(t.applying(t.other())))) }},
	{"crash-and-delete", beforeDelete, func(t trial) error { return only(t.strike(t.crash(t.applying(Absent)))) }},
	{"failover", oneWrite, func(t trial) error { return only(t.failOver()) }},
	{"stale-state", everyWrite, trial.staleState},
	{"unobserved-edit", beforeDelete, func(t trial) error { return t.unobserved(t.other(), t.to) }},
	{"unobserved-delete", beforeDelete, func(t trial) error { return t.unobserved(Absent) }},
	{"lost-reply", everyWrite, func(t trial) error { return t.same(t.strike(loseReply)) }},
	refused("throttled", Throttled),
	refused("unavailable", Unavailable),
	refused("conflict", Conflict),
	refused("forbidden", Forbidden),
	refused("failed-operation", FailedOperation),
	{"reads-unavailable", startAndEveryWrite, func(t trial) error { return t.blind(Unavailable) }},
	{"reads-forbidden", startAndEveryWrite, func(t trial) error { return t.blind(Forbidden) }},
	{"cloud-lag", withCloud, trial.lag},
	{"transition", otherStages, trial.transition},
	{"recovery", func(_ *rig, s step) []string { return unlessFrom(Absent, s, "bad spec") }, trial.recovery},
	{"drift", func(r *rig, s step) []string { return unlessFrom(Absent, s, sortedKeys(r.Drifts())...) }, trial.drift},
	{"deletion", func(r *rig, s step) []string { return atDeletion(s, sortedKeys(r.Deletions)) }, trial.deleteAnotherWay},
	{"crd-deleted", func(r *rig, s step) []string { return atDeletion(s, sortedKeys(r.CRDDeletions)) }, trial.deleteCRDs},
	{"label-removed", labelRemovals, trial.removeLabels},
}

func sortedKeys[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

func atDeletion(s step, names []string) []string {
	if s.to != Absent {
		return nil
	}
	return names
}

func everyWrite(r *rig, s step) []string { return r.recorded[s].writes }

// start is the place before a step's first write. The reads there decide on that write, or that none is needed.
const start = "start"

func startAndEveryWrite(r *rig, s step) []string { return append([]string{start}, everyWrite(r, s)...) }

func beforeDelete(r *rig, s step) []string {
	if s.to == Absent {
		return nil
	}
	return everyWrite(r, s)
}

// oneWrite is enough where a run takes a lease's lifetime.
func oneWrite(r *rig, s step) []string {
	if writes := everyWrite(r, s); s.from == Absent {
		return writes[len(writes)/2:][:1]
	}
	return nil
}

func withCloud(r *rig, s step) []string {
	if r.Cloud == nil {
		return nil
	}
	return everyWrite(r, s)
}

func otherStages(_ *rig, s step) (names []string) {
	for stage := Absent; stage <= Scaled; stage++ {
		if stage != s.from && stage != s.to {
			names = append(names, fmt.Sprint("to ", stage, " instead"))
		}
	}
	return names
}

func unlessFrom(stage Stage, s step, names ...string) []string {
	if s.from == stage {
		return nil
	}
	return names
}

func refused(name string, refusal Failure) fault {
	places := func(r *rig, s step) []string {
		return slices.DeleteFunc(slices.Clone(everyWrite(r, s)), func(write string) bool {
			if strings.HasPrefix(write, cloudPrefix) {
				return !r.Cloud.CanInject(refusal)
			}
			return refusal == FailedOperation
		})
	}
	return fault{name, places, func(t trial) error {
		return t.same(t.strike(func(x exchange) (bool, error) {
			x.refuse(refusal)
			return false, nil
		}))
	}}
}
