package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fault is one row of the table.
type fault struct {
	name string
	// points lists the points of a step at which the fault is injected. Each gives one case.
	points func(*harness, step) []string
	run    func(testCase) error
}

var table = []fault{
	{"crash", everyWrite, func(t testCase) error { return t.injectAndCompare(t.crash(nil)) }},
	{"crash-and-edit", beforeDelete, func(t testCase) error { return t.crashAndApply(t.otherStage()) }},
	{"crash-and-delete", beforeDelete, func(t testCase) error { return t.crashAndApply(Absent) }},
	{"failover", oneWrite, func(t testCase) error {
		_, err := t.failOver()
		return err
	}},
	{"stale-state", everyWrite, testCase.staleState},
	{"unobserved-edit", beforeDelete, func(t testCase) error { return t.unobserved(t.otherStage(), t.to) }},
	{"unobserved-delete", beforeDelete, func(t testCase) error { return t.unobserved(Absent) }},
	{"lost-reply", everyWrite, func(t testCase) error { return t.injectAndCompare(loseReply) }},
	failedWrite("throttled", Throttled),
	failedWrite("unavailable", Unavailable),
	failedWrite("conflict", Conflict),
	failedWrite("forbidden", Forbidden),
	failedWrite("failed-operation", FailedOperation),
	{"reads-unavailable", startAndEveryWrite, func(t testCase) error { return t.failReads(Unavailable) }},
	{"reads-forbidden", startAndEveryWrite, func(t testCase) error { return t.failReads(Forbidden) }},
	{"cloud-lag", withCloud, testCase.lag},
	{"transition", otherStages, testCase.transition},
	{"recovery", invalidSpecs, testCase.recovery},
	{"drift", drifts, testCase.drift},
	{"deletion", deletions, testCase.deleteAnotherWay},
	{"crd-deleted", crdDeletions, testCase.deleteCRDs},
	{"label-removed", labelRemovals, testCase.removeLabels},
}

func sortedKeys[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

func invalidSpecs(_ *harness, s step) []string { return unlessFrom(Absent, s, "bad spec") }
func drifts(h *harness, s step) []string       { return unlessFrom(Absent, s, sortedKeys(h.Drifts())...) }
func deletions(h *harness, s step) []string    { return atDeletion(s, sortedKeys(h.Deletions)) }
func crdDeletions(h *harness, s step) []string { return atDeletion(s, sortedKeys(h.CRDDeletions)) }

func atDeletion(s step, names []string) []string {
	if s.to != Absent {
		return nil
	}
	return names
}

func everyWrite(h *harness, s step) []string { return h.recorded[s].writes }

// start is the point before a step's first write. The reads there decide on that write, or that none is needed.
const start = "start"

func startAndEveryWrite(h *harness, s step) []string {
	return append([]string{start}, everyWrite(h, s)...)
}

func beforeDelete(h *harness, s step) []string {
	if s.to == Absent {
		return nil
	}
	return everyWrite(h, s)
}

// oneWrite picks the middle write of the create step, for a fault whose case takes a lease's lifetime.
func oneWrite(h *harness, s step) []string {
	if writes := everyWrite(h, s); s.from == Absent {
		return writes[len(writes)/2:][:1]
	}
	return nil
}

func withCloud(h *harness, s step) []string {
	if h.Cloud == nil {
		return nil
	}
	return everyWrite(h, s)
}

func otherStages(_ *harness, s step) (names []string) {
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

// failedWrite returns a fault that fails one write, at each write whose server can fail in this way.
func failedWrite(name string, failure Failure) fault {
	points := func(h *harness, s step) []string {
		return slices.DeleteFunc(slices.Clone(everyWrite(h, s)), func(write string) bool {
			if strings.HasPrefix(write, cloudPrefix) {
				return !h.Cloud.CanInject(failure)
			}
			return failure == FailedOperation
		})
	}
	return fault{name, points, func(t testCase) error {
		return t.injectAndCompare(func(x exchange) (bool, error) {
			x.fail(failure)
			return false, nil
		})
	}}
}
