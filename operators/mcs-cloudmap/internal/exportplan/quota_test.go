package exportplan

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func endpoint(ready bool) model.Attributes {
	return model.Attributes{"READY": strconv.FormatBool(ready)}
}

func TestFitPrefersReadyEndpointsAndThenStoredOnes(t *testing.T) {
	endpoints := model.Instances{"a": endpoint(false), "b": endpoint(false), "c": endpoint(true), "d": endpoint(true)}
	stored := model.Instances{"b": endpoint(true), "d": endpoint(false), "gone": endpoint(true)}
	for room, want := range map[int][]string{
		-1: nil, 0: nil, 1: {"d"}, 2: {"c", "d"}, 3: {"b", "c", "d"}, 4: {"a", "b", "c", "d"}, 5: {"a", "b", "c", "d"},
	} {
		fitting := fit(endpoints, stored, room)
		checkEqual(t, want, slices.Sorted(maps.Keys(fitting)))
		// Once that is stored, the choice must stand, or a full service would churn.
		checkEqual(t, fitting, fit(endpoints, fitting, room))
	}
}

func TestDropUnreadyLeavesHeadroomAndKeepsEveryReadyEndpoint(t *testing.T) {
	endpoints := model.Instances{
		"a":     endpoint(false),
		"b":     endpoint(false),
		"new":   endpoint(false),
		"ready": endpoint(true),
	}
	stored := model.Instances{"a": endpoint(false), "b": endpoint(true)}
	for room, want := range map[int][]string{
		4:            {"ready"},
		headroom + 2: {"b", "ready"},
		headroom + 4: {"a", "b", "ready"},
	} {
		kept := dropUnready(endpoints, stored, room)
		checkEqual(t, want, slices.Sorted(maps.Keys(kept)))
		checkEqual(t, kept, dropUnready(endpoints, kept, room))
	}
}
