package merge

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestExpire(t *testing.T) {
	type endpoints = []model.Endpoint
	ready := model.Endpoint{Address: netip.MustParseAddr("10.0.0.1"), Serves: tcp("", 80).Socket(), Ready: true}
	unready, otherPort, otherFamily, foreign := ready, ready, ready, ready
	unready.Ready, otherPort.Serves.Port, otherFamily.Address, foreign.Foreign = false, 81, netip.MustParseAddr(
		"2001:db8::1",
	), true

	for name, test := range map[string]struct {
		live, lost endpoints
		keepLast   bool
		want       endpoints
	}{
		"another cluster serves":  {endpoints{ready}, endpoints{ready, unready}, true, nil},
		"no other endpoint":       {nil, endpoints{ready}, true, endpoints{ready}},
		"no other ready endpoint": {endpoints{unready}, endpoints{ready}, true, endpoints{ready}},
		"the last of one port":    {endpoints{ready}, endpoints{ready, otherPort}, true, endpoints{otherPort}},
		"the last of one family": {
			endpoints{ready}, endpoints{ready, otherFamily}, true, endpoints{otherFamily},
		},
		"the last, when told not to keep it":  {nil, endpoints{ready}, false, nil},
		"another controller's never expires":  {endpoints{ready}, endpoints{foreign}, false, endpoints{foreign}},
		"another controller's counts as live": {nil, endpoints{ready, foreign}, true, endpoints{foreign}},
	} {
		t.Run(name, func(t *testing.T) {
			exports := []model.Export{
				{Cluster: "live", Endpoints: test.live},
				{Cluster: "lost", Endpoints: slices.Clone(test.lost)},
			}
			want := []model.Export{{Cluster: "live", Endpoints: test.live}, {Cluster: "lost", Endpoints: test.want}}
			checkEqual(t, want, Expire(exports, []string{"lost"}, test.keepLast))
			// The input is a shared view, from which a cluster that returns gets its endpoints back.
			checkEqual(t, test.lost, exports[1].Endpoints)
		})
	}

	t.Run("lost clusters do not stand in for each other", func(t *testing.T) {
		exports := []model.Export{{Cluster: "a", Endpoints: endpoints{ready}}, {Cluster: "b", Endpoints: endpoints{ready}}}
		checkEqual(t, exports, Expire(exports, []string{"a", "b"}, true))
	})
}
