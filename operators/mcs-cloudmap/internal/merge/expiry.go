package merge

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Expire returns the exports without the endpoints of lost clusters.
// With keepLast, those stay for each port and family that no other ready endpoint serves:
// a silent cluster may only have lost its operator, and endpoints that may work are better than none.
func Expire(exports []model.Export, lost []string, keepLast bool) []model.Export {
	type route struct {
		model.Socket
		corev1.IPFamily
	}
	expired := func(export model.Export, e model.Endpoint) bool {
		return !e.Foreign && slices.Contains(lost, export.Cluster)
	}
	served := map[route]bool{}
	for _, export := range exports {
		for _, e := range export.Endpoints {
			if e.Ready && !expired(export, e) {
				served[route{e.Serves, e.Family()}] = true
			}
		}
	}
	remaining := slices.Clone(exports)
	for i, export := range exports {
		remaining[i].Endpoints = slices.DeleteFunc(slices.Clone(export.Endpoints), func(e model.Endpoint) bool {
			return expired(export, e) && (!keepLast || served[route{e.Serves, e.Family()}])
		})
	}
	return remaining
}
