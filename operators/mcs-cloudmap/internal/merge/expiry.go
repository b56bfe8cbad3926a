package merge

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Expire returns the exports without the endpoints of lost clusters.
// With keepLast, those stay for each port and family that no other ready endpoint serves:
// a silent cluster may only have lost its operator, and endpoints that may work are better than none.
// For a headless import only the family counts, because DNS returns all of its addresses whatever their ports.
func Expire(exports []model.Export, lost []string, keepLast bool) []model.Export {
	if len(lost) == 0 || len(exports) == 0 {
		return exports
	}
	type route struct {
		model.Socket
		corev1.IPFamily
	}
	headless := Exports(exports, lost...).Spec.Type == mcs.Headless
	routeOf := func(e model.Endpoint) route {
		if headless {
			return route{IPFamily: e.Family()}
		}
		return route{e.Serves, e.Family()}
	}
	served := map[route]bool{}
	for _, export := range exports {
		for _, e := range export.Endpoints {
			if e.Ready && !isExpired(export, e, lost) {
				served[routeOf(e)] = true
			}
		}
	}
	remaining := slices.Clone(exports)
	for i, export := range exports {
		remaining[i].Endpoints = slices.DeleteFunc(slices.Clone(export.Endpoints), func(e model.Endpoint) bool {
			return isExpired(export, e, lost) && (!keepLast || served[routeOf(e)])
		})
	}
	return remaining
}

// OnlyLost reports whether an import depends on lost clusters alone: all of its exporters are lost,
// or a lost one has endpoints and no live one has a ready endpoint for the import's ports and families.
func OnlyLost(exports []model.Export, lost []string, ports []model.Port, families []corev1.IPFamily) bool {
	usable := func(e model.Endpoint) bool {
		onPort := slices.ContainsFunc(ports, func(port model.Port) bool { return port.Socket() == e.Serves })
		return slices.Contains(families, e.Family()) && (onPort || e.Serves == model.Socket{})
	}
	hasLostEndpoint := false
	for _, export := range exports {
		for _, e := range export.Endpoints {
			switch {
			case isExpired(export, e, lost):
				hasLostEndpoint = true
			case e.Ready && usable(e):
				return false
			}
		}
	}
	live, _ := splitLost(exports, lost)
	return hasLostEndpoint || len(live) == 0
}

// isExpired is never true of an endpoint that another controller wrote, because no heartbeat covers it.
func isExpired(export model.Export, e model.Endpoint, lost []string) bool {
	return !e.Foreign && slices.Contains(lost, export.Cluster)
}

// splitLost keeps the order of the exports. One that has another controller's endpoints counts as live.
func splitLost(exports []model.Export, lost []string) (live, expired []model.Export) {
	for _, export := range exports {
		hasForeign := slices.ContainsFunc(export.Endpoints, func(e model.Endpoint) bool { return e.Foreign })
		if slices.Contains(lost, export.Cluster) && !hasForeign {
			expired = append(expired, export)
		} else {
			live = append(live, export)
		}
	}
	return live, expired
}

// LostExporters returns the lost clusters that have one of the exports.
func LostExporters(exports []model.Export, lost []string) []string {
	return slices.DeleteFunc(slices.Clone(lost), func(cluster string) bool {
		return !slices.ContainsFunc(exports, func(export model.Export) bool { return export.Cluster == cluster })
	})
}
