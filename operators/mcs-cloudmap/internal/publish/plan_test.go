package publish

import (
	"maps"
	"slices"
	"testing"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestPlanStopsTrafficBeforeItStartsAny(t *testing.T) {
	stored := wish("y-drained", "z-gone")
	stored["x-gone-unready"] = endpoint(false)
	wanted := wish("w-new")
	wanted["y-drained"], wanted["v-new-unready"] = endpoint(false), endpoint(false)

	var order []string
	for _, w := range plan(wanted, stored, nil, anchor) {
		order = append(order, w.id)
	}
	checkEqual(t, []string{anchor, "y-drained", "z-gone", "x-gone-unready", "w-new", "v-new-unready"}, order)
}

func TestFitPrefersReadyEndpointsAndThenStoredOnes(t *testing.T) {
	endpoints := model.Instances{"a": endpoint(false), "b": endpoint(false), "c": endpoint(true), "d": endpoint(true)}
	stored := model.Instances{"b": endpoint(true), "d": endpoint(false), "gone": endpoint(true)}
	for room, want := range map[int][]string{
		-1: nil, 0: nil, 1: {"d"}, 2: {"c", "d"}, 3: {"b", "c", "d"}, 4: {"a", "b", "c", "d"}, 5: {"a", "b", "c", "d"},
	} {
		fitting := Fit(endpoints, stored, room)
		checkEqual(t, want, slices.Sorted(maps.Keys(fitting)))
		// Once that is stored, the choice must stand, or a full service would churn.
		checkEqual(t, fitting, Fit(endpoints, fitting, room))
	}
}
