package controller

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
)

func registerMembershipMetrics(members *clusterset.Membership) error {
	gauge := func(name, help string, value func(clusterset.State) int) error {
		return metrics.Registry.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "mcs_cloudmap_" + name, Help: help},
			func() float64 { return float64(value(members.State())) }))
	}
	return errors.Join(
		gauge("heartbeat_fresh", "1 while this replica leads and its heartbeat reads back fresh from Cloud Map.", func(s clusterset.State) int {
			if s.Fresh {
				return 1
			}
			return 0
		}),
		gauge("lost_clusters", "Clusters whose heartbeat has expired.", func(s clusterset.State) int { return len(s.Lost) }),
	)
}
