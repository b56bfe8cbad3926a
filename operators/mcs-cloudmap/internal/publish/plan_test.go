package publish

import (
	"testing"
)

func TestPlanStopsTrafficBeforeItStartsAny(t *testing.T) {
	stored := wantedWith("y-drained", "z-gone")
	stored["x-gone-unready"] = endpoint(false)
	wanted := wantedWith("w-new")
	wanted["y-drained"], wanted["v-new-unready"] = endpoint(false), endpoint(false)

	var order []string
	for _, w := range Plan(wanted, Observed{Listed: true, Stored: stored}, anchor) {
		order = append(order, w.ID)
	}
	checkEqual(t, []string{anchor, "y-drained", "z-gone", "x-gone-unready", "w-new", "v-new-unready"}, order)
}
